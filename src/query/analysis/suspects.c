#include "query/analysis/suspects.h"

#include "query/analysis/contrast.h"
#include "query/analysis/design_effects.h"

#include <math.h>

/* The chance that noise alone gives a single test, and again a pair, for each kind of score. */
static const double false_alarms = 0.002;
/* A second bound must raise the statistic by this much, which is four standard errors. */
static const double least_gain_of_bound = 16;

enum {
    MOST_CELLS = 1 << 17 /* in the table of a pair of features */
};

struct sums {
    double calls, scores;
    double residuals; /* or, by outliers, how many are outliers */
    double design_effects;
};

/* Codes from `low` up to `high`. */
struct code_range {
    uint32_t low, high;
};

struct code_ranges {
    struct code_range *items;
    size_t count;
    size_t capacity;
};

struct leader {
    struct profdb_suspect suspect;
    double z_squared;
    double tried;
};

struct search {
    const struct profdb_strata *strata;
    enum profdb_score_kind kind;
    size_t calls;
    struct sums *of_call;
    PROFDB_ARRAY(float *) design_effects; /* for each feature */
    struct sums all;                      /* of the features that are being tried */
    double variance;                      /* of one score */
    /* The cell at a pair of codes has the sums over all the lower codes of both features. */
    PROFDB_ARRAY(struct sums) table;
    size_t width;
    struct code_ranges ranges[2];
    struct leader single, pair; /* a range with two bounds counts as a pair */
};

static void profdb_search_cleanup(struct search *search)
{
    for (size_t i = 0; i < search->design_effects.count; i++)
        free(search->design_effects.items[i]);
    free(search->design_effects.items);
    free(search->of_call);
    free(search->table.items);
    free(search->ranges[0].items);
    free(search->ranges[1].items);
}

static struct sums combine(struct sums a, double sign, struct sums b)
{
    return (struct sums){a.calls + sign * b.calls, a.scores + sign * b.scores,
                         a.residuals + sign * b.residuals,
                         a.design_effects + sign * b.design_effects};
}

/* NULL if all are 1. */
static const float *design_effects_of(const struct search *search,
                                      const struct profdb_feature *feature)
{
    return feature ? search->design_effects.items[feature - search->strata->sample->features.items]
                   : NULL;
}

/* The design effects are those of the two features that are being tried. */
static struct sums sums_of_call(const struct search *search, size_t call, const float *first,
                                const float *second)
{
    struct sums sums = search->of_call[call];
    if (first || second)
        sums.design_effects =
            MAX(profdb_design_effect_of(first, call), profdb_design_effect_of(second, call));
    return sums;
}

/* ---- Tables. A feature may be NULL, and then every call has code 0. ---- */

static uint32_t code_count(const struct profdb_feature *feature)
{
    return feature ? (uint32_t)feature->starts.count + 1 : 1;
}

static profdb_error *list_ranges(const struct profdb_feature *feature, struct code_ranges *ranges)
{
    uint32_t codes = code_count(feature);
    ranges->count = 0;
    PROFDB_TRY(PROFDB_RESERVE(ranges, 2 * (size_t)codes));
    for (uint32_t code = feature ? 1 + feature->ordered : 0; code < codes; code++) {
        bool ordered = feature && feature->ordered;
        ranges->items[ranges->count++] = (struct code_range){code, ordered ? codes : code + 1};
        if (ordered)
            ranges->items[ranges->count++] = (struct code_range){1, code};
    }
    return NULL;
}

