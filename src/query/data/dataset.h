/* Which data a question is about: its runs, metric, threads and window of time. */
#pragma once

#include "query/data/metric.h"

#include <profdb/report.h>

/* A row of table `thread`: a thread, or a lane beside one for calls that overlap. */
struct profdb_lane {
    int64_t id;
    int64_t first_call; /* the range is empty unless the run is of kind `calls` */
    int64_t last_call;
    const struct profdb_run *run;
    int64_t inherited; /* how many of its first calls began before a fork, and count as none */
};

struct profdb_dataset {
    struct profdb_run_set runs;
    enum profdb_run_kind kind; /* of the run that records least; graphs merge only with graphs */
    struct profdb_metric metric;
    bool uncounted; /* one of several runs counts no calls, so no sum of counts is known */
    PROFDB_ARRAY(struct profdb_lane) lanes;
    bool every_lane;     /* no thread of the runs is left out */
    bool async_left_out; /* there are async lanes, and no thread was asked for */
    bool has_inherited;
    bool windowed;
    int64_t from, to; /* ns since each run's first event; `to` is outside the window */
};

/* Fills a dataset, zeroed but for its runs, from the query's metric, thread, from and to. */
profdb_error *profdb_dataset_resolve(profdb *db, const struct profdb_query *query,
                                     struct profdb_dataset *dataset);
void profdb_dataset_cleanup(struct profdb_dataset *dataset);

/* Fails if `wanted`, which may be NULL, is no thread of the runs. */
profdb_error *profdb_thread_require(profdb *db, const char *wanted,
                                    const struct profdb_run_set *runs);

/* Says whether a run has counts of calls beside the costs of its metric. */
profdb_error *profdb_run_counts_calls(profdb *db, const struct profdb_run *run, bool *counts);

static inline int64_t profdb_lane_calls(const struct profdb_lane *lane)
{
    return MAX(lane->last_call - lane->first_call + 1, 0);
}

/* Adds the single calls of all the lanes to `*calls`. */
profdb_error *profdb_dataset_calls(const struct profdb_dataset *dataset, int64_t *calls);

/* Binds a statement's parameters to the lane's run, its metric and the lane itself. */
static inline profdb_error *profdb_lane_bind(profdb *db, sqlite3_stmt *stmt,
                                             const struct profdb_lane *lane)
{
    return PROFDB_BIND(db, stmt, profdb_sql_integer(lane->run->id),
                       profdb_sql_integer(lane->run->metric), profdb_sql_integer(lane->id));
}
