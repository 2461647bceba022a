#include "query/analysis/causes.h"

#include "query/analysis/contrast.h"
#include "query/analysis/suspects.h"

#include <math.h>

enum {
    MOST_ROUNDS = 12,
    MOST_SMALL_SUSPECTS = 3, /* whose excess is too small for a row */
    CALLS_IN_STRATUM = 24,   /* on average, if trends are divided no further */
    FEWEST_RANGES = 4,
    MOST_RANGES = 64,
    CALLS_FOR_ONE_IN_TAIL = 20,
};

/* For a test that the search has chosen already, and so needs no correction. */
static const double least_z = 3;
/* A few outliers often all pass some second test by chance, so that takes more. */
static const double least_z_of_second_test = 4;
/* Two causes are also a row as a pair if together they cost this many times more than expected. */
static const double least_interaction = 1.5;
/* Of the cost of all the calls. */
static const double least_excess_share = 0.001;
/* One of the slowest calls is reported as unexplained if it costs `slow_ratio` times the median of
 * its stratum. Where causes were found, such a note matters less, and takes `stall_ratio`. */
static const double slow_ratio = 2, stall_ratio = 10;

struct finder {
    struct profdb_strata strata;
    struct profdb_causes *causes;
    /* Suspects that get no row. They divide strata, so that the search does not meet them again. */
    PROFDB_ARRAY(struct profdb_suspect) set_aside;
    /* For each feature, whether its values are known to have several levels of cost. */
    bool *graded;
    double least_excess;
};

static void profdb_finder_cleanup(struct finder *finder)
{
    profdb_strata_cleanup(&finder->strata);
    free(finder->set_aside.items);
    free(finder->graded);
}

void profdb_causes_cleanup(struct profdb_causes *causes)
{
    free(causes->found.items);
    free(causes->unexplained.items);
}

static bool is_pair(const struct profdb_suspect *suspect)
{
    return suspect->tests[1].feature;
}

static bool is_one_bound(const struct profdb_suspect *suspect)
{
    const struct profdb_test *test = &suspect->tests[0];
    return !is_pair(suspect) && test->feature && test->feature->ordered &&
           !profdb_test_is_band(test);
}

static void remove_cause(struct profdb_causes *causes, size_t index)
{
    struct profdb_cause *cause = &causes->found.items[index];
    memmove(cause, cause + 1, (--causes->found.count - index) * sizeof *cause);
}

/* Whether a cause is that one test alone, or a trend in its key. */
static bool covers(const struct profdb_cause *cause, const struct profdb_test *test)
{
    const struct profdb_test *own = &cause->suspect.tests[0];
    if (!test->feature || is_pair(&cause->suspect))
        return false;
    return cause->is_gradual
               ? own->feature->key == test->feature->key
               : own->feature == test->feature && own->low == test->low && own->high == test->high;
}

static bool is_covered(const struct finder *finder, const struct profdb_test *test)
{
    for (size_t i = 0; i < finder->causes->found.count; i++)
        if (covers(&finder->causes->found.items[i], test))
            return true;
    return false;
}

/* ---- Strata ---- */

static size_t ranges_for_a_trend(const struct finder *finder)
{
    double trends = 0, calls = (double)finder->strata.sample->calls.count;
    for (size_t i = 0; i < finder->causes->found.count; i++)
        trends += finder->causes->found.items[i].is_gradual;
    return (size_t)fmax(fmin(pow(calls / CALLS_IN_STRATUM, 1 / fmax(trends, 1)), MOST_RANGES),
                        FEWEST_RANGES);
}

/* Makes the strata of the calls that pass `only`, by every cause but `judged` and its parts. Each
 * of the two may be NULL. */
static profdb_error *stratify(struct finder *finder, const struct profdb_suspect *judged,
                              const struct profdb_test *only)
{
    size_t ranges = ranges_for_a_trend(finder);
    profdb_strata_reset(&finder->strata, only);
    for (size_t i = 0; i < finder->causes->found.count; i++) {
        const struct profdb_cause *cause = &finder->causes->found.items[i];
        if (!judged || (judged != &cause->suspect && !covers(cause, &judged->tests[0]) &&
                        !covers(cause, &judged->tests[1])))
            PROFDB_TRY(profdb_strata_split(&finder->strata, &cause->suspect,
                                           cause->is_gradual ? ranges : 0));
    }
    for (size_t i = 0; i < finder->set_aside.count; i++)
        PROFDB_TRY(profdb_strata_split(&finder->strata, &finder->set_aside.items[i], 0));
    return profdb_strata_score(&finder->strata);
}