static profdb_error *fill_table(struct search *search, const struct profdb_feature *first,
                                const struct profdb_feature *second)
{
    size_t width = search->width = code_count(second) + 1, cells = (code_count(first) + 1) * width;
    search->table.count = 0;
    PROFDB_TRY(PROFDB_EXTEND(&search->table, cells));
    struct sums *table = search->table.items;
    const float *effects[] = {design_effects_of(search, first), design_effects_of(search, second)};
    for (size_t i = 0; i < search->calls; i++) {
        struct sums *cell =
            &table[(first->codes[i] + 1U) * width + 1 + (second ? second->codes[i] : 0U)];
        *cell = combine(*cell, 1, sums_of_call(search, i, effects[0], effects[1]));
    }
    for (size_t row = width; row < cells; row += width) {
        struct sums before = {.calls = 0};
        for (size_t at = row; at < row + width; at++) {
            before = combine(before, 1, table[at]);
            table[at] = combine(before, 1, table[at - width]);
        }
    }
    search->all = table[cells - 1];
    return NULL;
}

static struct sums sums_in(const struct search *search, struct code_range a, struct code_range b)
{
    const struct sums *low = &search->table.items[a.low * search->width],
                      *high = &search->table.items[a.high * search->width];
    return combine(combine(high[b.high], -1, high[b.low]), -1,
                   combine(low[b.high], -1, low[b.low]));
}

static struct profdb_test test_of(const struct profdb_feature *feature, struct code_range range)
{
    if (!feature)
        return (struct profdb_test){.feature = NULL};
    uint32_t low = feature->starts.items[range.low - 1], high = low + 1;
    if (feature->ordered)
        high = range.high < code_count(feature) ? feature->starts.items[range.high - 1]
                                                : (uint32_t)feature->numbers;
    return (struct profdb_test){feature, low, high, false};
}

/* ---- Judging ---- */

/* By rank, it takes the calls as drawn from one stratum. From several they vary less, so z is not
 * too high. Gives 0 unless their scores are high. */
static double z_squared(const struct search *search, struct sums own)
{
    struct sums all = search->all, rest = combine(all, -1, own);
    if (own.scores <= 0 || own.calls <= 0 || rest.calls <= 0)
        return 0;
    double squared =
        search->kind == PROFDB_BY_RANK
            ? own.scores * own.scores * all.calls / (search->variance * own.calls * rest.calls)
            : profdb_outliers_statistic(own.residuals, own.residuals - own.scores, all.residuals);
    return squared / profdb_design_effect_between(own.calls, own.design_effects, rest.calls,
                                                  rest.design_effects);
}

static bool is_large_enough(const struct search *search, struct sums own, struct sums rest)
{
    return search->kind == PROFDB_BY_RANK
               ? own.residuals / own.calls - rest.residuals / rest.calls >= PROFDB_LEAST_EFFECT
               : own.residuals >= PROFDB_FEWEST_CALLS;
}

/* Says whether these calls take the lead. Only a clear gain does, so the earlier of two tests that
 * select the same calls stays, however their sums were rounded. */
static bool offer(const struct search *search, struct leader *leader, struct sums own)
{
    struct sums rest = combine(search->all, -1, own);
    if (own.calls < PROFDB_FEWEST_CALLS || rest.calls < PROFDB_FEWEST_CALLS)
        return false;
    leader->tried++;
    double squared = is_large_enough(search, own, rest) ? z_squared(search, own) : 0;
    if (squared <= leader->z_squared * (1 + 1e-6))
        return false;
    leader->z_squared = squared;
    return true;
}

/* With `negated`, it tries the calls that lack each value. */
static profdb_error *try_features(struct search *search, const struct profdb_feature *first,
                                  const struct profdb_feature *second, bool negated)
{
    struct leader *leader = second ? &search->pair : &search->single;
    struct code_ranges *ranges = search->ranges;
    PROFDB_TRY(fill_table(search, first, second));
    PROFDB_TRY(list_ranges(first, &ranges[0]));
    PROFDB_TRY(list_ranges(second, &ranges[1]));
    for (struct code_range *a = ranges[0].items; a < ranges[0].items + ranges[0].count; a++) {
        for (struct code_range *b = ranges[1].items; b < ranges[1].items + ranges[1].count; b++) {
            struct sums own = sums_in(search, *a, *b);
            if (offer(search, leader, negated ? combine(search->all, -1, own) : own)) {
                leader->suspect =
                    (struct profdb_suspect){{test_of(first, *a), test_of(second, *b)}};
                leader->suspect.tests[0].negated = negated;
            }
        }
    }
    return NULL;
}

