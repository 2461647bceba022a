/* Which runs a question is about.
 *
 *     PROFDB_AUTO(array) struct profdb_run_set runs = {0};
 *     PROFDB_TRY(profdb_run_set_resolve(db, "branch=main", &runs));
 */
#pragma once

#include "base/array.h"
#include "store/database.h"

/* In order of how much they record, most first. */
enum profdb_run_kind {
    PROFDB_RUN_CALLS,
    PROFDB_RUN_STACKS,
    PROFDB_RUN_GRAPH,
};

struct profdb_run {
    int64_t id;
    enum profdb_run_kind kind;
    /* These are set once a metric has been looked up in the run: see metric.h. */
    bool beside_calls;   /* the metric is of samples in a run of calls, and `kind` is theirs */
    int64_t metric;      /* the id in table `metric` */
    int fraction_digits; /* of the unit that the run stores that metric in */
    bool lacks_sum;      /* the metric is an attribute for which no call of the run has a number */
};

/* An array, oldest first. */
struct profdb_run_set {
    struct profdb_run *items;
    size_t count;
    size_t capacity;
};

/* Fills an empty set with at least one run. `wanted` is NULL for the latest, or else ids (such as
 * "1,3..9", "latest" or "all"), a name or KEY=VALUE, or several of those joined by "and". It is an
 * error if it can be read in two ways that give different runs; a prefix of "id:", "name:" or
 * "label:" then says which is meant. */
profdb_error *profdb_run_set_resolve(profdb *db, const char *wanted, struct profdb_run_set *runs);

/* The same for a query's `run` and `last`. With `last`, a NULL `wanted` is every run. */
profdb_error *profdb_run_set_choose(profdb *db, const char *wanted, int64_t last,
                                    struct profdb_run_set *runs);

/* Drops all but the latest `count` runs, unless that is 0. */
void profdb_run_set_keep_last(struct profdb_run_set *runs, int64_t count);

/* Adds the latest `count` runs whose ids are at most `last_id`, or as many as there are. */
profdb_error *profdb_run_set_latest(profdb *db, int64_t last_id, int64_t count,
                                    struct profdb_run_set *runs);

bool profdb_run_set_has(const struct profdb_run_set *runs, int64_t id);
bool profdb_run_set_includes(const struct profdb_run_set *runs, const struct profdb_run_set *some);

/* The first of the runs whose kind records least. */
const struct profdb_run *profdb_run_set_least_detailed(const struct profdb_run_set *runs);

/* "run 3 records only ..., so it has no WHAT; ...", for a run that is not of kind `calls`. */
PROFDB_NEVER_NULL profdb_error *profdb_run_lacks(const struct profdb_run *run, const char *what);
