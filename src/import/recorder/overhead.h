/* How much of a stream's time was the recorder's own.
 *
 *     moment.overhead += profdb_overhead_take(&overhead, elapsed);
 *     profdb_overhead_add(&overhead, PROFDB_TRACE_COST_IN_HOOK, 1);
 *
 * Each record's cost is taken from the time until the next. The clock is coarse beside those costs,
 * so what one interval is too short for is taken from the next, up to the cost of one call.
 */
#pragma once

#include "store/sink.h"
#include "trace/layout.h"

/* In ps. A zeroed one takes nothing. */
struct profdb_overhead {
    uint64_t costs[PROFDB_TRACE_COSTS];
    uint64_t pending;
};

enum {
    PROFDB_PS_IN_A_NS = 1000
};

static inline void profdb_overhead_add_ps(struct profdb_overhead *overhead, uint64_t each,
                                          uint64_t count)
{
    uint64_t ps;
    if (__builtin_mul_overflow(each, count, &ps) ||
        __builtin_add_overflow(overhead->pending, ps, &overhead->pending))
        overhead->pending = UINT64_MAX;
}

static inline void profdb_overhead_add(struct profdb_overhead *overhead,
                                       enum profdb_trace_cost cost, uint64_t count)
{
    profdb_overhead_add_ps(overhead, overhead->costs[cost], count);
}

/* Gives the recorder's part of the `elapsed` ns since the last record. */
static inline int64_t profdb_overhead_take(struct profdb_overhead *overhead, int64_t elapsed)
{
    if (!elapsed)
        return 0;
    uint64_t taken = MIN(overhead->pending / PROFDB_PS_IN_A_NS, (uint64_t)elapsed);
    uint64_t most_left =
        overhead->costs[PROFDB_TRACE_COST_IN_HOOK] + overhead->costs[PROFDB_TRACE_COST_AROUND_HOOK];
    overhead->pending = MIN(overhead->pending - taken * PROFDB_PS_IN_A_NS, most_left);
    return (int64_t)taken;
}

/* The sums of a trace's calibrations, in ps, and of its pauses, in ns. */
struct profdb_calibrations {
    double costs[PROFDB_TRACE_COSTS];
    int64_t count;
    double pauses;
};

void profdb_calibrations_add(struct profdb_calibrations *all, const uint64_t *costs);

/* Stores their means with the run. */
profdb_error *profdb_calibrations_store(const struct profdb_calibrations *all,
                                        struct profdb_sink *sink);
