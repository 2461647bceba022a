/* One function's mean cost in a call, in ranges of a parameter.
 *
 *     PROFDB_TRY(profdb_cost_bins_make(&calls, &costs, &bins));
 *
 * The ranges have equal ratios, and span only the parameters at which the function has a cost. A
 * call in which it has none counts as 0, so a clock that is too coarse for one call still gives the
 * right mean. A range with such calls is widened until it has several costs. Stalls are left out.
 */
#pragma once

#include "query/analysis/reals.h"

enum {
    PROFDB_FIT_BINS = 32,
    PROFDB_FEWEST_FIT_BINS = 3,
};

struct profdb_point {
    float x; /* the natural logarithm of the parameter */
    float cost;
};

/* An array. */
struct profdb_points {
    struct profdb_point *items;
    size_t count;
    size_t capacity;
};

struct profdb_cost_bin {
    double x, y;     /* the natural logarithms of the mean parameter and of the mean cost */
    double calls;    /* stalls aside */
    double nonzero;  /* how many of those have a cost */
    double variance; /* of the costs that are not 0, over the square of their mean */
};

struct profdb_cost_bins {
    struct profdb_cost_bin items[PROFDB_FIT_BINS];
    size_t count;
    double first_x, last_x; /* of the costs */
    /* Below the first, or above the last, more calls have no cost than chance would explain. */
    bool starts_late, stops_early;
};

/* `calls` has the `x` of every call that was read, in rising order. `costs` has a point for each of
 * those with a positive cost, and is sorted here. */
profdb_error *profdb_cost_bins_make(const struct profdb_reals *calls, struct profdb_points *costs,
                                    struct profdb_cost_bins *bins);

/* The cost at `x`, interpolated between the nearest bins. There must be some. */
double profdb_cost_bins_at(const struct profdb_cost_bins *bins, double x);
