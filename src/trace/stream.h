/* Appending records to one stream. Only its own thread touches it, so there is no lock.
 *
 *     PROFDB_TRACE_WRITE(stream, PROFDB_TRACE_NAME, profdb_trace_text_field(name));
 *
 * A record counts only once it is committed. The recorder may be running inside a signal handler,
 * or inside the program's own malloc, so its memory comes from mmap.
 */
#pragma once

#include "base/varint.h"
#include "trace/file.h"

#include <signal.h>
#include <string.h>
#include <time.h>

#define PROFDB_TRACE_TLS __thread __attribute__((tls_model("initial-exec")))
#define PROFDB_TRACE_INLINE static inline __attribute__((always_inline))
#define PROFDB_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Keeps stores in order, as a signal handler on this thread sees them. */
#define PROFDB_TRACE_FENCE() __atomic_signal_fence(__ATOMIC_SEQ_CST)

/* The most bytes that a record's time and CPU time take, with its type if it has one. */
#define PROFDB_TRACE_RECORD_HEAD (3 * PROFDB_VARINT_MAX)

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

/* While this is set, the hooks do nothing on this thread. */
extern PROFDB_TRACE_TLS bool profdb_trace_in_critical_section;

struct profdb_trace_critical {
    sigset_t signals;
    int cancel_state;
    int saved_errno;
    bool was_inside;
};

/* Until the end of the block no signal handler runs, the thread cannot be cancelled, and calls
 * back into the program go unrecorded. Then errno is put back. Every slow path is one. */
#define PROFDB_TRACE_CRITICAL_SECTION()                                                        \
    __attribute__((cleanup(profdb_trace_critical_end))) struct profdb_trace_critical section_; \
    profdb_trace_critical_begin(&section_)

void profdb_trace_critical_begin(struct profdb_trace_critical *section);
void profdb_trace_critical_end(const struct profdb_trace_critical *section);

/* Maps zeroed memory. A failure gives NULL, and stops the recording. Freeing accepts NULL. */
void *profdb_trace_allocate(size_t size);
void profdb_trace_free(void *bytes, size_t size);

/* Moves an array to a mapping with a larger `*capacity`. A failure leaves the array as it was. */
void *profdb_trace_grow(void *items, size_t *capacity, size_t item_size);

/* Moves on to a chunk of `size` bytes, or more if that leaves less than `room`. */
bool profdb_trace_next_chunk(struct profdb_trace_stream *stream, size_t size, size_t room);

/* Records the thread's name as it is now. */
void profdb_trace_stream_name(struct profdb_trace_stream *stream);

PROFDB_TRACE_INLINE uint64_t profdb_trace_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Sets the time of the records that follow, which never goes back. */
PROFDB_TRACE_INLINE void profdb_trace_read_clocks(struct profdb_trace_stream *stream)
{
    uint64_t now = profdb_trace_clock(CLOCK_MONOTONIC);
    if (now > stream->now)
        stream->now = now;
    if (PROFDB_UNLIKELY(stream->has_cpu))
        stream->cpu_now = profdb_trace_clock(CLOCK_THREAD_CPUTIME_ID);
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
