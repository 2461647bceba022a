/* Making or joining the trace file, and handing out its chunks. */
#include "trace/file.h"

#include "trace/critical.h"
#include "trace/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define VARIABLE "PROFDB_TRACE"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23 /* since Linux 5.14 */
#endif

enum {
    /* High, so that the program's own descriptors get the numbers that they would without it. */
    LEAST_DESCRIPTOR = 200,
    BYTES_IN_A_STAT_BLOCK = 512,
    FIRST_HOLE = 256 << 20,
};

/* VARIABLE's value for child processes. The "+" has them add to the file, and not replace it. */
static char setting[1 + PATH_MAX] = "+";
static char *const path = setting + 1;
static struct profdb_trace_header *header;
static struct stat identity;
static int kept_descriptor = -1;

/* The program has no call that could return the error. This is safe in a signal handler. */
static void print_failure(const char *name, const char *reason)
{
    const char *parts[] = {"profdb-trace: cannot record to ", name, ": ", reason, "\n"};
    struct iovec pieces[sizeof parts / sizeof *parts];
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        pieces[i] = (struct iovec){(void *)parts[i], strlen(parts[i])};
    (void)!writev(STDERR_FILENO, pieces, sizeof parts / sizeof *parts);
}

/* strerror would translate the text, which takes a lock and allocates. */
static const char *describe_errno(void)
{
    const char *text = strerrordesc_np(errno);
    return text ? text : "unknown error";
}

/* Going past it would raise SIGXFSZ. */
static uint64_t longest_file(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) ? UINT64_MAX : limit.rlim_cur;
}

static void *map_reserved(int descriptor, uint64_t offset, size_t size)
{
    errno = offset + size > longest_file()
                ? EFBIG
                : posix_fallocate(descriptor, (off_t)offset, (off_t)size);
    if (errno)
        return NULL;
    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, (off_t)offset);
    if (bytes == MAP_FAILED)
        return NULL;
    /* Page faults would otherwise fall on the calls that are being timed. */
    for (size_t at = 0; at < size && offset; at += PROFDB_TRACE_BLOCK)
        ((volatile char *)bytes)[at] = 0;
    return bytes;
}

/* With an old size of 0, mremap maps the same file again. Populating reserves the disk space, and
 * fails where a write would raise SIGBUS. */
static void *map_without_descriptor(uint64_t offset, size_t size)
{
    char *file = mremap(header, 0, offset + size, MREMAP_MAYMOVE);
    if (file == MAP_FAILED)
        return NULL;
    munmap(file, offset);
    if (madvise(file + offset, size, MADV_POPULATE_WRITE) == 0)
        return file + offset;
    munmap(file + offset, size);
    return NULL;
}

static bool is_trace(int descriptor)
{
    struct profdb_trace_header found;
    return pread(descriptor, &found, sizeof found, 0) == sizeof found &&
           memcmp(found.magic, PROFDB_TRACE_MAGIC, sizeof found.magic) == 0 &&
           profdb_trace_knows_version(found.version);
}

/* Unlinking, unlike truncating, does no harm to a program that is still writing. */
static void remove_old_trace(const char *name)
{
    PROFDB_TRACE_DESCRIPTOR old = open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (old >= 0 && is_trace(old) && realpath(name, path))
        unlink(path);
}

/* A small hole is tried first, since a file system without holes would fill a large one. */
static void add_hole(int descriptor)
{
    struct stat status;
    if (longest_file() >= FIRST_HOLE && ftruncate(descriptor, PROFDB_TRACE_MAX_CHUNK) == 0 &&
        fstat(descriptor, &status) == 0 &&
        status.st_blocks * BYTES_IN_A_STAT_BLOCK < status.st_size)
        (void)!ftruncate(descriptor, FIRST_HOLE);
}

/* Gives NULL, or the reason for a failure. So does open_and_map. */
static const char *map_header(int descriptor, bool is_temporary)
{
    if (fstat(descriptor, &identity))
        return describe_errno();
    if (!S_ISREG(identity.st_mode) || (identity.st_size && !is_trace(descriptor)))
        return "it exists, and is not a trace; choose another name";
    size_t page = (size_t)getpagesize();
    header = map_reserved(descriptor, 0, page);
    if (!header)
        return describe_errno();
    if (!identity.st_size) {
        *header = (struct profdb_trace_header){PROFDB_TRACE_MAGIC, .end = page};
        if (is_temporary)
            add_hole(descriptor);
    }
    header->version = PROFDB_TRACE_VERSION;
    /* The header's mapping holds this lock, whichever descriptors the program closes. */
    fcntl(descriptor, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK});
    return NULL;
}

