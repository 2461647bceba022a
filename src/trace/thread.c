/* Starting and ending the recorders of threads and processes. */
#include "trace/thread.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    LEVELS = 4, /* the thread, and signal handlers that each interrupt the recorder of the last */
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

PROFDB_TRACE_TLS struct profdb_trace_recorder *profdb_trace_first_recorder;
PROFDB_TRACE_TLS bool profdb_trace_thread_stopped;
static PROFDB_TRACE_TLS struct profdb_trace_recorder *recorders[LEVELS];

void profdb_trace_unwind(struct profdb_trace_recorder *recorder, size_t depth)
{
    recorder->stack.depth = depth;
    PROFDB_TRACE_FENCE();
    PROFDB_TRACE_WRITE(&recorder->stream, PROFDB_TRACE_UNWIND, {.number = depth});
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
    struct profdb_trace_field program = profdb_trace_text_field(program_invocation_short_name);
    /* START must come first, so it must fit in the first chunk, whatever the name's length. */
    size_t room = 6 * PROFDB_VARINT_MAX + profdb_trace_text_length(program);
    if (!profdb_trace_next_chunk(stream, 0, room))
        return;
    PROFDB_TRACE_WRITE(stream, PROFDB_TRACE_START, {.number = process.id},
                       {.number = (uint64_t)getpid()}, {.number = (uint64_t)gettid()},
                       {.number = process.has_cpu}, program);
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
    struct profdb_trace_recorder *recorder = profdb_trace_allocate(sizeof *recorder);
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
    profdb_trace_read_clocks(&recorder->stream);
    start_stream(recorder);
    if (!profdb_trace_sites_grow(&recorder->sites))
        recorder->stream.stopped = true;
    /* A coroutine may end a scope on another thread, where it must match nothing. */
    recorder->last_scope = (uint64_t)recorder->stream.id << SCOPE_COUNTER_BITS;
    return recorder;
}

static void free_recorder(struct profdb_trace_recorder *recorder)
{
    const struct profdb_trace_stack *stack = &recorder->stack;
    const struct profdb_trace_sites *sites = &recorder->sites;
    if (recorder->stream.chunk)
        munmap(recorder->stream.chunk, recorder->stream.chunk->size);
    profdb_trace_free(stack->calls, stack->capacity * sizeof *stack->calls);
    profdb_trace_free(sites->entries, sites->capacity * sizeof *sites->entries);
    profdb_trace_free(sites->modules.items, sites->modules.capacity * sizeof *sites->modules.items);
    profdb_trace_free(recorder, sizeof *recorder);
}

static bool is_writable(const struct profdb_trace_recorder *recorder)
{
    return !recorder->stream.stopped && !recorder->forked;
}

/* Makes a recorder usable after a signal handler jumped out of it, keeping `depth` calls. A record
 * may be half written, so a new chunk restates the time, and an UNWIND record the depth. */
static void recover(struct profdb_trace_recorder *recorder, size_t depth)
{
    if (is_writable(recorder) &&
        (!recorder->busy || profdb_trace_next_chunk(&recorder->stream, 0, 0)))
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
    profdb_trace_read_clocks(&recorder->stream);
    profdb_trace_stream_name(&recorder->stream);
    PROFDB_TRACE_WRITE(&recorder->stream, type);
}

/* A later destructor of the thread that is traced starts a new recorder, and this runs again. */
static void end_thread(void *unused)
{
    (void)unused;
    PROFDB_TRACE_CRITICAL_SECTION();
    profdb_trace_first_recorder = NULL;
    for (size_t level = LEVELS; level--;) {
        if (!recorders[level])
            continue;
        write_end(recorders[level], PROFDB_TRACE_THREAD_END);
        free_recorder(recorders[level]);
        recorders[level] = NULL;
    }
}

static PROFDB_TRACE_TLS struct profdb_trace_critical forking;

/* No handler may run in the child while its chunks are still the parent's. */
static void before_fork(void)
{
    profdb_trace_critical_begin(&forking);
    profdb_trace_first_recorder = NULL;
}

static void after_fork(void)
{
    profdb_trace_critical_end(&forking);
}

/* The child's streams start at its first call, so one that only execs leaves nothing. */
static void after_fork_in_child(void)
{
    process.id = profdb_trace_file_next_id();
    process.has_streams = false;
    for (size_t level = 0; level < LEVELS && recorders[level]; level++) {
        struct profdb_trace_stream *stream = &recorders[level]->stream;
        recorders[level]->forked = true;
        profdb_trace_read_clocks(stream);
        if (!stream->chunk)
            continue;
        /* If a handler forked, the record that it interrupted is still finished, but in private
         * memory. */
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

static struct profdb_trace_recorder *start_recorder(size_t level)
{
    PROFDB_TRACE_CRITICAL_SECTION();
    pthread_once(&process.once, start_process);
    if (process.recording && !recorders[level])
        recorders[level] = new_recorder(level);
    else if (process.recording && recorders[level]->forked)
        start_stream(recorders[level]);
    if (!recorders[level] || recorders[level]->stream.stopped) {
        profdb_trace_thread_stopped = true;
        profdb_trace_first_recorder = NULL;
        return NULL;
    }
    if (!level)
        profdb_trace_first_recorder = recorders[0];
    return recorders[level];
}

/* Recovers the recorder at `level`, and ends the handlers that had interrupted it. */
static void recover_from_level(size_t level)
{
    PROFDB_TRACE_CRITICAL_SECTION();
    for (size_t inner = LEVELS - 1; inner > level; inner--)
        if (recorders[inner])
            recover(recorders[inner], 0);
    recover(recorders[level], recorders[level]->stack.depth);
}

struct profdb_trace_recorder *profdb_trace_find_recorder(profdb_trace_slot pointer,
                                                         const void *caller)
{
    for (size_t level = 0; level < LEVELS && !profdb_trace_in_critical_section; level++) {
        struct profdb_trace_recorder *recorder = recorders[level];
        if (recorder && recorder->busy) {
            if (profdb_trace_stack_interrupts(&recorder->stack, recorder->busy, pointer, caller))
                continue;
            recover_from_level(level);
        }
        return level && recorder && is_writable(recorder) ? recorder : start_recorder(level);
    }
    return NULL;
}

/* The first call would do this too, but by then the program may have changed its folder or its
 * environment, or started threads. */
__attribute__((constructor(FIRST_PRIORITY))) static void at_start(void)
{
    PROFDB_TRACE_CRITICAL_SECTION();
    pthread_once(&process.once, start_process);
}

/* Lets the importer tell exit() from a crash. Calls may still follow, from any thread. */
__attribute__((destructor(FIRST_PRIORITY))) static void at_exit(void)
{
    if (!__atomic_load_n(&process.has_streams, __ATOMIC_RELAXED))
        return;
    PROFDB_TRACE_CRITICAL_SECTION();
    struct profdb_trace_recorder *recorder = start_recorder(0);
    if (recorder)
        write_end(recorder, PROFDB_TRACE_PROCESS_END);
}
