#include "query/analysis/contrast.h"

#include "query/analysis/design_effects.h"

#include <math.h>

/* The costliest calls of each side beyond this share count only as much as the last within it. */
static const double unstalled_share = 0.98;

/* The calls of a stratum that the suspect has, or the rest. */
struct side {
    double count, seen;
    double ceiling; /* the greatest cost so far that is not taken for a stall */
    double costs, logarithms, scores;
    double outliers, outlier_costs; /* the latter beyond the median */
    double usual_costs;             /* of the calls that are no outliers */
};

struct sides {
    struct side of[2]; /* the rest, and the suspect's */
};

double profdb_outliers_statistic(double observed, double expected, double all)
{
    if (observed <= expected || expected <= 0 || expected >= all)
        return 0;
    double rest = all - observed;
    return 2 * (observed * log(observed / expected) +
                (rest > 0 ? rest * log(rest / (all - expected)) : 0));
}

static void add_up_sides(const struct profdb_strata *strata, const struct profdb_suspect *suspect,
                         struct sides *sides)
{
    const struct profdb_call_sample *sample = strata->sample;
    size_t count = sample->calls.count;
    for (size_t i = 0; i < count; i++)
        if (profdb_stratum_of(strata, i))
            sides[strata->calls[i].stratum].of[profdb_suspect_has(suspect, i)].count++;
    for (const uint32_t *index = strata->by_cost; index < strata->by_cost + count; index++) {
        const struct profdb_stratum *stratum = profdb_stratum_of(strata, *index);
        if (!stratum)
            continue;
        const struct profdb_scored_call *call = &strata->calls[*index];
        struct side *side = &sides[call->stratum].of[profdb_suspect_has(suspect, *index)];
        double cost = (double)sample->calls.items[*index].total;
        if (side->seen++ < unstalled_share * side->count)
            side->ceiling = cost;
        side->costs += side->ceiling;
        side->logarithms += call->logarithm;
        side->scores += call->scores[PROFDB_BY_RANK];
        if (!call->is_outlier) {
            side->usual_costs += cost;
            continue;
        }
        /* A call that was forced into the sample stands for no others. */
        double weight =
            sample->calls.items[*index].is_forced ? (double)count / (double)sample->selected : 1;
        side->outliers++;
        side->outlier_costs += weight * (cost - stratum->median_cost);
    }
}

static double outlier_excess_of(const struct side *own, const struct side *rest)
{
    double excess = 0, expected = own->count * rest->outliers / rest->count;
    if (own->outliers > 0)
        excess = own->outlier_costs * (1 - expected / own->outliers);
    if (rest->count > rest->outliers)
        excess += fmin(own->usual_costs - (own->count - own->outliers) * rest->usual_costs /
                                              (rest->count - rest->outliers),
                       0);
    return excess;
}

/* Lowers z for calls that share callers. The suspect has some calls, and lacks some. */
static profdb_error *allow_for_clusters(const struct profdb_strata *strata,
                                        const struct profdb_suspect *suspect,
                                        enum profdb_score_kind kind, double *z)
{
    PROFDB_AUTO(memory) float *first = NULL, *second = NULL;
    PROFDB_TRY(profdb_design_effects_find(strata, kind, suspect->tests[0].feature, &first));
    PROFDB_TRY(profdb_design_effects_find(strata, kind, suspect->tests[1].feature, &second));
    if (!first && !second)
        return NULL;
    double calls[2] = {0, 0}, effects[2] = {0, 0};
    for (size_t i = 0; i < strata->sample->calls.count; i++) {
        if (!profdb_stratum_of(strata, i))
            continue;
        bool has = profdb_suspect_has(suspect, i);
        calls[has]++;
        effects[has] +=
            fmaxf(profdb_design_effect_of(first, i), profdb_design_effect_of(second, i));
    }
    *z /= sqrt(profdb_design_effect_between(calls[1], effects[1], calls[0], effects[0]));
    return NULL;
}

profdb_error *profdb_contrast_find(const struct profdb_strata *strata,
                                   const struct profdb_suspect *suspect,
                                   struct profdb_contrast *contrast)
{
    PROFDB_AUTO(memory) struct sides *sides = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(sides, strata->count));
    add_up_sides(strata, suspect, sides);
    *contrast = (struct profdb_contrast){.effect = 0};
    double scores = 0, variance = 0, weights = 0, calls = 0;
    double observed = 0, expected = 0, outliers = 0, usual_cost = 0;
    for (size_t i = 0; i < strata->count; i++) {
        const struct profdb_stratum *stratum = &strata->strata.items[i];
        const struct side *rest = &sides[i].of[0], *own = &sides[i].of[1];
        if (own->count == 0 || rest->count == 0)
            continue;
        double weight = own->count * rest->count / stratum->count;
        weights += weight;
        variance += weight * stratum->squares / (stratum->count - 1);
        scores += own->scores;
        contrast->effect +=
            weight * (own->logarithms / own->count - rest->logarithms / rest->count);
        contrast->excess += own->costs - own->count * rest->costs / rest->count;
        calls += own->count;
        observed += own->outliers;
        expected += own->count * stratum->outliers / stratum->count;
        outliers += stratum->outliers;
        contrast->outlier_excess += outlier_excess_of(own, rest);
        usual_cost += own->count * fabs(rest->costs) / rest->count;
    }
    if (weights == 0)
        return NULL;
    contrast->effect /= weights;
    contrast->outlier_share = observed / calls;
    contrast->z[PROFDB_BY_RANK] = scores / sqrt(variance);
    if (contrast->outlier_excess >= PROFDB_LEAST_EFFECT * usual_cost)
        contrast->z[PROFDB_BY_OUTLIERS] =
            sqrt(fmax(profdb_outliers_statistic(observed, expected, outliers), 0));
    PROFDB_TRY(allow_for_clusters(strata, suspect, PROFDB_BY_RANK, &contrast->z[PROFDB_BY_RANK]));
    return allow_for_clusters(strata, suspect, PROFDB_BY_OUTLIERS,
                              &contrast->z[PROFDB_BY_OUTLIERS]);
}
