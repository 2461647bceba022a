#include "query/analysis/suspects.h"

#include <math.h>

/* The chance that noise alone gives a single test, and again that it gives a pair. */
static const double false_alarms = 0.002;

enum {
    MOST_CELLS = 1 << 17 /* in the table of a pair of features */
};

struct sums {
    double calls, scores, residuals;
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
    size_t calls;
    struct sums all;
    double variance; /* of one score */
    /* The cell at a pair of codes has the sums over all the lower codes of both features. */
    PROFDB_ARRAY(struct sums) table;
    size_t width;
    struct code_ranges ranges[2];
    struct leader single, pair;
};

static void profdb_search_cleanup(struct search *search)
{
    free(search->table.items);
    free(search->ranges[0].items);
    free(search->ranges[1].items);
}

static struct sums combine(struct sums a, double sign, struct sums b)
{
    return (struct sums){a.calls + sign * b.calls, a.scores + sign * b.scores,
                         a.residuals + sign * b.residuals};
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
    const struct profdb_scored_call *calls = search->strata->calls;
    for (size_t i = 0; i < search->calls; i++) {
        struct sums *cell =
            &table[(first->codes[i] + 1U) * width + 1 + (second ? second->codes[i] : 0U)];
        *cell = combine(*cell, 1, (struct sums){1, calls[i].score, calls[i].residual});
    }
    for (size_t row = width; row < cells; row += width) {
        struct sums before = {0, 0, 0};
        for (size_t at = row; at < row + width; at++) {
            before = combine(before, 1, table[at]);
            table[at] = combine(before, 1, table[at - width]);
        }
    }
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

/* It takes the calls as drawn from one stratum. From several they vary less, so z is not too high.
 * Gives 0 unless their scores are high. */
static double z_squared(const struct search *search, double calls, double scores)
{
    double rest = search->all.calls - calls;
    return scores > 0 && rest > 0 && calls > 0
               ? scores * scores * search->all.calls / (search->variance * calls * rest)
               : 0;
}

/* Says whether these calls take the lead. Only a clear gain does, so the earlier of two tests that
 * select the same calls stays, however their sums were rounded. */
static bool offer(const struct search *search, struct leader *leader, struct sums own)
{
    struct sums rest = combine(search->all, -1, own);
    if (own.calls < PROFDB_FEWEST_CALLS || rest.calls < PROFDB_FEWEST_CALLS)
        return false;
    leader->tried++;
    double squared = z_squared(search, own.calls, own.scores);
    if (squared <= leader->z_squared * (1 + 1e-6) ||
        own.residuals / own.calls - rest.residuals / rest.calls < PROFDB_LEAST_EFFECT)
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

static profdb_error *try_all(struct search *search, const bool *graded, struct profdb_task *task)
{
    const struct profdb_call_sample *sample = search->strata->sample;
    const struct profdb_feature *features = sample->features.items;
    size_t count = sample->features.count;
    for (size_t i = 0; i < 2 * count; i++)
        if (i < count || !(features[i % count].ordered || graded[i % count]))
            PROFDB_TRY(try_features(search, &features[i % count], NULL, i >= count));
    for (const struct profdb_feature *a = features; a < features + count; a++) {
        PROFDB_TRY(profdb_task_report(task));
        for (const struct profdb_feature *b = a + 1; b < features + count; b++)
            if (a->key != b->key &&
                (size_t)code_count(a) * code_count(b) <= MIN(MOST_CELLS, 1024 + 4 * search->calls))
                PROFDB_TRY(try_features(search, a, b, false));
    }
    return NULL;
}

/* The logarithm of how much less likely than a false alarm the leader is by chance. */
static double surprise(const struct leader *leader)
{
    if (leader->z_squared == 0)
        return -INFINITY;
    /* The normal tail is less than the density over z, and that does not underflow as erfc would.
     */
    return leader->z_squared / 2 + log(2 * M_PI * leader->z_squared) / 2 -
           log(leader->tried / false_alarms);
}

/* Moves an ordered test's bound from a quantile to the place that tells the calls apart best. */
static profdb_error *refine(struct search *search, struct profdb_test *test,
                            const struct profdb_test *other)
{
    const struct profdb_feature *feature = test->feature;
    if (!feature || !feature->ordered)
        return NULL;
    search->table.count = 0;
    PROFDB_TRY(PROFDB_EXTEND(&search->table, feature->numbers));
    struct sums *at = search->table.items, all = {0, 0, 0}, below = {0, 0, 0};
    for (size_t i = 0; i < search->calls; i++) {
        struct sums call = {1, search->strata->calls[i].score, 0};
        if (feature->places[i] != PROFDB_NONE && profdb_test_passes(other, i)) {
            at[feature->places[i]] = combine(at[feature->places[i]], 1, call);
            all = combine(all, 1, call);
        }
    }
    uint32_t *bound = test->low ? &test->low : &test->high;
    double best = 0;
    for (uint32_t place = 1; place < feature->numbers; place++) {
        below = combine(below, 1, at[place - 1]);
        struct sums own = bound == &test->low ? combine(all, -1, below) : below;
        double squared = z_squared(search, own.calls, own.scores);
        if (at[place].calls > 0 && own.calls >= PROFDB_FEWEST_CALLS && squared > best) {
            best = squared;
            *bound = place;
        }
    }
    return NULL;
}

profdb_error *profdb_suspect_find(const struct profdb_strata *strata, const bool *graded,
                                  struct profdb_task *task, struct profdb_suspect *suspect)
{
    PROFDB_AUTO(search) struct search search = {strata, .calls = strata->sample->calls.count};
    for (size_t i = 0; i < search.calls; i++) {
        const struct profdb_scored_call *call = &strata->calls[i];
        search.all = combine(search.all, 1, (struct sums){1, call->score, call->residual});
        search.variance += call->score * call->score / (double)MAX(search.calls - strata->count, 1);
    }
    PROFDB_TRY(try_all(&search, graded, task));
    const struct leader *best =
        surprise(&search.pair) > surprise(&search.single) ? &search.pair : &search.single;
    *suspect =
        surprise(best) > 0 ? best->suspect : (struct profdb_suspect){.tests = {{.feature = NULL}}};
    PROFDB_TRY(refine(&search, &suspect->tests[0], &suspect->tests[1]));
    return refine(&search, &suspect->tests[1], &suspect->tests[0]);
}
