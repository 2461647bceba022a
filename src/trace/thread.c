/* Starting and ending the recorders of threads and processes. */
#include "trace/thread.h"

#include "trace/calibration.h"
#include "trace/fibers.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    LEVELS = 4, /* the thread, and signal handlers that each interrupt the recorder of the last */
    KEYS_IN_DESCRIPTOR = 32, /* glibc allocates memory for the value of any later key */
};

static struct {
    pthread_once_t once;
    pthread_key_t thread_key;
    bool recording;
    bool has_cpu;
    bool has_streams; /* atomic */
    bool key_deleted; /* atomic */
    uint32_t id;
    pthread_mutex_t lock; /* of the list */
    struct profdb_trace_recorder *recorders;
} process = {.once = PTHREAD_ONCE_INIT, .lock = PTHREAD_MUTEX_INITIALIZER};

PROFDB_TRACE_TLS bool profdb_trace_thread_stopped;
static PROFDB_TRACE_TLS struct profdb_trace_recorder *recorders[LEVELS];

/* The kernel gives each exec new random bytes. The C library makes its stack and pointer guards of
 * them, so they are folded into a number that gives away neither. */
static uint32_t image_number(void)
{
    uint32_t words[4] = {0};
    const void *bytes = (const void *)getauxval(AT_RANDOM); /* NOLINT(performance-no-int-to-ptr) */
    if (bytes)
        memcpy(words, bytes, sizeof words);
    return words[0] ^ words[1] ^ words[2] ^ words[3];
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
    recorder->process = process.id;
    __atomic_store_n(&process.has_streams, true, __ATOMIC_RELAXED);
    struct profdb_trace_field program = profdb_trace_text_field(program_invocation_short_name);
    /* START must come first, so it must fit in the first chunk, whatever the name's length. */
    size_t room = 6 * PROFDB_VARINT_MAX + profdb_trace_text_length(program);
    uint64_t start = profdb_trace_clock_now(&stream->clock);
    if (!profdb_trace_next_chunk(stream, 0, room))
        return;
    PROFDB_TRACE_WRITE(stream, PROFDB_TRACE_START, {.number = process.id},
                       {.number = (uint64_t)getpid()}, {.number = (uint64_t)gettid()},
                       {.number = process.has_cpu}, program);
    stream->has_cpu = process.has_cpu;
    PROFDB_TRACE_WRITE(stream, PROFDB_TRACE_IMAGE, {.number = image_number()});
    profdb_trace_stream_name(stream);
    profdb_trace_announce_stack(recorder, recorder->fork);
    profdb_trace_write_pause(stream, start);
}

static void add_to_list(struct profdb_trace_recorder *recorder)
{
    recorder->previous = NULL;
    recorder->next = process.recorders;
    if (recorder->next)
        recorder->next->previous = recorder;
    process.recorders = recorder;
}

static void discard(struct profdb_trace_recorder *recorder)
{
    *(recorder->previous ? &recorder->previous->next : &process.recorders) = recorder->next;
    if (recorder->next)
        recorder->next->previous = recorder->previous;
    profdb_trace_recorder_free(recorder);
}

/* Has end_thread called. A library that is loaded late may have got a key that needs memory, and
 * then a thread that only ever records in signal handlers or fibers goes without. */
static void watch_thread(struct profdb_trace_recorder *recorder)
{
    if (__atomic_load_n(&process.key_deleted, __ATOMIC_RELAXED))
        return;
    if (process.thread_key < KEYS_IN_DESCRIPTOR || !profdb_trace_may_be_in_handler())
        pthread_setspecific(process.thread_key, recorder);
}

static struct profdb_trace_recorder *new_recorder(size_t level)
{
    struct profdb_trace_recorder *recorder =
        profdb_trace_recorder_new(profdb_trace_thread_bounds(), process.has_cpu);
    if (!recorder)
        return NULL;
    recorder->of_handler = level;
    if (!level)
        watch_thread(recorder);
    start_stream(recorder);
    PROFDB_TRACE_LOCKED(&process.lock);
    add_to_list(recorder);
    return recorder;
}

static bool is_writable(const struct profdb_trace_recorder *recorder)
{
    return !recorder->stream.stopped && recorder->process == process.id;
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
    PROFDB_TRACE_LOCKED(&process.lock);
    profdb_trace_first_recorder = NULL;
    for (size_t level = LEVELS; process.recording && level--;) {
        struct profdb_trace_recorder *recorder = recorders[level];
        if (!recorder)
            continue;
        if (is_writable(recorder) && !recorder->busy && !level)
            profdb_trace_fibers_leave(recorder);
        write_end(recorder, PROFDB_TRACE_THREAD_END);
        discard(recorder);
        recorders[level] = NULL;
    }
}

static struct profdb_trace_recorder *start_recorder(size_t level);

static PROFDB_TRACE_TLS struct profdb_trace_critical forking;

/* A child that forks before its first call passes on the fork that made it. */
static void note_fork(struct profdb_trace_recorder *recorder)
{
    if (!recorder || !is_writable(recorder))
        return;
    recorder->fork = recorder->busy || !recorder->stack.depth ? 0 : profdb_trace_file_next_id();
    if (recorder->fork)
        PROFDB_TRACE_WRITE(&recorder->stream, PROFDB_TRACE_FORK, {.number = recorder->fork});
}

