/* Fits costs to a + b·n^k, for a parameter n.
 *
 *     PROFDB_TRY(profdb_power_fit(&calls, &costs, &fit));
 *     double at_a_million = exp(profdb_power_fit_at(&fit, log(1e6)));
 *
 * The fit is to the logarithms of the bins' mean costs. A bin that lies far from the curve loses
 * weight (Cauchy's loss), so a stall that is alone in its bin does not bend it. The fixed part `a`
 * is 0 unless it makes the fit significantly better.
 */
#pragma once

#include "query/analysis/cost_bins.h"

/* Its logarithms are natural ones. */
struct profdb_power_curve {
    double fixed;     /* a */
    double intercept; /* the logarithm of b */
    double exponent;  /* k */
};

struct profdb_power_fit {
    struct profdb_cost_bins bins;
    bool found; /* if not, the costs are too few, close or noisy, and only the bins are set */
    struct profdb_power_curve curve;
    double quality;      /* the share of the variance that the curve accounts for, stalls aside */
    bool is_significant; /* the curve is unlikely to differ from a constant by chance */
    double mean;         /* of the logarithms of the bins' costs */
};

/* The arguments are those of profdb_cost_bins_make. */
profdb_error *profdb_power_fit(const struct profdb_reals *calls, struct profdb_points *costs,
                               struct profdb_power_fit *fit);

/* The logarithm of the cost that a fit which was found predicts, where `x` is that of n. */
double profdb_power_fit_at(const struct profdb_power_fit *fit, double x);
