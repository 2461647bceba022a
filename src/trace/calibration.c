/* Timing empty calls, scopes and attributes. */
#define PROFDB_TRACE

#include "trace/calibration.h"

#include <profdb/trace.h>

enum {
    ROUNDS = 5, /* the median passes over those that were cold or interrupted */
    CALLS_IN_A_ROUND = 50,
    TEXT_BYTES = 512,
    SCRATCH_BYTES = 1 << 16, /* holds a round, with the descriptions of its sites */
    LARGE_CHUNK = 1 << 16,
    PS_IN_A_NS = 1000,
};

static struct profdb_trace_recorder *scratch;
static bool measuring;                      /* atomic; the thread that sets it has `scratch` */
static uint64_t latest[PROFDB_TRACE_COSTS]; /* atomic */

/* Each of these does once what a traced program does, and gives the time at which it began. */

__attribute__((noinline)) static uint64_t empty_function(void)
{
    profdb_trace_hooks.enter((void *)empty_function, __builtin_return_address(0));
    uint64_t start = scratch->stream.now;
    profdb_trace_hooks.exit((void *)empty_function, __builtin_return_address(0));
    return start;
}

__attribute__((noinline)) static uint64_t empty_scope(void)
{
    PROFDB_TRACE_FUNCTION();
    return scratch->stream.now;
}

struct round {
    uint64_t inside; /* ps a call, between the two times that are recorded for it */
    uint64_t whole;
};

static uint64_t ps_each(uint64_t ns)
{
    return ns * PS_IN_A_NS / CALLS_IN_A_ROUND;
}

__attribute__((noinline)) static struct round time_calls(uint64_t (*call)(void))
{
    PROFDB_TRACE_FUNCTION();
    call();
    uint64_t first = scratch->stream.now, inside = 0;
    for (int i = 0; i < CALLS_IN_A_ROUND; i++) {
        uint64_t start = call();
        inside += scratch->stream.now - start;
    }
    return (struct round){ps_each(inside), ps_each(scratch->stream.now - first)};
}

__attribute__((noinline)) static uint64_t time_attributes(size_t length)
{
    static const char text[TEXT_BYTES];
    PROFDB_TRACE_FUNCTION();
    uint64_t first = scratch->stream.now;
    for (int i = 0; i < CALLS_IN_A_ROUND; i++) {
        if (length)
            PROFDB_TRACE_TEXT_N("size", text, length);
        else
            PROFDB_TRACE_INTEGER("size", TEXT_BYTES);
    }
    return ps_each(scratch->stream.now - first);
}

static void measure_round(uint64_t costs[PROFDB_TRACE_COSTS])
{
    scratch->stream.chunk->used = sizeof *scratch->stream.chunk;
    struct round hook = time_calls(empty_function), scope = time_calls(empty_scope);
    uint64_t number = time_attributes(0), text = time_attributes(TEXT_BYTES);
    costs[PROFDB_TRACE_COST_IN_HOOK] = hook.inside;
    costs[PROFDB_TRACE_COST_AROUND_HOOK] = hook.whole - hook.inside;
    costs[PROFDB_TRACE_COST_IN_SCOPE] = scope.inside;
    costs[PROFDB_TRACE_COST_AROUND_SCOPE] = scope.whole - scope.inside;
    costs[PROFDB_TRACE_COST_OF_ATTRIBUTE] = number;
    costs[PROFDB_TRACE_COST_OF_BYTE] = text > number ? (text - number) / TEXT_BYTES : 0;
}

/* qsort may allocate. */
static uint64_t median(uint64_t rounds[ROUNDS][PROFDB_TRACE_COSTS], size_t cost)
{
    uint64_t sorted[ROUNDS];
    for (size_t count = 0; count < ROUNDS; count++) {
        size_t at = count;
        for (; at && sorted[at - 1] > rounds[count][cost]; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = rounds[count][cost];
    }
    return sorted[ROUNDS / 2];
}

static bool prepare_scratch(bool has_cpu)
{
    /* It runs on whichever stack its caller is on. */
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const struct profdb_trace_bounds everywhere = {NULL, (profdb_trace_slot)INTPTR_MAX};
    if (!scratch)
        scratch = profdb_trace_recorder_new(everywhere, has_cpu);
    if (scratch && !scratch->stream.chunk)
        scratch->stream.chunk = profdb_trace_allocate(SCRATCH_BYTES);
    if (!scratch || !scratch->stream.chunk)
        return false;
    scratch->stream.chunk->size = SCRATCH_BYTES;
    return true;
}

static void measure(void)
{
    struct profdb_trace_recorder *real = profdb_trace_first_recorder;
    uint64_t rounds[ROUNDS][PROFDB_TRACE_COSTS];
    profdb_trace_first_recorder = scratch;
    for (size_t i = 0; i < ROUNDS; i++)
        measure_round(rounds[i]);
    profdb_trace_first_recorder = real;
    for (size_t cost = 0; cost < PROFDB_TRACE_COSTS; cost++)
        __atomic_store_n(&latest[cost], median(rounds, cost), __ATOMIC_RELEASE);
}

static struct profdb_trace_field latest_cost(enum profdb_trace_cost cost)
{
    return (struct profdb_trace_field){.number = __atomic_load_n(&latest[cost], __ATOMIC_ACQUIRE)};
}

void profdb_trace_calibrate(struct profdb_trace_recorder *recorder)
{
    struct profdb_trace_stream *stream = &recorder->stream;
    PROFDB_TRACE_PAUSE(stream);
    bool known = latest_cost(PROFDB_TRACE_COST_OF_ATTRIBUTE).number;
    if (!known || stream->chunk->size >= LARGE_CHUNK) {
        if (!__atomic_exchange_n(&measuring, true, __ATOMIC_ACQUIRE)) {
            if (prepare_scratch(stream->has_cpu))
                measure();
            __atomic_store_n(&measuring, false, __ATOMIC_RELEASE);
        } else if (!known) {
            return; /* the next call asks again */
        }
    }
    PROFDB_TRACE_WRITE(stream, PROFDB_TRACE_CALIBRATION, latest_cost(0), latest_cost(1),
                       latest_cost(2), latest_cost(3), latest_cost(4), latest_cost(5));
    _Static_assert(PROFDB_TRACE_COSTS == 6, "the record lists every cost");
    stream->wants_costs = false;
}

/* Another thread may have been measuring, and is not in the child to finish. */
void profdb_trace_calibration_after_fork(void)
{
    if (measuring)
        scratch = NULL;
    measuring = false;
}

void profdb_trace_calibration_free(void)
{
    profdb_trace_recorder_free(scratch);
}
