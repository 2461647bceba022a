/* Making or joining the trace file, and handing out its chunks. */
#include "trace/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define VARIABLE "PROFDB_TRACE"

/* VARIABLE's value for child processes. The "+" has them add to the file, and not replace it. */
static char setting[1 + PATH_MAX] = "+";
static char *const path = setting + 1;
static struct profdb_trace_header *header;
static ino_t inode;

/* The program has no call that could return the error. This is safe in a signal handler. */
static void print_failure(const char *name, const char *reason)
{
    const char *parts[] = {"profdb-trace: cannot record to ", name, ": ", reason, "\n"};
    struct iovec pieces[sizeof parts / sizeof *parts];
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        pieces[i] = (struct iovec){(void *)parts[i], strlen(parts[i])};
    (void)!writev(STDERR_FILENO, pieces, sizeof parts / sizeof *parts);
}

static void close_scoped(const int *descriptor)
{
    int saved = errno;
    if (*descriptor >= 0)
        close(*descriptor);
    errno = saved;
}

static void *map_reserved(int descriptor, uint64_t offset, size_t size)
{
    /* Going past the limit would raise SIGXFSZ. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + size > limit.rlim_cur)
        errno = EFBIG;
    else
        errno = posix_fallocate(descriptor, (off_t)offset, (off_t)size);
    if (errno)
        return NULL;
    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, (off_t)offset);
    return bytes == MAP_FAILED ? NULL : bytes;
}

static bool is_trace(int descriptor)
{
    struct profdb_trace_header found;
    return pread(descriptor, &found, sizeof found, 0) == sizeof found &&
           memcmp(found.magic, PROFDB_TRACE_MAGIC, sizeof found.magic) == 0 &&
           found.version == PROFDB_TRACE_VERSION;
}

/* Unlinking, unlike truncating, does no harm to a program that is still writing. */
static void remove_old_trace(const char *name)
{
    __attribute__((cleanup(close_scoped))) int old = open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (old >= 0 && is_trace(old) && realpath(name, path))
        unlink(path);
}

/* Gives NULL, or the reason for a failure. So does open_and_map. */
static const char *map_header(int descriptor)
{
    struct stat status;
    if (fstat(descriptor, &status))
        return strerror(errno);
    if (!S_ISREG(status.st_mode) || (status.st_size && !is_trace(descriptor)))
        return "it exists, and is not a trace; choose another name";
    size_t page = (size_t)getpagesize();
    header = map_reserved(descriptor, 0, page);
    if (!header)
        return strerror(errno);
    if (!status.st_size)
        *header =
            (struct profdb_trace_header){PROFDB_TRACE_MAGIC, PROFDB_TRACE_VERSION, .end = page};
    inode = status.st_ino;
    return NULL;
}

static const char *open_and_map(const char *name)
{
    __attribute__((cleanup(close_scoped))) int descriptor =
        open(name, O_RDWR | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);
    if (descriptor < 0 || !realpath(name, path) || flock(descriptor, LOCK_EX))
        return strerror(errno);
    const char *reason = map_header(descriptor);
    flock(descriptor, LOCK_UN); /* the mapping would hold it past the close */
    return reason;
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
        reason = strerror(errno);
    if (reason)
        print_failure(name, reason);
    return !reason;
}

void profdb_trace_file_stop(void)
{
    uint32_t none = 0;
    if (__atomic_compare_exchange_n(&header->failure, &none, (uint32_t)errno, false,
                                    __ATOMIC_RELAXED, __ATOMIC_RELAXED) &&
        errno != ENOENT) /* ENOENT only means that a daemon has outlived `profdb record` */
        print_failure(path, strerror(errno));
}

static struct profdb_trace_chunk *map_next(size_t size)
{
    __attribute__((cleanup(close_scoped))) int descriptor = open(path, O_RDWR | O_CLOEXEC);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status))
        return NULL;
    if (status.st_ino != inode) { /* a later recording has taken the name */
        errno = ENOENT;
        return NULL;
    }
    return map_reserved(descriptor, __atomic_fetch_add(&header->end, size, __ATOMIC_RELAXED), size);
}

struct profdb_trace_chunk *profdb_trace_file_add_chunk(size_t *size)
{
    if (__atomic_load_n(&header->failure, __ATOMIC_RELAXED))
        return NULL;
    size_t page = (size_t)getpagesize();
    *size = (*size + page - 1) / page * page;
    struct profdb_trace_chunk *chunk = map_next(*size);
    if (!chunk)
        profdb_trace_file_stop();
    return chunk;
}

uint32_t profdb_trace_file_next_id(void)
{
    return (uint32_t)__atomic_add_fetch(&header->last_id, 1, __ATOMIC_RELAXED);
}
