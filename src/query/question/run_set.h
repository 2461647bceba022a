/* Which runs a question is about.
 *
 *     PROFDB_AUTO(array) struct profdb_run_set runs = {0};
 *     PROFDB_TRY(profdb_run_set_resolve(db, "branch=main", &runs));
 */
#ifndef PROFDB_QUERY_QUESTION_RUN_SET_H
#define PROFDB_QUERY_QUESTION_RUN_SET_H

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
    int64_t metric; /* the row of the metric in use, once a dataset has chosen it */
};

/* An array, oldest first. */
struct profdb_run_set {
    struct profdb_run *items;
    size_t count;
    size_t capacity;
};

/* Fills an empty set with at least one run. `wanted` is NULL for the latest, or else the first of
 * these that fits: "all", an id, a name, KEY=VALUE. */
PROFDB_MUST_CHECK profdb_error *profdb_run_set_resolve(profdb *db, const char *wanted,
                                                       struct profdb_run_set *runs);

/* The run that records least. */
const struct profdb_run *profdb_run_set_poorest(const struct profdb_run_set *runs);

/* "run 3 records only ..., so it has no WHAT; ...", for a run that is not of kind `calls`. */
PROFDB_NEVER_NULL profdb_error *profdb_run_lacks(const struct profdb_run *run, const char *what);

#endif
