#include "query/data/dataset.h"

#include "base/number.h"
#include "query/data/known_names.h"
#include "sql/runs.h"

#include <inttypes.h>

static profdb_error *check_kinds(const struct profdb_dataset *dataset)
{
    const struct profdb_run *least_detailed = profdb_run_set_least_detailed(&dataset->runs);
    for (size_t i = 0; least_detailed->kind == PROFDB_RUN_GRAPH && i < dataset->runs.count; i++)
        if (dataset->runs.items[i].kind != PROFDB_RUN_GRAPH)
            return profdb_error_new(PROFDB_ERROR_UNAVAILABLE,
                                    "run %" PRId64 " records no whole stacks, so it cannot merge "
                                    "with run %" PRId64 "; choose runs by name or label",
                                    least_detailed->id, dataset->runs.items[i].id);
    return NULL;
}

/* The latest run decides which metric is meant where the query names none. */
static profdb_error *choose_metric(profdb *db, const struct profdb_query *query,
                                   struct profdb_dataset *dataset)
{
    const char *wanted = query->metric;
    if (!wanted && !query->sum)
        PROFDB_TRY(profdb_metric_in_common(db, &dataset->runs, &wanted));
    for (size_t i = dataset->runs.count; i-- > 0; wanted = dataset->metric.name) {
        struct profdb_run *run = &dataset->runs.items[i];
        PROFDB_AUTO(metric) struct profdb_metric own = {0};
        PROFDB_TRY(profdb_metric_find(db, run, wanted, query->sum, &own));
        if (!own.name)
            return profdb_metric_missing(db, run, wanted, query->sum);
        if (!profdb_metric_merge(&dataset->metric, &own))
            return profdb_error_new(PROFDB_ERROR_UNAVAILABLE,
                                    "run %" PRId64 " measures '%s' in %s, and a later run in %s; "
                                    "choose runs by name or label",
                                    run->id, own.name, own.unit, dataset->metric.unit);
    }
    return NULL;
}

profdb_error *profdb_run_counts_calls(profdb *db, const struct profdb_run *run, bool *counts)
{
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(PROFDB_SELECT(db, profdb_sql_runs_counts_calls, &stmt, profdb_sql_integer(run->id),
                             profdb_sql_integer(run->metric)));
    *counts = !PROFDB_TRY_ROW(db, stmt) || sqlite3_column_int(stmt, 0);
    return NULL;
}

static profdb_error *check_counts(profdb *db, struct profdb_dataset *dataset)
{
    if (dataset->runs.count == 1 || dataset->kind != PROFDB_RUN_STACKS)
        return NULL;
    for (size_t i = 0; i < dataset->runs.count && !dataset->uncounted; i++) {
        bool counts;
        PROFDB_TRY(profdb_run_counts_calls(db, &dataset->runs.items[i], &counts));
        dataset->uncounted = !counts;
    }
    return NULL;
}

static profdb_error *no_such_thread(profdb *db, const char *wanted,
                                    const struct profdb_run_set *runs)
{
    PROFDB_AUTO(intern) struct profdb_intern choices = {0};
    PROFDB_AUTO(buffer) struct profdb_buffer list = {0};
    for (size_t i = 0; i < runs->count; i++)
        PROFDB_TRY(profdb_known_names_query(&choices, db, profdb_sql_runs_thread_choices,
                                            runs->items[i].id));
    PROFDB_TRY(profdb_known_names_write(&choices, &list));
    if (!list.length)
        return profdb_error_new(PROFDB_ERROR_UNAVAILABLE,
                                "the run does not record threads; leave out `thread`");
    return profdb_error_new(PROFDB_ERROR_NOT_FOUND,
                            "no thread has the name or tid '%s'; the threads are %s", wanted,
                            list.data);
}

static profdb_error *add_lane(profdb *db, sqlite3_stmt *stmt, const struct profdb_run *run,
                              struct profdb_dataset *dataset)
{
    struct profdb_lane lane = {.id = sqlite3_column_int64(stmt, 0), .first_call = 1, .run = run};
    if (sqlite3_column_type(stmt, 1) != SQLITE_NULL) {
        lane.first_call = sqlite3_column_int64(stmt, 1);
        lane.last_call = sqlite3_column_int64(stmt, 2);
    }
    if (db->format > 1)
        lane.inherited = sqlite3_column_int64(stmt, sqlite3_column_count(stmt) - 1);
    dataset->has_inherited |= lane.inherited > 0;
    /* Ids in this range leave room for the arithmetic on them. */
    if (lane.first_call < 0 || lane.last_call < 0 || lane.last_call > INT64_MAX / 2 ||
        lane.inherited < 0 || lane.inherited > profdb_lane_calls(&lane))
        return profdb_database_damaged(db, "a thread has an impossible range of calls");
    return PROFDB_PUSH(&dataset->lanes, lane);
}

