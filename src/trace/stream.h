/* Appending records to one stream. Only its own thread touches it, so there is no lock.
 *
 *     PROFDB_TRACE_WRITE(stream, PROFDB_TRACE_NAME, profdb_trace_text_field(name));
 *
 * A record counts only once it is committed. Memory comes from mmap: see critical.h.
 */
#pragma once

#include "base/varint.h"
#include "trace/clock.h"
#include "trace/file.h"

#include <string.h>

/* The most bytes that a record's time and CPU time take, with its type if it has one. */
#define PROFDB_TRACE_RECORD_HEAD (3 * PROFDB_VARINT_MAX)

struct profdb_trace_stream {
    struct profdb_trace_chunk *chunk;
    uint32_t id;
    bool has_cpu;
    bool stopped;
    bool wants_costs; /* the chunk is new */
    bool pausing;
    uint64_t last_opening; /* the ns that the last pause took to begin its critical section */
    struct profdb_trace_clock clock;
    uint64_t now; /* the clocks, as last read */
    uint64_t cpu_now;
    uint64_t time; /* the clocks at the last record */
    uint64_t cpu;
};

struct profdb_trace_pause {
    struct profdb_trace_stream *stream; /* NULL within another pause */
    uint64_t start;
    uint64_t closing; /* the ns that its critical section is expected to take to end */
    struct profdb_trace_critical section;
};

/* A critical section that records how long it took, as the recorder's own time. */
#define PROFDB_TRACE_PAUSE(stream)                                                     \
    __attribute__((cleanup(profdb_trace_pause_end))) struct profdb_trace_pause pause_; \
    profdb_trace_pause_begin(&pause_, stream)

/* Records a pause from `start` until now. */
void profdb_trace_write_pause(struct profdb_trace_stream *stream, uint64_t start);

void profdb_trace_pause_begin(struct profdb_trace_pause *pause, struct profdb_trace_stream *stream);
void profdb_trace_pause_end(const struct profdb_trace_pause *pause);

/* Maps zeroed memory. A failure gives NULL, and stops the recording. Freeing accepts NULL. */
void *profdb_trace_allocate(size_t size);
void profdb_trace_free(void *bytes, size_t size);

/* Moves an array to a mapping with a larger `*capacity`. A failure leaves the array as it was. */
void *profdb_trace_grow(void *items, size_t *capacity, size_t item_size);

/* Moves on to a chunk of `size` bytes, or more if that leaves less than `room`. */
bool profdb_trace_next_chunk(struct profdb_trace_stream *stream, size_t size, size_t room);

/* Records the thread's name as it is now. */
void profdb_trace_stream_name(struct profdb_trace_stream *stream);

/* Sets the time of the records that follow, which never goes back. */
PROFDB_TRACE_INLINE void profdb_trace_read_clocks(struct profdb_trace_stream *stream)
{
    uint64_t now = profdb_trace_clock_now(&stream->clock);
    if (now > stream->now)
        stream->now = now;
    if (PROFDB_UNLIKELY(stream->has_cpu))
        stream->cpu_now = profdb_trace_system_clock(CLOCK_THREAD_CPUTIME_ID);
}

/* Like profdb_varint_put, but may write one byte more. Whether a site's id takes one byte or two is
 * hard to predict, and a mispredicted branch is a cost that calibration does not see. */
PROFDB_TRACE_INLINE uint8_t *profdb_trace_put_short(uint8_t *at, uint64_t value)
{
    if (PROFDB_UNLIKELY(value >> 14))
        return profdb_varint_put(at, value);
    size_t has_second = value > 0x7f;
    at[0] = (uint8_t)(value | has_second << 7);
    at[1] = (uint8_t)(value >> 7);
    return at + 1 + has_second;
}

/* Starts a record with `room` bytes to follow. NULL once the recording has stopped. */
PROFDB_TRACE_INLINE uint8_t *profdb_trace_record(struct profdb_trace_stream *stream,
                                                 enum profdb_trace_kind kind, size_t room)
{
    room += PROFDB_TRACE_RECORD_HEAD;
    if (PROFDB_UNLIKELY(stream->chunk->size - stream->chunk->used < room) &&
        !profdb_trace_next_chunk(stream, 2 * (size_t)stream->chunk->size, room))
        return NULL;
    uint8_t *at = (uint8_t *)stream->chunk + stream->chunk->used;
    at = profdb_varint_put(at, (stream->now - stream->time) << PROFDB_TRACE_KIND_BITS | kind);
    stream->time = stream->now;
    if (PROFDB_UNLIKELY(stream->has_cpu)) {
        at = profdb_varint_put(at, stream->cpu_now - stream->cpu);
        stream->cpu = stream->cpu_now;
    }
    return at;
}

/* Makes the record that ends at `end` part of the file. */
PROFDB_TRACE_INLINE void profdb_trace_commit(struct profdb_trace_stream *stream, const uint8_t *end)
{
    __atomic_store_n(&stream->chunk->used, (uint32_t)(end - (uint8_t *)stream->chunk),
                     __ATOMIC_RELEASE);
}

/* A number, or a text and its length. An empty text is written just like the number 0. */
struct profdb_trace_field {
    uint64_t number;
    const void *text;
};

static inline struct profdb_trace_field profdb_trace_text_field(const char *text)
{
    return (struct profdb_trace_field){text ? strlen(text) : 0, text};
}

PROFDB_TRACE_INLINE size_t profdb_trace_text_length(struct profdb_trace_field field)
{
    size_t length = field.text ? (size_t)field.number : 0;
    return length > PROFDB_TRACE_MAX_TEXT ? PROFDB_TRACE_MAX_TEXT + 1 : length;
}

/* Appends a record of a profdb_trace_type and its fields. False once the recording has stopped. */
#define PROFDB_TRACE_WRITE(stream, type, ...)                                          \
    ({                                                                                 \
        const struct profdb_trace_field fields_[] = {{.number = (type)}, __VA_ARGS__}; \
        profdb_trace_write(stream, fields_, sizeof fields_ / sizeof *fields_);         \
    })

/* Inlined and unrolled, the loops leave only what each field needs. */
PROFDB_TRACE_INLINE bool profdb_trace_write(struct profdb_trace_stream *stream,
                                            const struct profdb_trace_field *fields, size_t count)
{
    size_t room = count * PROFDB_VARINT_MAX;
#pragma GCC unroll 10
    for (size_t i = 0; i < count; i++)
        room += profdb_trace_text_length(fields[i]);
    uint8_t *at = profdb_trace_record(stream, PROFDB_TRACE_OTHER, room);
    if (!at)
        return false;
#pragma GCC unroll 10
    for (size_t i = 0; i < count; i++) {
        size_t length = profdb_trace_text_length(fields[i]);
        at = profdb_varint_put(at, fields[i].text ? length : fields[i].number);
        if (length)
            at = mempcpy(at, fields[i].text, length);
    }
    profdb_trace_commit(stream, at);
    return true;
}
