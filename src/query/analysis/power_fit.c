#include "query/analysis/power_fit.h"

#include <math.h>

enum {
    REWEIGHTINGS = 3,
    FEWEST_FOR_NOISE = 8,     /* costs beyond one in each bin, for their variance to be used */
    FEWEST_BINS_FOR_FIXED = 5 /* the curve then has three coefficients */
};

/* For normal noise, the standard deviation is this many times the median deviation. */
static const double deviations_to_sigma = 1.4826;
/* The square of how many standard errors are not taken for chance. */
static const double significant = 9;
/* No real cost follows a curve more closely than this, however many calls a bin has. */
static const double least_error = 0.02;
/* An exponent with a larger standard error could not tell linear from quadratic. */
static const double most_exponent_error = 0.25;
/* The exponents that are tried beside a fixed part. */
static const double least_exponent = 0.25, most_exponent = 8;
/* Beside a fixed part, the rest must be this share of it in enough bins to show its exponent. */
static const double least_growing_share = 0.25;

struct sample {
    const struct profdb_cost_bin *bins;
    size_t count;
    double variances[PROFDB_FIT_BINS]; /* of each bin's `y` */
};

static double curve_at(struct profdb_power_curve curve, double x)
{
    double growing = curve.intercept + curve.exponent * x;
    return curve.fixed > 0 ? growing + log1p(curve.fixed * exp(-growing)) : growing;
}

static double residual_of(const struct profdb_cost_bin *bin, struct profdb_power_curve curve)
{
    return bin->y - curve_at(curve, bin->x);
}

/* Near the curve this is chi-squared. */
static double loss_of(const struct sample *sample, struct profdb_power_curve curve)
{
    double loss = 0;
    for (size_t i = 0; i < sample->count; i++) {
        double residual = residual_of(&sample->bins[i], curve);
        loss += significant * log1p(residual * residual / sample->variances[i] / significant);
    }
    return loss;
}

/* The weight with which least squares approaches the least of that loss. */
static double weight_of(const struct sample *sample, size_t bin, double residual)
{
    return 1 / (sample->variances[bin] + residual * residual / significant);
}

/* How many times more the bins vary about a curve than their calls account for. */
static double dispersion_of(const struct sample *sample, struct profdb_power_curve curve)
{
    size_t coefficients = curve.fixed > 0 ? 3 : 2;
    return fmax(loss_of(sample, curve) / (double)(sample->count - coefficients), 1);
}

/* ---- Weighted least squares ---- */

struct regression {
    double weight, mean_x, mean_y;
    double xx, xy; /* sums of products about the means */
};

static void add_point(struct regression *sums, double x, double y, double weight)
{
    double from_mean = x - sums->mean_x;
    sums->weight += weight;
    sums->mean_x += from_mean * weight / sums->weight;
    sums->mean_y += (y - sums->mean_y) * weight / sums->weight;
    sums->xx += weight * from_mean * (x - sums->mean_x);
    sums->xy += weight * from_mean * (y - sums->mean_y);
}

/* ---- A power alone ---- */

/* Theil and Sen's line, which needs no first guess. `scratch` has room for each pair of bins. */
static struct profdb_power_curve median_line(const struct sample *sample,
                                             struct profdb_reals *scratch)
{
    const struct profdb_cost_bin *bins = sample->bins, *end = bins + sample->count;
    for (const struct profdb_cost_bin *b = bins; b < end; b++)
        for (const struct profdb_cost_bin *a = bins; a < b; a++)
            scratch->items[scratch->count++] = (b->y - a->y) / (b->x - a->x);
    double slope = profdb_take_median(scratch);
    for (const struct profdb_cost_bin *bin = bins; bin < end; bin++)
        scratch->items[scratch->count++] = bin->y - slope * bin->x;
    return (struct profdb_power_curve){0, profdb_take_median(scratch), slope};
}

/* Where most bins have one call, the noise can be seen only as their distance from the line. */
static void find_variances(struct sample *sample, struct profdb_power_curve line,
                           struct profdb_reals *scratch)
{
    const struct profdb_cost_bin *bins = sample->bins;
    double squares = 0, freedom = 0;
    for (size_t i = 0; i < sample->count; i++) {
        squares += bins[i].variance * bins[i].nonzero;
        freedom += bins[i].nonzero - 1;
        scratch->items[scratch->count++] = fabs(residual_of(&bins[i], line));
    }
    double about_line = pow(deviations_to_sigma * profdb_take_median(scratch), 2);
    double noise = freedom >= FEWEST_FOR_NOISE ? squares / freedom : about_line;
    for (size_t i = 0; i < sample->count; i++)
        sample->variances[i] = (noise + 1 - bins[i].nonzero / bins[i].calls) / bins[i].nonzero +
                               least_error * least_error;
}

static struct profdb_power_curve fit_line(const struct sample *sample,
                                          struct profdb_power_curve line)
{
    for (int round = 0; round < REWEIGHTINGS; round++) {
        struct regression sums = {.weight = 0};
        for (size_t i = 0; i < sample->count; i++)
            add_point(&sums, sample->bins[i].x, sample->bins[i].y,
                      weight_of(sample, i, residual_of(&sample->bins[i], line)));
        line.exponent = sums.xy / sums.xx;
        line.intercept = sums.mean_y - line.exponent * sums.mean_x;
    }
    return line;
}

/* ---- A power and a fixed part ---- */

struct candidate {
    struct profdb_power_curve curve;
    double loss; /* infinite unless both parts are positive */
};

