/* Starting and ending the recorders of threads and processes. */
#include "trace/thread.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    LEVELS = 4, /* the thread, and signal handlers that each interrupt the recorder of the last */
    FIRST_DEPTH = 64,
    SCOPE_COUNTER_BITS = 40,
    FIRST_PRIORITY = 101, /* constructed before the program's own objects, and destroyed after */
};

static struct {
    pthread_once_t once;
    pthread_key_t thread_key;
    bool recording;
    bool has_cpu;
    bool has_streams; /* atomic */
    uint32_t id;
} process = {.once = PTHREAD_ONCE_INIT};

PROFDB_TRACE_TLS struct profdb_trace_recorder *profdb_trace_ready;
PROFDB_TRACE_TLS bool profdb_trace_off;
static PROFDB_TRACE_TLS struct profdb_trace_recorder *recorders[LEVELS];

void profdb_trace_unwind(struct profdb_trace_recorder *recorder, size_t depth)
{
    recorder->stack.depth = depth;
    PROFDB_TRACE_FENCE();
    uint8_t *at =
        profdb_trace_record_other(&recorder->stream, PROFDB_TRACE_UNWIND, PROFDB_VARINT_MAX);
    if (at)
        profdb_trace_commit(&recorder->stream, profdb_varint_put(at, depth));
}

bool profdb_trace_deepen(struct profdb_trace_recorder *recorder)
{
    PROFDB_TRACE_QUIETLY();
    struct profdb_trace_stack *stack = &recorder->stack;
    size_t capacity = stack->capacity ? 2 * stack->capacity : FIRST_DEPTH;
    void *calls = profdb_trace_grow(stack->calls, stack->capacity * sizeof *stack->calls,
                                    capacity * sizeof *stack->calls);
    if (!calls) {
        recorder->stream.stopped = true;
        return false;
    }
    stack->calls = calls;
    stack->capacity = capacity;
    return true;
}

/* Begins a stream at the time last read. After a fork, it begins with the calls that were open. */
static void start_stream(struct profdb_trace_recorder *recorder)
{
    struct profdb_trace_stream *stream = &recorder->stream;
    if (stream->chunk)
        munmap(stream->chunk, stream->chunk->size);
    *stream = (struct profdb_trace_stream){.id = profdb_trace_file_next_id(),
                                           .now = stream->now,
                                           .time = stream->now,
                                           .cpu_now = stream->cpu_now,
                                           .cpu = stream->cpu_now};
    recorder->forked = false;
    __atomic_store_n(&process.has_streams, true, __ATOMIC_RELAXED);
    const char *program = program_invocation_short_name;
    size_t room = 4 * PROFDB_VARINT_MAX + profdb_trace_text_room(strlen(program));
    uint8_t *at = profdb_trace_stream_advance(stream, 0, room)
                      ? profdb_trace_record_other(stream, PROFDB_TRACE_START, room)
                      : NULL;
    if (!at)
        return;
    at = profdb_varint_put(at, process.id);
    at = profdb_varint_put(at, (uint64_t)getpid());
    at = profdb_varint_put(at, (uint64_t)gettid());
    at = profdb_varint_put(at, process.has_cpu);
    profdb_trace_commit(stream, profdb_trace_put_text(at, program, strlen(program)));
    stream->has_cpu = process.has_cpu;
    profdb_trace_stream_name(stream);
    for (size_t i = 0; i < recorder->stack.depth; i++)
        profdb_trace_write_enter(stream, &recorder->stack.calls[i]);
}

static void find_stack_bounds(struct profdb_trace_stack *stack)
{
    pthread_attr_t attributes;
    void *bottom;
    size_t size;
    if (pthread_getattr_np(pthread_self(), &attributes))
        return;
    if (pthread_attr_getstack(&attributes, &bottom, &size) == 0) {
        stack->bottom = bottom;
        stack->top = stack->bottom + size / sizeof(void *);
    }
    pthread_attr_destroy(&attributes);
}

static struct profdb_trace_recorder *new_recorder(size_t level)
{
    struct profdb_trace_recorder *recorder = profdb_trace_grow(NULL, 0, sizeof *recorder);
    if (!recorder)
        return NULL;
    if (level) {
        recorder->stack.bottom = recorders[0]->stack.bottom;
        recorder->stack.top = recorders[0]->stack.top;
    } else {
        find_stack_bounds(&recorder->stack);
        pthread_setspecific(process.thread_key, recorder);
    }
    recorder->stream.has_cpu = process.has_cpu;
    profdb_trace_tick(&recorder->stream);
    start_stream(recorder);
    if (!profdb_trace_sites_grow(&recorder->sites))
        recorder->stream.stopped = true;
    /* A coroutine may end a scope on another thread, where it must match nothing. */
    recorder->last_scope = (uint64_t)recorder->stream.id << SCOPE_COUNTER_BITS;
    return recorder;
}

static void free_recorder(struct profdb_trace_recorder *recorder)
{
    if (recorder->stream.chunk)
        munmap(recorder->stream.chunk, recorder->stream.chunk->size);
    if (recorder->stack.calls)
        munmap(recorder->stack.calls, recorder->stack.capacity * sizeof *recorder->stack.calls);
    profdb_trace_sites_free(&recorder->sites);
    munmap(recorder, sizeof *recorder);
}

static bool is_writable(const struct profdb_trace_recorder *recorder)
{
    return !recorder->stream.stopped && !recorder->forked;
}

