/* How much a row's cost varies between the runs of a side, and whether a change is more than that.
 *
 *     if (profdb_spread_is_known(flat))
 *         PROFDB_TRY(profdb_spread_chance(flat, node, noise, &chance));
 */
#pragma once

#include "query/compare/comparison.h"

enum {
    PROFDB_FEWEST_FOR_SPREAD = 5 /* old runs */
};

static inline bool profdb_spread_is_known(const struct profdb_comparison *comparison)
{
    return !comparison->is_tree && !comparison->of_selections &&
           comparison->runs[PROFDB_OLD].count >= PROFDB_FEWEST_FOR_SPREAD;
}

/* The standard deviation of a node's cost over the old runs. */
int64_t profdb_spread_of(const struct profdb_comparison *flat, uint32_t node);

/* What a test of any row allows for. */
struct profdb_noise {
    int64_t floor;  /* is added to each cost, so that a run which lacks a small row is no outlier */
    int64_t sample; /* about what one sample costs; 0 where nothing shows that */
};

/* Estimates `sample` from the functions that a sampler caught in only a few of the old runs. */
profdb_error *profdb_noise_find_sample(const struct profdb_comparison *flat,
                                       struct profdb_noise *noise);

/* The chance that noise alone makes the new runs cost this much more, by Student's t test on the
 * logarithms of the costs. */
profdb_error *profdb_spread_chance(const struct profdb_comparison *flat, uint32_t node,
                                   struct profdb_noise noise, double *chance);
