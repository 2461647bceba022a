/* Comparing runs. docs/compare.md gives the rules and the columns. */
#ifndef PROFDB_COMPARE_H
#define PROFDB_COMPARE_H

#include "report.h"

#ifdef __cplusplus
extern "C" {
#endif

struct profdb_diff_options {
    size_t size; /* sizeof this struct, as the caller compiled it */
    /* Each is spelt as a query's `run`, and a side of several runs is their median. NULL is the
     * latest run for the new side, and for the old side the one before the new side's first. */
    const char *old_run;
    const char *new_run;
    bool tree;              /* compare the trees of stacks, not the flat profiles */
    const char *fail_above; /* a growth such as "10%", which sets the summary's `regressions` */
    const char *noise;      /* smaller growth is no regression: "5ms", or by default "1%" */
};

/* Old against new, largest change first. A row's calls, self and total are the new side's; the
 * columns old_calls, old_self and old_total are the old side's. The query's `run` must be NULL,
 * and its `min` cuts by the size of the change. Runs whose metrics differ are refused. With
 * `fail_above`, so are runs that are incomplete, and a selection that is empty. */
PROFDB_API PROFDB_MUST_CHECK profdb_error *
profdb_report_diff(profdb *db, const struct profdb_query *query,
                   const struct profdb_diff_options *options, profdb_result **result);

/* The selected calls' count and cost in each run, oldest first. Here a NULL `run` is every run,
 * and `limit` keeps the latest. */
PROFDB_API PROFDB_MUST_CHECK profdb_error *
profdb_report_history(profdb *db, const struct profdb_query *query, profdb_result **result);

#ifdef __cplusplus
}
#endif
#endif
