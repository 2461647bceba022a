/* Ending a recording from outside the processes that write it. trace/file.c is the other side. */
#include "base/error.h"
#include "trace/layout.h"

#include <errno.h>
#include <fcntl.h>
#include <profdb/import.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Gives false and errno for a failure. The lock keeps a process from joining meanwhile. */
static bool end_recording(int descriptor)
{
    struct stat status;
    struct flock recording = {.l_type = F_WRLCK};
    if (flock(descriptor, LOCK_EX) || fstat(descriptor, &status) ||
        fcntl(descriptor, F_OFD_GETLK, &recording))
        return false;
    struct profdb_trace_header *header;
    if (status.st_size < (off_t)sizeof *header)
        return true;
    header = mmap(NULL, sizeof *header, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (header == MAP_FAILED)
        return false;
    uint64_t end = UINT64_MAX;
    if (memcmp(header->magic, PROFDB_TRACE_MAGIC, sizeof header->magic) == 0) {
        if (recording.l_type != F_UNLCK && !header->failure)
            __atomic_store_n(&header->failure, ECANCELED, __ATOMIC_SEQ_CST);
        end = __atomic_load_n(&header->end, __ATOMIC_SEQ_CST);
    }
    munmap(header, sizeof *header);
    /* The file may end in a hole: see trace/file.h. */
    return end >= (uint64_t)status.st_size || ftruncate(descriptor, (off_t)end) == 0;
}

profdb_error *profdb_recording_end(const char *path)
{
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    profdb_error *err = descriptor >= 0 && end_recording(descriptor)
                            ? NULL
                            : profdb_error_from_errno("cannot end the recording in %s", path);
    if (descriptor >= 0)
        close(descriptor);
    return err;
}
