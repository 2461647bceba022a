/* The slow paths of a stream: new chunks and memory. */
#include "trace/stream.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>

enum {
    THREAD_NAME_SIZE = 16,
    FIRST_CAPACITY = 64,
};

PROFDB_TRACE_TLS bool profdb_trace_in_critical_section;

void profdb_trace_critical_begin(struct profdb_trace_critical *section)
{
    sigset_t all;
    section->saved_errno = errno;
    section->was_inside = profdb_trace_in_critical_section;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &section->signals);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &section->cancel_state);
    profdb_trace_in_critical_section = true;
}

void profdb_trace_critical_end(const struct profdb_trace_critical *section)
{
    profdb_trace_in_critical_section = section->was_inside;
    pthread_setcancelstate(section->cancel_state, NULL);
    pthread_sigmask(SIG_SETMASK, &section->signals, NULL);
    errno = section->saved_errno;
}

void *profdb_trace_allocate(size_t size)
{
    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes != MAP_FAILED)
        return bytes;
    profdb_trace_file_stop();
    return NULL;
}

void profdb_trace_free(void *bytes, size_t size)
{
    if (bytes)
        munmap(bytes, size);
}

void *profdb_trace_grow(void *items, size_t *capacity, size_t item_size)
{
    size_t grown = *capacity ? 2 * *capacity : FIRST_CAPACITY;
    void *moved = profdb_trace_allocate(grown * item_size);
    if (moved && items) {
        memcpy(moved, items, *capacity * item_size);
        munmap(items, *capacity * item_size);
    }
    *capacity = moved ? grown : *capacity;
    return moved;
}

bool profdb_trace_next_chunk(struct profdb_trace_stream *stream, size_t size, size_t room)
{
    PROFDB_TRACE_CRITICAL_SECTION();
    size_t least = sizeof *stream->chunk + room + PROFDB_TRACE_RECORD_HEAD + THREAD_NAME_SIZE +
                   PROFDB_VARINT_MAX;
    size = size > PROFDB_TRACE_MAX_CHUNK ? PROFDB_TRACE_MAX_CHUNK : size < least ? least : size;
    struct profdb_trace_chunk *chunk = profdb_trace_file_add_chunk(&size);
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
    PROFDB_TRACE_WRITE(stream, PROFDB_TRACE_NAME, profdb_trace_text_field(name));
}
