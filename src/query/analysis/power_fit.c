#include "query/analysis/power_fit.h"

#include "query/analysis/sampling.h"

#include <math.h>

/* For normal noise, the standard deviation is this many times the median deviation. */
static const double deviations_to_sigma = 1.4826;
static const double stall_sigmas = 3, trend_sigmas = 3;

static int compare_points(const void *a, const void *b)
{
    return PROFDB_ORDER(((const struct profdb_point *)a)->x, ((const struct profdb_point *)b)->x);
}

/* `scratch` has room for a number for each point and for each pair of bins, here and below. */
static void find_medians(const struct profdb_points *points, struct profdb_reals *scratch,
                         struct profdb_power_fit *fit)
{
    const struct profdb_point *all = points->items;
    for (size_t first = 0, end = 0; first < points->count && fit->bins < PROFDB_FIT_BINS;
         first = end) {
        for (; end < points->count && all[end].bin == all[first].bin; end++)
            scratch->items[scratch->count++] = all[end].y;
        float x = (all[(first + end - 1) / 2].x + all[(first + end) / 2].x) / 2;
        fit->medians[fit->bins++] =
            (struct profdb_point){x, (float)profdb_take_median(scratch), all[first].bin};
    }
}

static double median_slope(const struct profdb_power_fit *fit, struct profdb_reals *scratch)
{
    for (const struct profdb_point *b = fit->medians; b < fit->medians + fit->bins; b++)
        for (const struct profdb_point *a = fit->medians; a < b; a++)
            if (a->x < b->x)
                scratch->items[scratch->count++] = (b->y - a->y) / (b->x - a->x);
    return profdb_take_median(scratch);
}

static double median_intercept(const struct profdb_point *points, size_t count, double slope,
                               struct profdb_reals *scratch)
{
    for (size_t i = 0; i < count; i++)
        scratch->items[scratch->count++] = points[i].y - slope * points[i].x;
    return profdb_take_median(scratch);
}

static double find_quality(const struct profdb_points *points, double slope,
                           struct profdb_reals *scratch)
{
    const struct profdb_point *all = points->items;
    double intercept = median_intercept(all, points->count, slope, scratch);
    double mean = 0, explained = 0, unexplained = 0;
    for (size_t i = 0; i < points->count; i++) {
        scratch->items[scratch->count++] = fabs(all[i].y - intercept - slope * all[i].x);
        mean += all[i].x / (double)points->count;
    }
    double most = stall_sigmas * deviations_to_sigma * profdb_take_median(scratch);
    for (size_t i = 0; i < points->count; i++) {
        explained += pow(slope * (all[i].x - mean), 2);
        unexplained += pow(fmin(fabs(all[i].y - intercept - slope * all[i].x), most), 2);
    }
    return unexplained > 0 ? explained / (explained + unexplained) : 1;
}

profdb_error *profdb_power_fit(struct profdb_points *points, struct profdb_power_fit *fit)
{
    PROFDB_AUTO(array) struct profdb_reals scratch = {0};
    PROFDB_TRY(PROFDB_RESERVE(&scratch, points->count + (size_t)PROFDB_FIT_BINS * PROFDB_FIT_BINS));
    PROFDB_SORT(points, compare_points);
    *fit = (struct profdb_power_fit){.found = false};
    find_medians(points, &scratch, fit);
    /* The logarithms are floats, so a range of exactly the narrowest may come out a little less. */
    fit->found = fit->bins >= PROFDB_FEWEST_FIT_BINS &&
                 PROFDB_LAST(points).x - points->items[0].x >= log(PROFDB_NARROWEST_FIT) * 0.999;
    if (!fit->found)
        return NULL;
    fit->exponent = median_slope(fit, &scratch);
    fit->quality = find_quality(points, fit->exponent, &scratch);
    /* This is Student's t of a correlation, squared. */
    fit->is_trend =
        fit->quality * (double)(points->count - 2) >= pow(trend_sigmas, 2) * (1 - fit->quality);
    size_t lower = fit->bins > PROFDB_FEWEST_FIT_BINS * 2 ? fit->bins / 2 : 0;
    fit->intercept = median_intercept(fit->medians + lower, fit->bins - lower,
                                      fit->is_trend ? fit->exponent : 0, &scratch);
    return NULL;
}

double profdb_power_fit_between(const struct profdb_power_fit *fit, double x)
{
    const struct profdb_point *above = fit->medians;
    while (above + 1 < fit->medians + fit->bins && above->x < x)
        above++;
    if (above == fit->medians || above->x <= x)
        return above->y;
    const struct profdb_point *below = above - 1;
    return below->y + (above->y - below->y) * (x - below->x) / (above->x - below->x);
}