static profdb_error *try_bands(struct search *search, const struct profdb_feature *feature)
{
    PROFDB_TRY(fill_table(search, feature, NULL));
    for (uint32_t high = 3; high < code_count(feature); high++)
        for (struct code_range band = {2, high}; band.low < high; band.low++)
            if (offer(search, &search->pair, sums_in(search, band, (struct code_range){0, 1})))
                search->pair.suspect = (struct profdb_suspect){.tests = {test_of(feature, band)}};
    return NULL;
}

static profdb_error *try_all(struct search *search, const bool *graded, struct profdb_task *task)
{
    const struct profdb_call_sample *sample = search->strata->sample;
    const struct profdb_feature *features = sample->features.items;
    size_t count = sample->features.count;
    for (size_t i = 0; i < 2 * count; i++)
        if (i < count || !(features[i % count].ordered || graded[i % count]))
            PROFDB_TRY(try_features(search, &features[i % count], NULL, i >= count));
    for (size_t i = 0; i < count; i++) {
        const struct profdb_feature *a = &features[i];
        PROFDB_TRY(profdb_task_report(task));
        if (a->ordered)
            PROFDB_TRY(try_bands(search, a));
        for (const struct profdb_feature *b = a + 1; b < features + count; b++)
            if (a->key != b->key &&
                (size_t)code_count(a) * code_count(b) <= MIN(MOST_CELLS, 1024 + 4 * search->calls))
                PROFDB_TRY(try_features(search, a, b, false));
    }
    return NULL;
}

/* The logarithm of how much less likely than a false alarm the leader is by chance. */
static double surprise(const struct search *search, const struct leader *leader)
{
    if (leader->z_squared == 0)
        return -INFINITY;
    /* The normal tail is less than the density over z, which does not underflow as erfc would. */
    double of_normal = search->kind == PROFDB_BY_RANK ? log(2 * M_PI * leader->z_squared) / 2 : 0;
    return leader->z_squared / 2 + of_normal - log(leader->tried / false_alarms);
}

/* ---- Moving bounds from quantiles to the places that tell the calls apart best ---- */

/* The table has, at each place, the sums over the calls at lower ones. */
static double z_squared_of_range(const struct search *search, const struct profdb_test *test)
{
    struct sums own = combine(search->table.items[test->high], -1, search->table.items[test->low]);
    return own.calls >= PROFDB_FEWEST_CALLS ? z_squared(search, own) : 0;
}

/* A bound is dropped if the test has another, and does about as well without this one. */
static void move_bound(const struct search *search, struct profdb_test *test, bool is_lower)
{
    const struct sums *below = search->table.items;
    uint32_t numbers = (uint32_t)test->feature->numbers, unbounded = is_lower ? 0 : numbers;
    struct profdb_test tried = *test;
    uint32_t *bound = is_lower ? &tried.low : &tried.high;
    bool has_other = is_lower ? test->high < numbers : test->low > 0;
    double best = 0;
    if (has_other) {
        *bound = unbounded;
        best = z_squared_of_range(search, &tried) + least_gain_of_bound;
        *test = tried;
    }
    for (*bound = 1; *bound < numbers; ++*bound) {
        double squared =
            below[*bound + 1].calls > below[*bound].calls ? z_squared_of_range(search, &tried) : 0;
        if (squared > best) {
            best = squared;
            *test = tried;
        }
    }
}

