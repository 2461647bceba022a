/* Finds the test, or pair of tests, whose calls have the highest scores in their strata.
 *
 *     PROFDB_TRY(profdb_strata_score(&strata));
 *     PROFDB_TRY(profdb_suspect_find(&strata, graded, task, &best));
 *
 * It tries each common value, each range that reaches one end of a numeric key, each pair of those,
 * and each range with two bounds. The best must pass a threshold that is corrected for how many
 * were tried (Bonferroni). If none does by rank, it tries them all again by outliers.
 */
#pragma once

#include "base/task.h"
#include "query/analysis/strata.h"

struct profdb_best_suspect {
    struct profdb_suspect suspect; /* it has no test if none passes */
    /* With fewer calls, or callers for an inherited key, even a strong cause might not pass. */
    double fewest_calls;
};

/* No call may be left out of the strata. `graded` has a flag for each feature of which no test is
 * to be negated. */
profdb_error *profdb_suspect_find(const struct profdb_strata *strata, const bool *graded,
                                  struct profdb_task *task, struct profdb_best_suspect *best);
