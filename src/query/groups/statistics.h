/* The sums and exact percentiles of numbered groups of calls, in memory that follows the number of
 * groups and not that of calls.
 *
 *     PROFDB_TRY(profdb_statistics_add_group(&statistics));
 *     PROFDB_TRY(profdb_statistics_add_call(&statistics, group, &call));
 *     statistics.groups.items[group].wanted = true;
 *     PROFDB_TRY(profdb_statistics_sort(&statistics));
 *     PROFDB_TRY(profdb_statistics_read(&statistics, group, task, numbers));
 *
 * Percentiles need the calls' totals in order. Few totals are sorted: equal ones are counted
 * together, and those of a group with one call, or of one that is not wanted, are left out.
 */
#pragma once

#include "base/spool.h"
#include "base/task.h"
#include "query/groups/call_chunk.h"

/* What is known of a group, as an array of numbers. From MIN on they describe the totals of its
 * single calls, and are unknown where the run has none. */
enum profdb_statistic {
    PROFDB_STATISTIC_CALLS,
    PROFDB_STATISTIC_SELF,
    PROFDB_STATISTIC_TOTAL,
    PROFDB_STATISTIC_MIN,
    PROFDB_STATISTIC_MEAN,
    PROFDB_STATISTIC_P50,
    PROFDB_STATISTIC_P95,
    PROFDB_STATISTIC_P99,
    PROFDB_STATISTIC_MAX,
    PROFDB_STATISTICS,
};

struct profdb_group_sums {
    struct profdb_figures figures; /* the total is that of the outermost calls */
    int64_t timed, time;           /* single calls whose total is known, and the sum of those */
    bool wanted;                   /* it will be read */
};

/* Some calls of one group that have the same total. */
struct profdb_timing {
    int64_t total;
    uint32_t group;
    uint32_t calls;
};

/* Set `folder` and `of_single_calls`, and zero the rest. */
struct profdb_statistics {
    const char *folder; /* for what does not fit in memory */
    bool of_single_calls;
    PROFDB_ARRAY(struct profdb_group_sums) groups;
    PROFDB_ARRAY(struct profdb_timing) timings;
    uint32_t *recent; /* for each hash, an index into `timings`; stale unless that timing matches */
    struct profdb_spool *spool;
};

/* Removes every group, and keeps the memory. */
void profdb_statistics_clear(struct profdb_statistics *statistics);
void profdb_statistics_cleanup(struct profdb_statistics *statistics);

static inline profdb_error *profdb_statistics_add_group(struct profdb_statistics *statistics)
{
    return PROFDB_PUSH(&statistics->groups,
                       (struct profdb_group_sums){.figures = PROFDB_NO_FIGURES});
}

/* Used by profdb_statistics_add_call, for a group that has a timed call already. */
profdb_error *profdb_statistics_add_timing(struct profdb_statistics *statistics, uint32_t group,
                                           int64_t total);

static inline profdb_error *profdb_statistics_add_call(struct profdb_statistics *statistics,
                                                       uint32_t group,
                                                       const struct profdb_valued_call *call)
{
    struct profdb_group_sums *sums = &statistics->groups.items[group];
    int64_t total = call->figures.total;
    PROFDB_TRY(profdb_number_add(&sums->figures.calls, call->figures.calls));
    PROFDB_TRY(profdb_number_add(&sums->figures.self, call->figures.self));
    if (call->outermost)
        PROFDB_TRY(profdb_number_add(&sums->figures.total, total));
    if (!statistics->of_single_calls || total == PROFDB_UNKNOWN || !call->figures.calls)
        return NULL;
    if (sums->timed)
        PROFDB_TRY(profdb_statistics_add_timing(statistics, group, total));
    sums->timed++;
    return profdb_number_add(&sums->time, total);
}

/* Ends the adding, once the groups that are wanted have been marked. */
profdb_error *profdb_statistics_sort(struct profdb_statistics *statistics);

/* Writes a wanted group's PROFDB_STATISTICS numbers. Read groups in rising order, each once. */
profdb_error *profdb_statistics_read(struct profdb_statistics *statistics, uint32_t group,
                                     struct profdb_task *task, int64_t *numbers);