static profdb_error *refine(struct search *search, struct profdb_test *test,
                            const struct profdb_test *other)
{
    const struct profdb_feature *feature = test->feature;
    if (!feature || !feature->ordered)
        return NULL;
    search->table.count = 0;
    PROFDB_TRY(PROFDB_EXTEND(&search->table, feature->numbers + 1));
    struct sums *below = search->table.items;
    const float *effects[] = {design_effects_of(search, feature),
                              design_effects_of(search, other->feature)};
    search->all = (struct sums){.calls = 0};
    for (size_t i = 0; i < search->calls; i++) {
        struct sums call = sums_of_call(search, i, effects[0], effects[1]);
        search->all = combine(search->all, 1, call);
        if (feature->places[i] != PROFDB_NONE && profdb_test_passes(other, i))
            below[feature->places[i] + 1] = combine(below[feature->places[i] + 1], 1, call);
    }
    for (size_t place = 1; place <= feature->numbers; place++)
        below[place] = combine(below[place], 1, below[place - 1]);
    /* The best place for each bound depends on the other, so the first is moved again. */
    bool is_lower = test->low > 0;
    for (int turn = 0; turn < 3; turn++, is_lower = !is_lower)
        move_bound(search, test, is_lower);
    return NULL;
}

/* ---- Searching ---- */

static profdb_error *prepare(struct search *search)
{
    const struct profdb_strata *strata = search->strata;
    const struct profdb_call_sample *sample = strata->sample;
    PROFDB_TRY(PROFDB_ALLOCATE(search->of_call, search->calls));
    for (size_t i = 0; i < search->calls; i++) {
        const struct profdb_scored_call *call = &strata->calls[i];
        double score = call->scores[search->kind];
        double residual = search->kind == PROFDB_BY_RANK ? call->residual : (float)call->is_outlier;
        search->of_call[i] = (struct sums){1, score, residual, 1};
        search->all = combine(search->all, 1, search->of_call[i]);
        search->variance += score * score / (double)MAX(search->calls - strata->count, 1);
    }
    PROFDB_TRY(PROFDB_EXTEND(&search->design_effects, sample->features.count));
    for (size_t i = 0; i < sample->features.count; i++)
        PROFDB_TRY(profdb_design_effects_find(strata, search->kind, &sample->features.items[i],
                                              &search->design_effects.items[i]));
    return NULL;
}

static profdb_error *find_by(const struct profdb_strata *strata, enum profdb_score_kind kind,
                             const bool *graded, struct profdb_task *task,
                             struct profdb_best_suspect *best)
{
    PROFDB_AUTO(search) struct search search = {strata, kind, .calls = strata->sample->calls.count};
    PROFDB_TRY(prepare(&search));
    if (kind == PROFDB_BY_OUTLIERS && search.all.residuals < PROFDB_FEWEST_CALLS)
        return NULL;
    PROFDB_TRY(try_all(&search, graded, task));
    /* A test that holds just the slower half of n calls has a z² of 0.64 n. This allows for one
     * that holds fewer, and has 0.4 n. */
    best->fewest_calls = 2 * log(fmax(search.single.tried, 1) / false_alarms) / 0.4;
    const struct leader *leader =
        surprise(&search, &search.pair) > surprise(&search, &search.single) ? &search.pair
                                                                            : &search.single;
    if (surprise(&search, leader) <= 0)
        return NULL;
    best->suspect = leader->suspect;
    struct profdb_test *tests = best->suspect.tests;
    PROFDB_TRY(refine(&search, &tests[0], &tests[1]));
    return refine(&search, &tests[1], &tests[0]);
}

profdb_error *profdb_suspect_find(const struct profdb_strata *strata, const bool *graded,
                                  struct profdb_task *task, struct profdb_best_suspect *best)
{
    *best = (struct profdb_best_suspect){.fewest_calls = 0};
    PROFDB_TRY(find_by(strata, PROFDB_BY_RANK, graded, task, best));
    return best->suspect.tests[0].feature ? NULL
                                          : find_by(strata, PROFDB_BY_OUTLIERS, graded, task, best);
}
