/* Fits costs to a power of a parameter, as a line through their logarithms.
 *
 *     PROFDB_TRY(profdb_power_fit(&points, &fit));
 *     double at_a_million = exp(fit.intercept + fit.exponent * log(1e6));
 *
 * The points come in bins of similar parameter, and each bin counts once, by its medians. The slope
 * is the median of the slopes between bins (Theil and Sen). So neither a stall nor the many calls
 * with small parameters can bend it.
 */
#pragma once

#include "base/array.h"

enum {
    PROFDB_FIT_BINS = 32,
    PROFDB_FEWEST_FIT_BINS = 3,
    PROFDB_NARROWEST_FIT = 2, /* the largest parameter over the smallest */
};

struct profdb_point {
    float x, y;   /* the natural logarithms of the parameter and of the cost */
    uint32_t bin; /* rises with `x` */
};

/* An array. */
struct profdb_points {
    struct profdb_point *items;
    size_t count;
    size_t capacity;
};

struct profdb_power_fit {
    bool found; /* if not, the points are too few or too close, and only the medians are set */
    double exponent;
    double quality; /* the share of the variance that the line accounts for, stalls aside */
    bool is_trend;  /* the slope is unlikely to be chance */
    /* Of the line that has the slope, or none if that is no trend, and passes through the upper
     * half of the bins. That half matters most beyond the largest parameter. */
    double intercept;
    struct profdb_point medians[PROFDB_FIT_BINS];
    size_t bins;
};

/* Sorts the points. */
profdb_error *profdb_power_fit(struct profdb_points *points, struct profdb_power_fit *fit);

/* The logarithm of the cost at `x`, between the medians of the nearest bins. There must be some. */
double profdb_power_fit_between(const struct profdb_power_fit *fit, double x);