static bool stands_out_by_rank(struct profdb_contrast contrast)
{
    return contrast.z[PROFDB_BY_RANK] >= least_z && contrast.effect >= PROFDB_LEAST_EFFECT;
}

static bool stands_out(struct profdb_contrast contrast)
{
    return stands_out_by_rank(contrast) || contrast.z[PROFDB_BY_OUTLIERS] >= least_z;
}

static double larger_z(struct profdb_contrast contrast)
{
    return fmax(contrast.z[PROFDB_BY_RANK], contrast.z[PROFDB_BY_OUTLIERS]);
}

/* Whether outliers are a minority of the calls, and yet the better evidence. They are then the
 * cause's own, and not stalls to be set aside. */
static bool is_in_outliers(struct profdb_contrast contrast)
{
    return contrast.z[PROFDB_BY_OUTLIERS] >= least_z && contrast.outlier_share < 0.5 &&
           (!stands_out_by_rank(contrast) ||
            contrast.z[PROFDB_BY_OUTLIERS] > contrast.z[PROFDB_BY_RANK]);
}

static double excess_of(struct profdb_contrast contrast)
{
    return is_in_outliers(contrast) ? contrast.outlier_excess : contrast.excess;
}

/* How one test of a pair matters among the calls that pass the other, or that fail it. */
static profdb_error *contrast_within(struct finder *finder, const struct profdb_suspect *pair,
                                     size_t which, bool failing, struct profdb_contrast *contrast)
{
    struct profdb_test other = pair->tests[!which];
    other.negated ^= failing;
    PROFDB_TRY(stratify(finder, pair, &other));
    return profdb_contrast_find(&finder->strata,
                                &(struct profdb_suspect){.tests = {pair->tests[which]}}, contrast);
}

/* ---- Searching ---- */

static bool is_needed(struct profdb_contrast within_other)
{
    return stands_out_by_rank(within_other) ||
           within_other.z[PROFDB_BY_OUTLIERS] >= least_z_of_second_test;
}

/* Drops a test of a pair if the calls that pass the other are as costly without it. */
static profdb_error *simplify(struct finder *finder, struct profdb_suspect *suspect)
{
    struct profdb_contrast within[2];
    if (!is_pair(suspect))
        return NULL;
    for (size_t i = 0; i < 2; i++)
        PROFDB_TRY(contrast_within(finder, suspect, i, false, &within[i]));
    if (!is_needed(within[0]) || !is_needed(within[1]))
        *suspect = (struct profdb_suspect){
            .tests = {suspect->tests[larger_z(within[1]) > larger_z(within[0])]}};
    return NULL;
}

/* "All but this value" describes a feature only while its other values cost alike. A second cause
 * in one feature shows that they do not, so this drops that feature's negated causes, and keeps the
 * search from finding more. `*is_stale` says that the suspect is negated too, or was found in the
 * strata of a dropped cause. */
static void drop_negations(struct finder *finder, const struct profdb_suspect *suspect,
                           bool *is_stale)
{
    const struct profdb_feature *feature = suspect->tests[0].feature;
    struct profdb_causes *causes = finder->causes;
    *is_stale = false;
    for (size_t i = causes->found.count; i-- > 0;) {
        const struct profdb_suspect *known = &causes->found.items[i].suspect;
        if (is_pair(suspect) || is_pair(known) || known->tests[0].feature != feature)
            continue;
        finder->graded[feature - finder->strata.sample->features.items] = true;
        *is_stale |= known->tests[0].negated || suspect->tests[0].negated;
        if (known->tests[0].negated)
            remove_cause(causes, i);
    }
}

/* The start of a code that is nearest the middle of some places, or `low` if none divides them. */
static uint32_t middle_of(const struct profdb_feature *feature, uint32_t low, uint32_t high)
{
    uint32_t middle = low, most = 0;
    for (size_t i = 0; i < feature->starts.count; i++) {
        uint32_t start = feature->starts.items[i];
        if (low < start && start < high && MIN(start - low, high - start) > most) {
            most = MIN(start - low, high - start);
            middle = start;
        }
    }
    return middle;
}

/* Tries a bound in the same direction at the middle of each side of the cause's own. The cause is
 * among those found, and is not yet gradual. */