static const char *open_and_map(const char *name)
{
    /* Once `profdb record` has removed its file, nobody would read a new one. */
    bool is_temporary = profdb_trace_is_temporary(name);
    PROFDB_TRACE_DESCRIPTOR descriptor =
        open(name, O_RDWR | O_CLOEXEC | O_NOCTTY | (is_temporary ? 0 : O_CREAT), 0666);
    /* The program may have been started as another user, or under another root. */
    if (descriptor < 0 && is_temporary)
        descriptor = profdb_trace_obtain_temporary();
    if (descriptor < 0 || flock(descriptor, LOCK_EX))
        return describe_errno();
    const char *reason = map_header(descriptor, is_temporary);
    flock(descriptor, LOCK_UN); /* the mapping would hold it past the close */
    if (reason)
        return reason;
    if (!realpath(name, path))
        strncpy(path, name, PATH_MAX - 1);
    for (int least = LEAST_DESCRIPTOR; kept_descriptor < 0 && least > STDERR_FILENO; least /= 2)
        kept_descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, least);
    return NULL;
}

bool profdb_trace_file_open(void)
{
    const char *name = secure_getenv(VARIABLE);
    if (!name || !name[0])
        return false;
    if (name[0] == '+')
        name++;
    else
        remove_old_trace(name);
    const char *reason = open_and_map(name);
    if (!reason && setenv(VARIABLE, setting, true))
        reason = describe_errno();
    if (reason)
        print_failure(name, reason);
    return !reason;
}

/* The program may have closed the descriptor, and reused its number. */
static bool leads_to_trace(int descriptor, struct stat *status)
{
    return fstat(descriptor, status) == 0 && status->st_ino == identity.st_ino &&
           status->st_dev == identity.st_dev;
}

void profdb_trace_file_close(void)
{
    struct stat status;
    if (leads_to_trace(kept_descriptor, &status))
        close(kept_descriptor);
    munmap(header, (size_t)getpagesize());
}

void profdb_trace_file_stop(void)
{
    uint32_t none = 0;
    if (__atomic_compare_exchange_n(&header->failure, &none, (uint32_t)errno, false,
                                    __ATOMIC_RELAXED, __ATOMIC_RELAXED) &&
        errno != ENOENT) /* ENOENT only means that the trace is no longer wanted */
        print_failure(path, describe_errno());
}

static struct profdb_trace_chunk *map_chunk(uint64_t offset, size_t size)
{
    struct stat status;
    if (leads_to_trace(kept_descriptor, &status)) {
        errno = ENOENT;
        return status.st_nlink ? map_reserved(kept_descriptor, offset, size) : NULL;
    }
    PROFDB_TRACE_DESCRIPTOR opened = open(path, O_RDWR | O_CLOEXEC);
    int failure = opened < 0 ? errno : ENOENT; /* a later recording may have taken the name */
    if (leads_to_trace(opened, &status))
        return map_reserved(opened, offset, size);
    struct profdb_trace_chunk *chunk = map_without_descriptor(offset, size);
    errno = failure;
    return chunk;
}

struct profdb_trace_chunk *profdb_trace_file_add_chunk(size_t *size)
{
    size_t page = (size_t)getpagesize();
    *size = roundup(*size, page);
    if (__atomic_load_n(&header->failure, __ATOMIC_RELAXED))
        return NULL;
    /* Whoever stops the recording then cuts the file at its end, so the test is made again. */
    uint64_t offset = __atomic_fetch_add(&header->end, *size, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&header->failure, __ATOMIC_SEQ_CST))
        return NULL;
    struct profdb_trace_chunk *chunk = map_chunk(offset, *size);
    if (!chunk)
        profdb_trace_file_stop();
    return chunk;
}

uint32_t profdb_trace_file_next_id(void)
{
    return (uint32_t)__atomic_add_fetch(&header->last_id, 1, __ATOMIC_RELAXED);
}
