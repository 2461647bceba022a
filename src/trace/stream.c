/* The slow paths of a stream: pauses, new chunks and memory. */
#include "trace/stream.h"

#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>

enum {
    THREAD_NAME_SIZE = 16,
    FIRST_CAPACITY = 64,
    /* The records of a name and of a pause follow the header of a new chunk. */
    FIRST_RECORDS = 2 * (PROFDB_TRACE_RECORD_HEAD + 2 * PROFDB_VARINT_MAX) + THREAD_NAME_SIZE,
};

void profdb_trace_write_pause(struct profdb_trace_stream *stream, uint64_t start)
{
    uint64_t end = profdb_trace_clock_now(&stream->clock);
    if (end > start && !stream->stopped)
        PROFDB_TRACE_WRITE(stream, PROFDB_TRACE_PAUSE, {.number = end - start});
}

void profdb_trace_pause_begin(struct profdb_trace_pause *pause, struct profdb_trace_stream *stream)
{
    pause->start = profdb_trace_clock_now(&stream->clock);
    profdb_trace_critical_begin(&pause->section);
    /* No record may come before the one that begins a stream. */
    pause->stream = stream->pausing || !stream->chunk ? NULL : stream;
    if (!pause->stream)
        return;
    stream->pausing = true;
    /* The end of the section cannot be timed, since the signals that it unblocks would count. It
     * makes the same system call as the beginning. Of two beginnings, the shorter is taken, as one
     * may have been interrupted. */
    uint64_t now = profdb_trace_clock_now(&stream->clock);
    uint64_t opening = now - MIN(now, pause->start);
    pause->closing = MIN(opening, stream->last_opening);
    stream->last_opening = opening;
}

void profdb_trace_pause_end(const struct profdb_trace_pause *pause)
{
    if (pause->stream) {
        pause->stream->pausing = false;
        profdb_trace_write_pause(pause->stream, pause->start - pause->closing);
    }
    profdb_trace_critical_end(&pause->section);
}

/* Page faults would otherwise come after the pause, and fall on the calls that are being timed. */
void *profdb_trace_allocate(size_t size)
{
    void *bytes =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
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
    PROFDB_TRACE_PAUSE(stream);
    size_t least = sizeof *stream->chunk + FIRST_RECORDS + room;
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
    stream->wants_costs = true;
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