static profdb_error *find_if_gradual(struct finder *finder, struct profdb_cause *cause)
{
    const struct profdb_test *test = &cause->suspect.tests[0];
    if (!is_one_bound(&cause->suspect))
        return NULL;
    PROFDB_TRY(stratify(finder, NULL, NULL));
    uint32_t bound = test->low ?: test->high, numbers = (uint32_t)test->feature->numbers;
    const uint32_t middles[] = {middle_of(test->feature, 0, bound),
                                middle_of(test->feature, bound, numbers)};
    for (size_t i = 0; i < PROFDB_COUNT(middles); i++) {
        struct profdb_suspect moved = cause->suspect;
        struct profdb_contrast contrast;
        *(test->low ? &moved.tests[0].low : &moved.tests[0].high) = middles[i];
        PROFDB_TRY(profdb_contrast_find(&finder->strata, &moved, &contrast));
        cause->is_gradual |= contrast.z[PROFDB_BY_RANK] >= least_z;
    }
    return NULL;
}

/* The cause that bounds the same number in the same direction as the suspect; NULL if none does. */
static struct profdb_cause *find_same_bound(const struct finder *finder,
                                            const struct profdb_suspect *suspect)
{
    for (size_t i = 0; is_one_bound(suspect) && i < finder->causes->found.count; i++) {
        struct profdb_cause *cause = &finder->causes->found.items[i];
        const struct profdb_test *own = &cause->suspect.tests[0];
        if (is_one_bound(&cause->suspect) && own->feature == suspect->tests[0].feature &&
            !own->low == !suspect->tests[0].low)
            return cause;
    }
    return NULL;
}

static profdb_error *add_suspect(struct finder *finder, const struct profdb_suspect *found)
{
    struct profdb_suspect simpler = *found;
    bool is_stale;
    PROFDB_TRY(simplify(finder, &simpler));
    if (!is_pair(&simpler) && is_covered(finder, &simpler.tests[0]))
        return PROFDB_PUSH(&finder->set_aside, *found);
    /* Other causes may have hidden the rest of a trend when its first bound was found. */
    struct profdb_cause *earlier = find_same_bound(finder, &simpler);
    if (earlier) {
        earlier->is_gradual = true;
        return NULL;
    }
    drop_negations(finder, &simpler, &is_stale);
    if (is_stale)
        return NULL;
    PROFDB_TRY(PROFDB_PUSH(&finder->causes->found, (struct profdb_cause){.suspect = simpler}));
    return find_if_gradual(finder, &PROFDB_LAST(&finder->causes->found));
}

static profdb_error *search(struct finder *finder, struct profdb_task *task)
{
    for (int round = 0, small = 0; small < MOST_SMALL_SUSPECTS; round++) {
        struct profdb_best_suspect best;
        struct profdb_contrast contrast;
        PROFDB_TRY(stratify(finder, NULL, NULL));
        PROFDB_TRY(profdb_suspect_find(&finder->strata, finder->graded, task, &best));
        if (!round)
            finder->causes->fewest_calls = best.fewest_calls;
        if (!best.suspect.tests[0].feature)
            break;
        PROFDB_TRY(profdb_contrast_find(&finder->strata, &best.suspect, &contrast));
        bool matters = excess_of(contrast) >= finder->least_excess;
        if (round == MOST_ROUNDS) {
            finder->causes->is_cut_short = matters;
            break;
        }
        small += !matters;
        PROFDB_TRY(matters ? add_suspect(finder, &best.suspect)
                           : PROFDB_PUSH(&finder->set_aside, best.suspect));
    }
    finder->set_aside.count = 0;
    return NULL;
}

/* ---- Pruning ---- */

static profdb_error *interacts(struct finder *finder, const struct profdb_suspect *pair, bool *does)
{
    struct profdb_contrast with, without;
    PROFDB_TRY(contrast_within(finder, pair, 0, false, &with));
    PROFDB_TRY(contrast_within(finder, pair, 0, true, &without));
    /* An effect over its z is about its standard error. */
    double gain = with.effect - without.effect;
    *does = stands_out_by_rank(with) && gain >= log(least_interaction) &&
            gain >= least_z * with.effect / with.z[PROFDB_BY_RANK];
    return NULL;
}

/* The search cannot see a pair of two known causes, and may have taken one for the two. So all such
 * pairs are dropped, and those in which the causes strengthen each other are added. */
static profdb_error *settle_pairs(struct finder *finder)
{
    struct profdb_causes *causes = finder->causes;
    for (size_t i = causes->found.count; i-- > 0;) {
        const struct profdb_test *tests = causes->found.items[i].suspect.tests;
        if (is_covered(finder, &tests[0]) && is_covered(finder, &tests[1]))
            remove_cause(causes, i);
    }
    for (size_t count = causes->found.count, i = 0; i < count * count; i++) {
        const struct profdb_suspect *a = &causes->found.items[i / count].suspect,
                                    *b = &causes->found.items[i % count].suspect;
        struct profdb_cause pair = {.suspect = {{a->tests[0], b->tests[0]}}};
        bool is_row = false;
        if (a < b && !is_pair(a) && !is_pair(b) &&
            a->tests[0].feature->key != b->tests[0].feature->key)
            PROFDB_TRY(interacts(finder, &pair.suspect, &is_row));
        if (is_row)
            PROFDB_TRY(PROFDB_PUSH(&causes->found, pair));
    }
    return NULL;
}

