/* The count of chances, and the wrappers that area.cmake has the linker put in place. */
#include "faults/inject.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/types.h>

static struct fault armed; /* changes only while the library has no thread running */
static _Atomic int64_t chances, live;

void fault_arm(struct fault fault)
{
    armed = fault;
    chances = 0;
}

int64_t fault_disarm(void)
{
    armed.kind = FAULT_NONE;
    return chances;
}

bool fault_strikes(enum fault_kind kind)
{
    if (kind != armed.kind)
        return false;
    int64_t chance = ++chances;
    if (chance != armed.at && !(armed.lasting && armed.at && chance > armed.at))
        return false;
    errno = kind == FAULT_ALLOCATION || kind == FAULT_SQLITE_ALLOCATION ? ENOMEM
            : kind == FAULT_SPACE                                       ? ENOSPC
                                                                        : EIO;
    return true;
}

int64_t live_resources(void)
{
    return live;
}

static void *counted(void *block)
{
    live += block != NULL;
    return block;
}

/* NOLINTBEGIN(bugprone-reserved-identifier) */
#define WRAP(type, name, ...)        \
    type __real_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__)

WRAP(void *, malloc, size_t size)
{
    return fault_strikes(FAULT_ALLOCATION) ? NULL : counted(__real_malloc(size));
}

WRAP(void *, calloc, size_t count, size_t size)
{
    return fault_strikes(FAULT_ALLOCATION) ? NULL : counted(__real_calloc(count, size));
}

WRAP(void *, realloc, void *block, size_t size)
{
    if (fault_strikes(FAULT_ALLOCATION))
        return NULL;
    return block ? __real_realloc(block, size) : counted(__real_realloc(NULL, size));
}

WRAP(char *, strdup, const char *text)
{
    return fault_strikes(FAULT_ALLOCATION) ? NULL : counted(__real_strdup(text));
}

WRAP(char *, strndup, const char *text, size_t length)
{
    return fault_strikes(FAULT_ALLOCATION) ? NULL : counted(__real_strndup(text, length));
}

WRAP(int, vasprintf, char **text, const char *format, va_list arguments)
{
    int length = fault_strikes(FAULT_ALLOCATION) ? -1 : __real_vasprintf(text, format, arguments);
    live += length >= 0;
    return length;
}

WRAP(char *, realpath, const char *path, char *into)
{
    if (into)
        return __real_realpath(path, into);
    return fault_strikes(FAULT_ALLOCATION) ? NULL : counted(__real_realpath(path, NULL));
}

WRAP(void, free, void *block)
{
    live -= block != NULL;
    __real_free(block);
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes,
     void *(*work)(void *), void *context)
{
    if (fault_strikes(FAULT_ALLOCATION))
        return EAGAIN;
    live++;
    return __real_pthread_create(thread, attributes, work, context);
}

WRAP(int, pthread_join, pthread_t thread, void **result)
{
    live--;
    return __real_pthread_join(thread, result);
}

WRAP(int, open64, const char *path, int flags, ...)
{
    if (!(flags & O_CREAT) && (flags & O_TMPFILE) != O_TMPFILE)
        return __real_open64(path, flags);
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = va_arg(arguments, mode_t);
    va_end(arguments);
    return fault_strikes(FAULT_WRITE) ? -1 : __real_open64(path, flags, mode);
}

WRAP(ssize_t, write, int file, const void *bytes, size_t length)
{
    if (fault_strikes(FAULT_WRITE) || fault_strikes(FAULT_SPACE))
        return -1;
    /* Any write may be short, and one that meets a full disk usually is. */
    return __real_write(file, bytes, length > 1 << 20 ? length / 2 : length);
}

WRAP(int, fsync, int file)
{
    (void)file;
    return fault_strikes(FAULT_WRITE) ? -1 : 0;
}

WRAP(int, rename, const char *from, const char *to)
{
    return fault_strikes(FAULT_WRITE) ? -1 : __real_rename(from, to);
}
/* NOLINTEND(bugprone-reserved-identifier) */
