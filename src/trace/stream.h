/* Appending records to one stream. Only its own thread touches it, so there is no lock.
 *
 *     uint8_t *at = profdb_trace_record(stream, PROFDB_TRACE_ENTER, PROFDB_VARINT_MAX);
 *     if (at)
 *         profdb_trace_commit(stream, profdb_varint_put(at, site));
 *
 * The recorder may be running inside a signal handler, or the program's own malloc, so its memory
 * comes from mmap.
 */
#pragma once

#include "base/varint.h"
#include "trace/file.h"

#include <signal.h>
#include <string.h>
#include <time.h>

#define PROFDB_TRACE_TLS __thread __attribute__((tls_model("initial-exec")))
#define PROFDB_TRACE_HOT static inline __attribute__((always_inline))
#define PROFDB_TRACE_RARELY(condition) __builtin_expect(!!(condition), 0)

/* Keeps stores in order, as a signal handler on this thread sees them. */
#define PROFDB_TRACE_FENCE() __atomic_signal_fence(__ATOMIC_SEQ_CST)

enum {
    PROFDB_TRACE_RECORD_HEAD = 3 * PROFDB_VARINT_MAX
};

struct profdb_trace_stream {
    struct profdb_trace_chunk *chunk;
    uint32_t id;
    bool has_cpu;
    bool stopped;
    uint64_t now; /* the clocks, as last read */
    uint64_t cpu_now;
    uint64_t time; /* the clocks at the last record */
    uint64_t cpu;
};

/* Whether this thread is in a quiet section, where hooks do nothing. */
extern PROFDB_TRACE_TLS bool profdb_trace_muted;

struct profdb_trace_quiet {
    sigset_t signals;
    int cancel_state;
    int saved_errno;
    bool was_muted;
};

/* Until the end of the block no signal handler runs, the thread cannot be cancelled, and calls
 * back into the program go unrecorded. Then errno is put back. Every slow path starts so. */
#define PROFDB_TRACE_QUIETLY()                                                         \
    __attribute__((cleanup(profdb_trace_quiet_end))) struct profdb_trace_quiet quiet_; \
    profdb_trace_quiet_begin(&quiet_)

void profdb_trace_quiet_begin(struct profdb_trace_quiet *quiet);
void profdb_trace_quiet_end(const struct profdb_trace_quiet *quiet);

/* Moves `old_size` bytes to a larger, zeroed mapping. A failure stops the recording, and leaves
 * the old one. */
void *profdb_trace_grow(void *old, size_t old_size, size_t size);

/* Moves on to a chunk of `size` bytes, or more if that leaves less than `room`. */
bool profdb_trace_stream_advance(struct profdb_trace_stream *stream, size_t size, size_t room);

/* Records the thread's name as it is now. */
void profdb_trace_stream_name(struct profdb_trace_stream *stream);

/* A text of `length` bytes takes at most this much room. */
static inline size_t profdb_trace_text_room(size_t length)
{
    return PROFDB_VARINT_MAX +
           (length > PROFDB_TRACE_MAX_TEXT ? PROFDB_TRACE_MAX_TEXT + 1 : length);
}

static inline uint8_t *profdb_trace_put_text(uint8_t *at, const void *text, size_t length)
{
    length = profdb_trace_text_room(length) - PROFDB_VARINT_MAX;
    at = profdb_varint_put(at, length);
    return length ? mempcpy(at, text, length) : at;
}

PROFDB_TRACE_HOT uint64_t profdb_trace_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Sets the time of the records that follow. */
PROFDB_TRACE_HOT void profdb_trace_tick(struct profdb_trace_stream *stream)
{
    uint64_t now = profdb_trace_clock(CLOCK_MONOTONIC);
    if (now > stream->now)
        stream->now = now;
    if (PROFDB_TRACE_RARELY(stream->has_cpu))
        stream->cpu_now = profdb_trace_clock(CLOCK_THREAD_CPUTIME_ID);
}

/* Starts a record with `room` bytes to follow. NULL once the recording has stopped. */
PROFDB_TRACE_HOT uint8_t *profdb_trace_record(struct profdb_trace_stream *stream,
                                              enum profdb_trace_kind kind, size_t room)
{
    room += PROFDB_TRACE_RECORD_HEAD;
    if (PROFDB_TRACE_RARELY(stream->chunk->size - stream->chunk->used < room) &&
        !profdb_trace_stream_advance(stream, 2 * (size_t)stream->chunk->size, room))
        return NULL;
    uint8_t *at = (uint8_t *)stream->chunk + stream->chunk->used;
    at = profdb_varint_put(at, (stream->now - stream->time) << PROFDB_TRACE_KIND_BITS | kind);
    stream->time = stream->now;
    if (PROFDB_TRACE_RARELY(stream->has_cpu)) {
        at = profdb_varint_put(at, stream->cpu_now - stream->cpu);
        stream->cpu = stream->cpu_now;
    }
    return at;
}

static inline uint8_t *profdb_trace_record_other(struct profdb_trace_stream *stream,
                                                 enum profdb_trace_type type, size_t room)
{
    uint8_t *at = profdb_trace_record(stream, PROFDB_TRACE_OTHER, room);
    return at ? profdb_varint_put(at, type) : NULL;
}

PROFDB_TRACE_HOT void profdb_trace_commit(struct profdb_trace_stream *stream, const uint8_t *end)
{
    __atomic_store_n(&stream->chunk->used, (uint32_t)(end - (uint8_t *)stream->chunk),
                     __ATOMIC_RELEASE);
}
