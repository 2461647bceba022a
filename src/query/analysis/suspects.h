/* Finds the test, or pair of tests, whose calls have the highest scores in their strata.
 *
 *     PROFDB_TRY(profdb_strata_score(&strata));
 *     PROFDB_TRY(profdb_suspect_find(&strata, graded, task, &suspect));
 *
 * It tries each common value, each range that reaches one end of a numeric key, and each pair of
 * those. The best must pass a threshold that is corrected for how many were tried (Bonferroni).
 */
#pragma once

#include "base/task.h"
#include "query/analysis/strata.h"

/* Calls that cost less than a tenth more are not worth a row, however sure that is. */
#define PROFDB_LEAST_EFFECT 0.095

/* No call may be left out of the strata. `graded` has a flag for each feature of which no test is
 * to be negated. The suspect has no test if none passes. */
profdb_error *profdb_suspect_find(const struct profdb_strata *strata, const bool *graded,
                                  struct profdb_task *task, struct profdb_suspect *suspect);
