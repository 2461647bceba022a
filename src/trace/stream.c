/* The slow paths of a stream: new chunks and memory. */
#include "trace/stream.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>

enum {
    THREAD_NAME_SIZE = 16
};

PROFDB_TRACE_TLS bool profdb_trace_muted;

void profdb_trace_quiet_begin(struct profdb_trace_quiet *quiet)
{
    sigset_t all;
    quiet->saved_errno = errno;
    quiet->was_muted = profdb_trace_muted;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &quiet->signals);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &quiet->cancel_state);
    profdb_trace_muted = true;
}

void profdb_trace_quiet_end(const struct profdb_trace_quiet *quiet)
{
    profdb_trace_muted = quiet->was_muted;
    pthread_setcancelstate(quiet->cancel_state, NULL);
    pthread_sigmask(SIG_SETMASK, &quiet->signals, NULL);
    errno = quiet->saved_errno;
}

void *profdb_trace_grow(void *old, size_t old_size, size_t size)
{
    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED) {
        profdb_trace_file_stop();
        return NULL;
    }
    if (old) {
        memcpy(bytes, old, old_size);
        munmap(old, old_size);
    }
    return bytes;
}

bool profdb_trace_stream_advance(struct profdb_trace_stream *stream, size_t size, size_t room)
{
    PROFDB_TRACE_QUIETLY();
    size_t least = sizeof *stream->chunk + room + PROFDB_TRACE_RECORD_HEAD + THREAD_NAME_SIZE +
                   PROFDB_VARINT_MAX;
    size = size > PROFDB_TRACE_MAX_CHUNK ? PROFDB_TRACE_MAX_CHUNK : size < least ? least : size;
    struct profdb_trace_chunk *chunk = profdb_trace_file_claim(&size);
    if (!chunk) {
        stream->stopped = true;
        return false;
    }
    *chunk = (struct profdb_trace_chunk){0,          (uint32_t)size, sizeof *chunk,
                                         stream->id, stream->time,   stream->cpu};
    __atomic_store_n(&chunk->mark, PROFDB_TRACE_CHUNK_MARK, __ATOMIC_RELEASE);

    struct profdb_trace_chunk *full = stream->chunk;
    stream->chunk = chunk;
    if (full) {
        munmap(full, full->size);
        /* Threads are often named after they start, and may never reach their end. */
        profdb_trace_stream_name(stream);
    }
    return true;
}

void profdb_trace_stream_name(struct profdb_trace_stream *stream)
{
    char name[THREAD_NAME_SIZE] = "";
    prctl(PR_GET_NAME, name);
    uint8_t *at = profdb_trace_record_other(stream, PROFDB_TRACE_NAME, sizeof name);
    if (at)
        profdb_trace_commit(stream, profdb_trace_put_text(at, name, strlen(name)));
}
