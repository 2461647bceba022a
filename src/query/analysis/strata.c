#include "query/analysis/strata.h"

#include <math.h>

/* An outlier costs at least this many times the median. On a logarithmic scale it is also this many
 * times as far above the median as the upper quartile is, which is 2.7 standard deviations. */
static const double outlier_ratio = 3, outlier_quartiles = 4;

/* A cost may be 0 or, with `sum`, negative. Unlike log, asinh has a value there, and for costs
 * above a few units the two differ only by a constant. */
static double logarithm_of(double cost)
{
    return asinh(cost);
}

/* Tukey's approximation of the normal quantile. Its tails are a little short, which errs towards
 * finding nothing. */
static double normal_score(double share)
{
    return 4.91 * (pow(share, 0.14) - pow(1 - share, 0.14));
}

static int compare_costs(const void *left, const void *right, void *calls)
{
    const struct profdb_sampled_call *a =
        (struct profdb_sampled_call *)calls + *(const uint32_t *)left;
    const struct profdb_sampled_call *b =
        (struct profdb_sampled_call *)calls + *(const uint32_t *)right;
    return PROFDB_ORDER(a->total, b->total)
               ?: PROFDB_ORDER(profdb_uniform_hash(~a->id), profdb_uniform_hash(~b->id));
}

profdb_error *profdb_strata_open(struct profdb_strata *strata,
                                 const struct profdb_call_sample *sample)
{
    size_t count = sample->calls.count;
    strata->sample = sample;
    PROFDB_TRY(PROFDB_ALLOCATE(strata->by_cost, count));
    PROFDB_TRY(PROFDB_ALLOCATE(strata->calls, count));
    for (uint32_t i = 0; i < count; i++) {
        strata->by_cost[i] = i;
        strata->calls[i].logarithm = (float)logarithm_of((double)sample->calls.items[i].total);
    }
    qsort_r(strata->by_cost, count, sizeof(uint32_t), compare_costs, sample->calls.items);
    return NULL;
}

void profdb_strata_cleanup(struct profdb_strata *strata)
{
    free(strata->by_cost);
    free(strata->calls);
    free(strata->strata.items);
    profdb_map_cleanup(&strata->numbers);
}

void profdb_strata_reset(struct profdb_strata *strata, const struct profdb_test *only)
{
    for (size_t i = 0; i < strata->sample->calls.count; i++)
        strata->calls[i].stratum = !only || profdb_test_passes(only, i) ? 0 : PROFDB_NONE;
    strata->count = 1;
}

/* A trend is steepest in its tails, so those keep the narrow ranges of their codes. */
static uint32_t range_of(const struct profdb_feature *feature, size_t call, size_t ranges)
{
    if (feature->places[call] == PROFDB_NONE)
        return 0;
    size_t range = 1 + feature->places[call] * ranges / feature->numbers;
    return (uint32_t)(ranges < feature->starts.count ? range : range << 8 | feature->codes[call]);
}

profdb_error *profdb_strata_split(struct profdb_strata *strata,
                                  const struct profdb_suspect *suspect, size_t ranges)
{
    profdb_map_clear(&strata->numbers);
    for (size_t i = 0; i < strata->sample->calls.count; i++) {
        uint32_t *stratum = &strata->calls[i].stratum;
        uint32_t part = (ranges ? range_of(suspect->tests[0].feature, i, ranges) * 2 : 0) +
                        profdb_suspect_has(suspect, i);
        if (*stratum != PROFDB_NONE)
            PROFDB_TRY(
                profdb_map_number(&strata->numbers, profdb_map_pair(*stratum, part), stratum));
    }
    strata->count = strata->numbers.count;
    return NULL;
}

static void score_outliers(struct profdb_strata *strata)
{
    size_t count = strata->sample->calls.count;
    struct profdb_stratum *stratum;
    for (size_t i = 0; i < count; i++) {
        struct profdb_scored_call *call = &strata->calls[i];
        if (!(stratum = profdb_stratum_of(strata, i)))
            continue;
        call->residual = call->logarithm - (float)stratum->median;
        call->is_outlier =
            call->residual > log(outlier_ratio) &&
            call->residual > outlier_quartiles * (stratum->upper_quartile - stratum->median);
        stratum->outliers += call->is_outlier;
    }
    for (size_t i = 0; i < count; i++)
        if ((stratum = profdb_stratum_of(strata, i)))
            strata->calls[i].scores[PROFDB_BY_OUTLIERS] =
                (float)(strata->calls[i].is_outlier - stratum->outliers / stratum->count);
}

profdb_error *profdb_strata_score(struct profdb_strata *strata)
{
    size_t count = strata->sample->calls.count;
    struct profdb_stratum *stratum;
    strata->strata.count = 0;
    PROFDB_TRY(PROFDB_EXTEND(&strata->strata, strata->count));
    for (size_t i = 0; i < count; i++)
        if ((stratum = profdb_stratum_of(strata, i)))
            stratum->count++;
    for (const uint32_t *call = strata->by_cost; call < strata->by_cost + count; call++) {
        if (!(stratum = profdb_stratum_of(strata, *call)))
            continue;
        double score = normal_score((stratum->seen + 0.5) / stratum->count);
        strata->calls[*call].scores[PROFDB_BY_RANK] = (float)score;
        stratum->squares += score * score;
        if (2 * stratum->seen < stratum->count) {
            stratum->median = strata->calls[*call].logarithm;
            stratum->median_cost = (double)strata->sample->calls.items[*call].total;
        }
        if (4 * stratum->seen++ < 3 * stratum->count)
            stratum->upper_quartile = strata->calls[*call].logarithm;
    }
    score_outliers(strata);
    return NULL;
}
