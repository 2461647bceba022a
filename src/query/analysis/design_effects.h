/* How much less a call counts as evidence for a key that it inherits together with other calls.
 *
 *     PROFDB_TRY(profdb_design_effects_find(&strata, kind, feature, &effects));
 *     double variance_factor = profdb_design_effect_of(effects, call);
 *
 * Calls beneath one caller share that caller's noise. If their scores have the correlation r, each
 * of a cluster of m adds 1 + (m - 1)r times the usual variance to a sum (Kish's design effect). So
 * where r is 1, the size of the sample is the number of callers.
 */
#pragma once

#include "query/analysis/strata.h"

/* Gives an array with a number for each call, which the caller frees. It stays NULL if all are 1,
 * as they are for a NULL feature. The strata must be scored. */
profdb_error *profdb_design_effects_find(const struct profdb_strata *strata,
                                         enum profdb_score_kind kind,
                                         const struct profdb_feature *feature, float **effects);

static inline float profdb_design_effect_of(const float *effects, size_t call)
{
    return effects ? effects[call] : 1;
}

/* The factor for the variance of a contrast between two sets of calls, from the size of each and
 * the sum of its calls' design effects. The smaller set matters more. */
static inline double profdb_design_effect_between(double own, double own_effects, double rest,
                                                  double rest_effects)
{
    return (rest * own_effects / own + own * rest_effects / rest) / (own + rest);
}