/* An early cause may only have stood in for later ones. Dropping one changes the rest's strata, so
 * all are then judged again. */
static profdb_error *measure_each(struct finder *finder)
{
    struct profdb_causes *causes = finder->causes;
    for (size_t i = 0; i < causes->found.count;) {
        struct profdb_cause *cause = &causes->found.items[i++];
        PROFDB_TRY(stratify(finder, &cause->suspect, NULL));
        struct profdb_contrast contrast;
        PROFDB_TRY(profdb_contrast_find(&finder->strata, &cause->suspect, &contrast));
        cause->excess = excess_of(contrast);
        cause->outlier_share = is_in_outliers(contrast) ? contrast.outlier_share : 0;
        if (!stands_out(contrast) || cause->excess < finder->least_excess) {
            remove_cause(causes, i - 1);
            i = 0;
        }
    }
    return NULL;
}

static bool has_cause_of_outliers(const struct profdb_causes *causes, size_t call)
{
    for (size_t i = 0; i < causes->found.count; i++)
        if (causes->found.items[i].outlier_share > 0 &&
            profdb_suspect_has(&causes->found.items[i].suspect, call))
            return true;
    return false;
}

static profdb_error *find_unexplained(struct finder *finder)
{
    const struct profdb_strata *strata = &finder->strata;
    struct profdb_causes *causes = finder->causes;
    size_t calls = strata->sample->calls.count;
    size_t slowest = MIN(calls / CALLS_FOR_ONE_IN_TAIL + 1, PROFDB_SLOWEST_CALLS);
    double least = causes->found.count ? stall_ratio : slow_ratio, cost = 0, usual = 0;
    PROFDB_TRY(stratify(finder, NULL, NULL));
    for (size_t rank = 1; rank <= slowest; rank++) {
        uint32_t index = strata->by_cost[calls - rank];
        const struct profdb_sampled_call *call = &strata->sample->calls.items[index];
        double median = fmax(strata->strata.items[strata->calls[index].stratum].median_cost, 0);
        if ((double)call->total <= least * median || has_cause_of_outliers(causes, index))
            continue;
        /* A few stalls should not be blurred by the slowest of the ordinary calls. */
        if (causes->unexplained.count &&
            (double)call->total * stall_ratio < cost / (double)causes->unexplained.count)
            break;
        PROFDB_TRY(PROFDB_PUSH(&causes->unexplained, call->id));
        cost += (double)call->total;
        usual += median;
    }
    causes->unexplained_ratio = usual > 0 ? cost / usual : 0;
    return NULL;
}

/* Among values of several levels, each but the cheapest costs more than some. Only those that cost
 * more than the rest as a whole are worth a row. */
static profdb_error *drop_cheap(struct finder *finder)
{
    struct profdb_causes *causes = finder->causes;
    profdb_strata_reset(&finder->strata, NULL);
    PROFDB_TRY(profdb_strata_score(&finder->strata));
    for (size_t i = causes->found.count; i-- > 0;) {
        const struct profdb_cause *cause = &causes->found.items[i];
        struct profdb_contrast contrast;
        PROFDB_TRY(profdb_contrast_find(&finder->strata, &cause->suspect, &contrast));
        if ((cause->outlier_share > 0 ? contrast.outlier_excess : contrast.excess) <= 0)
            remove_cause(causes, i);
    }
    return NULL;
}

profdb_error *profdb_causes_find(const struct profdb_call_sample *sample, struct profdb_task *task,
                                 struct profdb_causes *causes)
{
    PROFDB_AUTO(finder) struct finder finder = {.causes = causes};
    if (!sample->calls.count)
        return NULL;
    PROFDB_TRY(profdb_strata_open(&finder.strata, sample));
    PROFDB_TRY(PROFDB_ALLOCATE(finder.graded, sample->features.count));
    finder.least_excess = least_excess_share * fabs((double)sample->sum) *
                          (double)sample->calls.count / (double)sample->selected;
    PROFDB_TRY(search(&finder, task));
    PROFDB_TRY(settle_pairs(&finder));
    PROFDB_TRY(measure_each(&finder));
    PROFDB_TRY(find_unexplained(&finder));
    return drop_cheap(&finder);
}