static profdb_error *choose_lanes(profdb *db, const char *wanted, struct profdb_dataset *dataset)
{
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_runs_lanes, &stmt));
    dataset->every_lane = true;
    for (size_t i = 0; i < dataset->runs.count; i++) {
        const struct profdb_run *run = &dataset->runs.items[i];
        PROFDB_TRY(PROFDB_BIND(db, stmt, profdb_sql_integer(run->id),
                               profdb_sql_optional(profdb_text_of(wanted))));
        while (PROFDB_TRY_ROW(db, stmt)) {
            if (sqlite3_column_int(stmt, 4))
                PROFDB_TRY(add_lane(db, stmt, run, dataset));
            else
                dataset->every_lane = false;
            dataset->async_left_out |= !wanted && !run->beside_calls && sqlite3_column_int(stmt, 3);
        }
    }
    return NULL;
}

profdb_error *profdb_thread_require(profdb *db, const char *wanted,
                                    const struct profdb_run_set *runs)
{
    struct profdb_dataset trial = {.runs = *runs};
    profdb_error *err = wanted ? choose_lanes(db, wanted, &trial) : NULL;
    free(trial.lanes.items);
    return err || !wanted || trial.lanes.count ? err : no_such_thread(db, wanted, runs);
}

static profdb_error *parse_bound(const char *option, const char *text, int64_t *time)
{
    if (!text || (profdb_unit_parse_time(profdb_text_of(text), time) && *time >= 0))
        return NULL;
    return PROFDB_BAD_USAGE("`%s` '%s' is not a time since the run began; give one such as 1.5s",
                            option, text);
}

/* Fails unless every run is of kind `stacks`, and has kept the times of its samples. */
static profdb_error *require_sample_times(profdb *db, const struct profdb_run_set *runs)
{
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    if (db->format > 1)
        PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_runs_has_samples, &stmt));
    const struct profdb_run *of_calls = NULL;
    for (const struct profdb_run *run = runs->items; run < runs->items + runs->count; run++) {
        int64_t has_samples = false;
        if (stmt) {
            PROFDB_TRY(PROFDB_BIND(db, stmt, profdb_sql_integer(run->id)));
            PROFDB_TRY(profdb_sql_first(db, stmt, &has_samples));
        }
        if (run->kind == PROFDB_RUN_CALLS)
            of_calls = run;
        else if (!has_samples)
            return profdb_error_new(PROFDB_ERROR_UNAVAILABLE,
                                    "run %" PRId64 " has no times to cut a window by, as its input "
                                    "lacks them or profdb 0.1.0 imported it; leave out `from` and "
                                    "`to`, or import samples with times, such as perf's or V8's",
                                    run->id);
    }
    if (!of_calls)
        return NULL;
    return profdb_error_new(PROFDB_ERROR_UNAVAILABLE,
                            "a window cannot merge the calls of run %" PRId64 " with the samples "
                            "of run %" PRId64 "; choose runs of one kind",
                            of_calls->id, profdb_run_set_least_detailed(runs)->id);
}

static profdb_error *choose_window(profdb *db, const struct profdb_query *query,
                                   struct profdb_dataset *dataset)
{
    dataset->to = INT64_MAX;
    dataset->windowed = query->from || query->to;
    PROFDB_TRY(parse_bound("from", query->from, &dataset->from));
    PROFDB_TRY(parse_bound("to", query->to, &dataset->to));
    if (dataset->from >= dataset->to)
        return PROFDB_BAD_USAGE("the window is empty; `to` must be later than `from`");
    if (!dataset->windowed || dataset->kind == PROFDB_RUN_CALLS)
        return NULL;
    if (dataset->kind == PROFDB_RUN_STACKS)
        return require_sample_times(db, &dataset->runs);
    return profdb_run_lacks(dataset->runs.items, "times to cut a window by");
}

profdb_error *profdb_dataset_resolve(profdb *db, const struct profdb_query *query,
                                     struct profdb_dataset *dataset)
{
    PROFDB_TRY(check_kinds(dataset));
    PROFDB_TRY(choose_metric(db, query, dataset));
    dataset->kind = profdb_run_set_least_detailed(&dataset->runs)->kind;
    PROFDB_TRY(check_counts(db, dataset));
    PROFDB_TRY(choose_lanes(db, query->thread, dataset));
    return choose_window(db, query, dataset);
}

profdb_error *profdb_dataset_calls(const struct profdb_dataset *dataset, int64_t *calls)
{
    for (size_t i = 0; i < dataset->lanes.count; i++)
        PROFDB_TRY(profdb_number_add(calls, profdb_lane_calls(&dataset->lanes.items[i])));
    return NULL;
}

void profdb_dataset_cleanup(struct profdb_dataset *dataset)
{
    free(dataset->runs.items);
    profdb_metric_cleanup(&dataset->metric);
    free(dataset->lanes.items);
}
