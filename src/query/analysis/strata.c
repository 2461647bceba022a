#include "query/analysis/strata.h"

#include "query/analysis/sampling.h"

#include <math.h>

/* The costliest calls of each side beyond this share count only as much as the last within it. */
static const double unstalled_share = 0.98;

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

/* NULL for a call that is left out. */
static struct profdb_stratum *stratum_of(const struct profdb_strata *strata, size_t call)
{
    uint32_t stratum = strata->calls[call].stratum;
    return stratum == PROFDB_NONE ? NULL : &strata->strata.items[stratum];
}

profdb_error *profdb_strata_score(struct profdb_strata *strata)
{
    size_t count = strata->sample->calls.count;
    struct profdb_stratum *stratum;
    strata->strata.count = 0;
    PROFDB_TRY(PROFDB_EXTEND(&strata->strata, strata->count));
    for (size_t i = 0; i < count; i++)
        if ((stratum = stratum_of(strata, i)))
            stratum->count++;
    for (const uint32_t *call = strata->by_cost; call < strata->by_cost + count; call++) {
        if (!(stratum = stratum_of(strata, *call)))
            continue;
        double score = normal_score((stratum->seen + 0.5) / stratum->count);
        strata->calls[*call].score = (float)score;
        stratum->squares += score * score;
        if (2 * stratum->seen++ < stratum->count)
            stratum->median = (double)strata->sample->calls.items[*call].total;
    }
    for (size_t i = 0; i < count; i++)
        if ((stratum = stratum_of(strata, i)))
            strata->calls[i].residual =
                strata->calls[i].logarithm - (float)logarithm_of(stratum->median);
    return NULL;
}

static void add_up_sides(struct profdb_strata *strata, const struct profdb_suspect *suspect)
{
    size_t count = strata->sample->calls.count;
    struct profdb_stratum *stratum;
    for (size_t i = 0; i < strata->count; i++)
        memset(strata->strata.items[i].sides, 0, sizeof strata->strata.items->sides);
    for (size_t i = 0; i < count; i++)
        if ((stratum = stratum_of(strata, i)))
            stratum->sides[profdb_suspect_has(suspect, i)].count++;
    for (const uint32_t *call = strata->by_cost; call < strata->by_cost + count; call++) {
        if (!(stratum = stratum_of(strata, *call)))
            continue;
        struct profdb_stratum_side *side = &stratum->sides[profdb_suspect_has(suspect, *call)];
        if (side->seen++ < unstalled_share * side->count)
            side->ceiling = (double)strata->sample->calls.items[*call].total;
        side->costs += side->ceiling;
        side->logarithms += strata->calls[*call].logarithm;
        side->scores += strata->calls[*call].score;
    }
}

struct profdb_contrast profdb_strata_contrast(struct profdb_strata *strata,
                                              const struct profdb_suspect *suspect)
{
    struct profdb_contrast contrast = {.z = 0};
    double variance = 0, weights = 0;
    add_up_sides(strata, suspect);
    for (size_t i = 0; i < strata->count; i++) {
        const struct profdb_stratum *stratum = &strata->strata.items[i];
        const struct profdb_stratum_side *rest = &stratum->sides[0], *own = &stratum->sides[1];
        if (own->count == 0 || rest->count == 0)
            continue;
        double weight = own->count * rest->count / stratum->count;
        weights += weight;
        variance += weight * stratum->squares / (stratum->count - 1);
        contrast.z += own->scores;
        contrast.effect += weight * (own->logarithms / own->count - rest->logarithms / rest->count);
        contrast.excess += own->costs - own->count * rest->costs / rest->count;
    }
    if (weights > 0) {
        contrast.z /= sqrt(variance);
        contrast.effect /= weights;
    }
    return contrast;
}