/* Mends a recorder that was jumped out of, keeping `depth` calls. A record may be half written, so
 * a new chunk restates the time, and an unwinding the depth. */
static void recover(struct profdb_trace_recorder *recorder, size_t depth)
{
    if (is_writable(recorder) &&
        (!recorder->busy || profdb_trace_stream_advance(&recorder->stream, 0, 0)))
        profdb_trace_unwind(recorder, depth);
    recorder->stack.depth = depth;
    recorder->busy = NULL;
}

static void write_end(struct profdb_trace_recorder *recorder, enum profdb_trace_type type)
{
    if (recorder->busy)
        recover(recorder, recorder->stack.depth);
    if (!is_writable(recorder))
        return;
    profdb_trace_tick(&recorder->stream);
    profdb_trace_stream_name(&recorder->stream);
    uint8_t *at = profdb_trace_record_other(&recorder->stream, type, 0);
    if (at)
        profdb_trace_commit(&recorder->stream, at);
}

/* If a later destructor of the thread is traced, it starts a recorder again, and this runs again.
 */
static void end_thread(void *unused)
{
    (void)unused;
    PROFDB_TRACE_QUIETLY();
    profdb_trace_ready = NULL;
    for (size_t level = LEVELS; level--;) {
        if (!recorders[level])
            continue;
        write_end(recorders[level], PROFDB_TRACE_THREAD_END);
        free_recorder(recorders[level]);
        recorders[level] = NULL;
    }
}

static PROFDB_TRACE_TLS struct profdb_trace_quiet forking;

/* No handler may run in the child while its chunks are still the parent's. */
static void before_fork(void)
{
    profdb_trace_quiet_begin(&forking);
    profdb_trace_ready = NULL;
}

static void after_fork(void)
{
    profdb_trace_quiet_end(&forking);
}

/* The child's streams start at its first call, so one that only execs leaves nothing. */
static void after_fork_in_child(void)
{
    process.id = profdb_trace_file_next_id();
    process.has_streams = false;
    for (size_t level = 0; level < LEVELS && recorders[level]; level++) {
        struct profdb_trace_stream *stream = &recorders[level]->stream;
        recorders[level]->forked = true;
        profdb_trace_tick(stream);
        if (!stream->chunk)
            continue;
        /* If a handler forked, the record that it interrupted will yet be finished. */
        uint32_t size = stream->chunk->size;
        if (mmap(stream->chunk, size, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED)
            stream->chunk->size = size;
    }
    after_fork();
}

static void start_process(void)
{
    if (!profdb_trace_file_open())
        return;
    errno = pthread_key_create(&process.thread_key, end_thread);
    if (!errno)
        errno = pthread_atfork(before_fork, after_fork, after_fork_in_child);
    if (errno) {
        profdb_trace_file_stop();
        return;
    }
    const char *cpu = getenv("PROFDB_TRACE_CPU");
    process.has_cpu = cpu && cpu[0] && strcmp(cpu, "0") != 0;
    process.id = profdb_trace_file_next_id();
    profdb_trace_modules_prepare();
    process.recording = true;
}

static struct profdb_trace_recorder *prepare(size_t level)
{
    PROFDB_TRACE_QUIETLY();
    pthread_once(&process.once, start_process);
    if (process.recording && !recorders[level])
        recorders[level] = new_recorder(level);
    else if (process.recording && recorders[level]->forked)
        start_stream(recorders[level]);
    if (!recorders[level] || recorders[level]->stream.stopped) {
        profdb_trace_off = true;
        profdb_trace_ready = NULL;
        return NULL;
    }
    if (!level)
        profdb_trace_ready = recorders[0];
    return recorders[level];
}

/* Takes back the recorder at `level`, and ends the handlers that had interrupted it. */
static void reclaim(size_t level)
{
    PROFDB_TRACE_QUIETLY();
    for (size_t inner = LEVELS - 1; inner > level; inner--)
        if (recorders[inner])
            recover(recorders[inner], 0);
    recover(recorders[level], recorders[level]->stack.depth);
}

struct profdb_trace_recorder *profdb_trace_find_recorder(profdb_trace_slot pointer,
                                                         const void *caller)
{
    for (size_t level = 0; level < LEVELS && !profdb_trace_muted; level++) {
        struct profdb_trace_recorder *recorder = recorders[level];
        if (recorder && recorder->busy) {
            if (profdb_trace_stack_interrupts(&recorder->stack, recorder->busy, pointer, caller))
                continue;
            reclaim(level);
        }
        return level && recorder && is_writable(recorder) ? recorder : prepare(level);
    }
    return NULL;
}

/* The first call would do this too, but by then the program may have changed its folder or its
 * environment, or started threads. */
__attribute__((constructor(FIRST_PRIORITY))) static void at_start(void)
{
    PROFDB_TRACE_QUIETLY();
    pthread_once(&process.once, start_process);
}

/* Tells exit() in mid-stack from a crash. Calls may still follow, from any thread. */
__attribute__((destructor(FIRST_PRIORITY))) static void at_exit(void)
{
    if (!__atomic_load_n(&process.has_streams, __ATOMIC_RELAXED))
        return;
    PROFDB_TRACE_QUIETLY();
    struct profdb_trace_recorder *recorder = prepare(0);
    if (recorder)
        write_end(recorder, PROFDB_TRACE_PROCESS_END);
}