/* No handler may run in the child while its chunks are still the parent's. */
static void before_fork(void)
{
    profdb_trace_critical_begin(&forking);
    note_fork(recorders[0]);
    profdb_trace_first_recorder = NULL;
}

/* Lets the importer tell an exit from a crash. */
static void note_exit(void)
{
    if (__atomic_load_n(&process.has_streams, __ATOMIC_RELAXED) && start_recorder(0))
        write_end(recorders[0], PROFDB_TRACE_PROCESS_END);
}

/* daemon() ends the parent with _exit, which runs no destructor. */
static void after_fork_in_parent(void)
{
    if (recorders[0] && !recorders[0]->busy && profdb_trace_called_from(daemon))
        note_exit();
    profdb_trace_critical_end(&forking);
}

/* The child's streams start at its first call, so one that only execs leaves nothing. */
static void after_fork_in_child(void)
{
    process.id = profdb_trace_file_next_id();
    process.has_streams = false;
    process.recorders = NULL;
    pthread_mutex_init(&process.lock, NULL);
    profdb_trace_fibers_after_fork();
    profdb_trace_calibration_after_fork();
    for (size_t level = 0; level < LEVELS && recorders[level]; level++) {
        struct profdb_trace_stream *stream = &recorders[level]->stream;
        add_to_list(recorders[level]);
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
    profdb_trace_critical_end(&forking);
}

static void start_process(void)
{
    if (!profdb_trace_file_open())
        return;
    errno = pthread_key_create(&process.thread_key, end_thread);
    if (!errno)
        errno = pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    if (errno) {
        profdb_trace_file_stop();
        return;
    }
    const char *cpu = getenv("PROFDB_TRACE_CPU");
    process.has_cpu = cpu && cpu[0] && strcmp(cpu, "0") != 0;
    process.id = profdb_trace_file_next_id();
    profdb_trace_modules_prepare();
    profdb_trace_clock_prepare();
    process.recording = true;
}

static struct profdb_trace_recorder *start_recorder(size_t level)
{
    PROFDB_TRACE_CRITICAL_SECTION();
    pthread_once(&process.once, start_process);
    if (process.recording && !recorders[level])
        recorders[level] = new_recorder(level);
    else if (process.recording && recorders[level]->process != process.id)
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

/* A thread that switches stacks has no one order of calls in which the importer could place a
 * handler's. So they become a fiber. */
static void set_handler_apart(struct profdb_trace_recorder *recorder)
{
    if (recorders[0]->has_switched && !recorder->stack.depth) {
        PROFDB_TRACE_CRITICAL_SECTION();
        PROFDB_TRACE_WRITE(&recorder->stream, PROFDB_TRACE_SWITCH,
                           {.number = profdb_trace_file_next_id()}, {.number = 0});
    }
}

struct profdb_trace_recorder *profdb_trace_find_recorder(profdb_trace_slot pointer,
                                                         const void *caller)
{
    for (size_t level = 0; level < LEVELS && !profdb_trace_in_critical_section; level++) {
        struct profdb_trace_recorder *recorder = recorders[level];
        if (recorder && recorder->busy) {
            if (profdb_trace_stack_interrupts(recorder->own.bounds, recorder->busy, pointer,
                                              caller))
                continue;
            recover_from_level(level);
        }
        if (!level || !recorder || !is_writable(recorder))
            recorder = start_recorder(level);
        if (level && recorder)
            set_handler_apart(recorder);
        return recorder;
    }
    return NULL;
}

/* The first call would do this too, but by then the program may have changed its folder or its
 * environment, or started threads. */
__attribute__((constructor(PROFDB_TRACE_FIRST_PRIORITY))) static void at_start(void)
{
    PROFDB_TRACE_CRITICAL_SECTION();
    pthread_once(&process.once, start_process);
}

static const void *real_dlclose;

/* A static program registers its unwind tables in the first constructor that has no priority. */
__attribute__((constructor)) static void after_unwind_tables(void)
{
    if (!process.recording)
        return;
    PROFDB_TRACE_CRITICAL_SECTION();
    profdb_trace_unwinder_prepare();
    real_dlclose = dlsym(RTLD_NEXT, "dlclose");
    if (!real_dlclose)
        dlerror(); /* the program must not find an error that is not its own */
}

/* Leaves nothing that would call into a plugin which has the static recorder, once that is gone. */
static void unload(void)
{
    PROFDB_TRACE_LOCKED(&process.lock);
    process.recording = false;
    while (process.recorders)
        discard(process.recorders);
    memset(recorders, 0, sizeof recorders);
    profdb_trace_first_recorder = NULL;
    profdb_trace_fibers_free();
    profdb_trace_calibration_free();
    profdb_trace_file_close();
}

/* Calls may still follow, from any thread, unless this is dlclose. */
__attribute__((destructor(PROFDB_TRACE_FIRST_PRIORITY))) static void at_exit(void)
{
    if (!process.recording)
        return;
    PROFDB_TRACE_CRITICAL_SECTION();
    note_exit();
    __atomic_store_n(&process.key_deleted, true, __ATOMIC_RELAXED);
    pthread_key_delete(process.thread_key);
    /* If a program that is not position-independent takes the address of dlclose, that name leads
     * to its stub. */
    if (profdb_trace_called_from(dlclose) ||
        (real_dlclose && profdb_trace_called_from(real_dlclose)))
        unload();
}
