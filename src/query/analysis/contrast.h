/* How the calls of one suspect differ from the others of their strata.
 *
 *     PROFDB_TRY(profdb_strata_score(&strata));
 *     PROFDB_TRY(profdb_contrast_find(&strata, &suspect, &contrast));
 */
#pragma once

#include "query/analysis/strata.h"

/* Calls that cost less than a tenth more are not worth a row, however sure that is. */
#define PROFDB_LEAST_EFFECT 0.095

/* All is 0 if they have no others. */
struct profdb_contrast {
    double z[PROFDB_SCORE_KINDS];
    double effect; /* the mean difference of the logarithms of the costs */
    double excess; /* what they cost more in all, stalls aside */
    double outlier_share;
    /* What their outliers beyond the others' rate cost more, less what their other calls save. If
     * that is too small a part of their cost, z by outliers is 0. */
    double outlier_excess;
};

profdb_error *profdb_contrast_find(const struct profdb_strata *strata,
                                   const struct profdb_suspect *suspect,
                                   struct profdb_contrast *contrast);

/* The likelihood ratio statistic (G) for `observed` of `all` outliers being in calls that would
 * have `expected` by chance. It is 0 unless they have more. That chance is at most exp(-G / 2),
 * however few the outliers are (Chernoff), which a normal curve would not tell. */
double profdb_outliers_statistic(double observed, double expected, double all);