/* For a given exponent the cost is linear in the other two coefficients. A relative error is about
 * that of the logarithm, so each weight is divided by the square of the cost. */
static struct candidate fit_with_exponent(const struct sample *sample, double exponent)
{
    double last_x = sample->bins[sample->count - 1].x, fixed = 0, factor = 0;
    double powers[PROFDB_FIT_BINS], costs[PROFDB_FIT_BINS];
    for (size_t i = 0; i < sample->count; i++) {
        powers[i] = exp(exponent * (sample->bins[i].x - last_x));
        costs[i] = exp(sample->bins[i].y);
    }
    for (int round = 0; round < REWEIGHTINGS; round++) {
        struct regression sums = {.weight = 0};
        for (size_t i = 0; i < sample->count; i++) {
            double fitted = round ? fixed + factor * powers[i] : costs[i];
            add_point(&sums, powers[i], costs[i],
                      weight_of(sample, i, costs[i] / fitted - 1) / (fitted * fitted));
        }
        factor = sums.xy / sums.xx;
        fixed = sums.mean_y - factor * sums.mean_x;
        if (!(factor > 0 && fixed > 0))
            return (struct candidate){.loss = INFINITY};
    }
    struct profdb_power_curve curve = {fixed, log(factor) - exponent * last_x, exponent};
    return (struct candidate){curve, loss_of(sample, curve)};
}

static void try_exponent(const struct sample *sample, double exponent, struct candidate *best)
{
    struct candidate tried = fit_with_exponent(sample, exponent);
    if (tried.loss < best->loss)
        *best = tried;
}

/* Tries exponents in equal ratios, and then in ever smaller ratios around the best. */
static struct candidate fit_with_fixed_part(const struct sample *sample)
{
    const int steps = 16, halvings = 6;
    struct candidate best = {.loss = INFINITY};
    double ratio = pow(most_exponent / least_exponent, 1.0 / steps);
    for (int step = 0; step <= steps; step++)
        try_exponent(sample, least_exponent * pow(ratio, step), &best);
    for (int halving = 0; halving < halvings && isfinite(best.loss); halving++) {
        double middle = best.curve.exponent;
        ratio = sqrt(ratio);
        try_exponent(sample, middle / ratio, &best);
        try_exponent(sample, middle * ratio, &best);
    }
    return best;
}

static struct profdb_power_curve choose_curve(const struct sample *sample,
                                              struct profdb_power_curve line)
{
    double line_loss = loss_of(sample, line);
    if (sample->count < FEWEST_BINS_FOR_FIXED || line_loss < significant)
        return line;
    struct candidate best = fit_with_fixed_part(sample);
    double x = sample->bins[sample->count - PROFDB_FEWEST_FIT_BINS].x;
    bool is_better = isfinite(best.loss) &&
                     line_loss - best.loss >= significant * dispersion_of(sample, best.curve) &&
                     curve_at(best.curve, x) >= log(best.curve.fixed * (1 + least_growing_share));
    return is_better ? best.curve : line;
}

/* ---- Judging the curve ---- */

static void judge(const struct sample *sample, struct profdb_power_fit *fit)
{
    struct regression by_x = {.weight = 0}, by_curve = by_x, by_call = by_x;
    double unexplained = 0, dispersion = dispersion_of(sample, fit->curve);
    for (size_t i = 0; i < sample->count; i++) {
        const struct profdb_cost_bin *bin = &sample->bins[i];
        double fitted = curve_at(fit->curve, bin->x), residual = bin->y - fitted;
        double weight = weight_of(sample, i, residual);
        add_point(&by_x, bin->x, bin->y, weight);
        add_point(&by_curve, fitted, bin->y, weight);
        add_point(&by_call, fitted, bin->y, bin->calls);
        /* The variance of a logarithm is about log(1 + variance / mean²). */
        double within = log((1 + bin->variance) * bin->calls / bin->nonzero);
        unexplained += bin->calls * (within + fmin(residual * residual, 1));
    }
    fit->found = dispersion / by_x.xx <= most_exponent_error * most_exponent_error;
    fit->is_significant = by_curve.xx >= significant * dispersion;
    /* Costs that are all equal have no variance for the parameter to account for. */
    double all = fmax(by_call.xx + unexplained, by_call.weight * 1e-9);
    fit->quality = by_call.xx / all;
    fit->mean = by_x.mean_y;
}

profdb_error *profdb_power_fit(const struct profdb_reals *calls, struct profdb_points *costs,
                               struct profdb_power_fit *fit)
{
    PROFDB_AUTO(array) struct profdb_reals scratch = {0};
    *fit = (struct profdb_power_fit){.found = false};
    PROFDB_TRY(profdb_cost_bins_make(calls, costs, &fit->bins));
    struct sample sample = {fit->bins.items, .count = fit->bins.count};
    if (sample.count < PROFDB_FEWEST_FIT_BINS)
        return NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(scratch.items, sample.count * sample.count));
    struct profdb_power_curve line = median_line(&sample, &scratch);
    find_variances(&sample, line, &scratch);
    fit->curve = choose_curve(&sample, fit_line(&sample, line));
    judge(&sample, fit);
    return NULL;
}

double profdb_power_fit_at(const struct profdb_power_fit *fit, double x)
{
    if (fit->bins.stops_early && x > fit->bins.last_x)
        return -INFINITY;
    return fit->is_significant ? curve_at(fit->curve, x) : fit->mean;
}
