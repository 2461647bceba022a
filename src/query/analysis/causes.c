#include "query/analysis/causes.h"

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
/* Two causes are also a row as a pair if together they cost this many times more than expected. */
static const double least_interaction = 1.5;
/* Of the cost of all the calls. */
static const double least_excess_share = 0.001;
/* How many times its stratum's median a call costs to need an explanation: if nothing else has one,
 * and if something does. */
static const double slow_ratio = 2, stall_ratio = 10;

struct finder {
    struct profdb_strata strata;
    struct profdb_causes *causes;
    bool
        *graded; /* for each feature, whether its values are known to have several levels of cost */
    double least_excess;
};

static void profdb_finder_cleanup(struct finder *finder)
{
    profdb_strata_cleanup(&finder->strata);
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

static bool is_trend(const struct profdb_cause *cause)
{
    return cause->is_shown && !is_pair(&cause->suspect) && cause->suspect.tests[0].feature->ordered;
}

/* Whether a cause is that one test alone, or a trend in its key. */
static bool covers(const struct profdb_cause *cause, const struct profdb_test *test)
{
    const struct profdb_test *own = &cause->suspect.tests[0];
    if (!test->feature || is_pair(&cause->suspect))
        return false;
    return is_trend(cause) ? own->feature->key == test->feature->key
                           : own->feature == test->feature && own->low == test->low;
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
        trends += is_trend(&finder->causes->found.items[i]);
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
                                           is_trend(cause) ? ranges : 0));
    }
    return profdb_strata_score(&finder->strata);
}

static bool stands_out(struct profdb_contrast contrast)
{
    return contrast.z >= least_z && contrast.effect >= PROFDB_LEAST_EFFECT;
}

/* How one test of a pair matters among the calls that pass the other, or that fail it. */
static profdb_error *contrast_within(struct finder *finder, const struct profdb_suspect *pair,
                                     size_t which, bool failing, struct profdb_contrast *contrast)
{
    struct profdb_test other = pair->tests[!which];
    other.negated ^= failing;
    PROFDB_TRY(stratify(finder, pair, &other));
    *contrast = profdb_strata_contrast(&finder->strata,
                                       &(struct profdb_suspect){.tests = {pair->tests[which]}});
    return NULL;
}

/* ---- Searching ---- */

/* Drops a test of a pair if the calls that pass the other are as costly without it. */
static profdb_error *simplify(struct finder *finder, struct profdb_suspect *suspect)
{
    struct profdb_contrast within[2];
    if (!is_pair(suspect))
        return NULL;
    for (size_t i = 0; i < 2; i++)
        PROFDB_TRY(contrast_within(finder, suspect, i, false, &within[i]));
    if (!stands_out(within[0]) || !stands_out(within[1]))
        *suspect = (struct profdb_suspect){.tests = {suspect->tests[within[1].z > within[0].z]}};
    return NULL;
}

static void drop_unshown(struct profdb_causes *causes)
{
    size_t kept = 0;
    for (size_t i = 0; i < causes->found.count; i++)
        if (causes->found.items[i].is_shown)
            causes->found.items[kept++] = causes->found.items[i];
    causes->found.count = kept;
}

/* "All but this value" describes a feature only while its other values cost alike. Says whether the
 * suspect has shown that they do not, so that such a cause was dropped. */
static bool drops_negation(struct finder *finder, const struct profdb_suspect *suspect)
{
    const struct profdb_feature *feature = suspect->tests[0].feature;
    struct profdb_causes *causes = finder->causes;
    size_t kept = 0, count = causes->found.count;
    bool shares = false;
    for (size_t i = 0; !is_pair(suspect) && i < count; i++) {
        const struct profdb_suspect *known = &causes->found.items[i].suspect;
        bool is_alike = !is_pair(known) && known->tests[0].feature == feature;
        shares |= is_alike;
        if (!is_alike || !known->tests[0].negated)
            causes->found.items[kept++] = causes->found.items[i];
    }
    if (!shares)
        return false;
    causes->found.count = kept;
    finder->graded[feature - finder->strata.sample->features.items] = true;
    return kept < count || suspect->tests[0].negated;
}

static profdb_error *search(struct finder *finder, struct profdb_task *task)
{
    for (int round = 0, small = 0; round < MOST_ROUNDS && small < MOST_SMALL_SUSPECTS; round++) {
        struct profdb_suspect found, simpler;
        PROFDB_TRY(stratify(finder, NULL, NULL));
        PROFDB_TRY(profdb_suspect_find(&finder->strata, finder->graded, task, &found));
        if (!found.tests[0].feature)
            break;
        bool matters =
            profdb_strata_contrast(&finder->strata, &found).excess >= finder->least_excess;
        small += !matters;
        simpler = found;
        if (matters)
            PROFDB_TRY(simplify(finder, &simpler));
        bool is_new = matters && (is_pair(&simpler) || !is_covered(finder, &simpler.tests[0]));
        if (!is_new || !drops_negation(finder, &simpler))
            PROFDB_TRY(
                PROFDB_PUSH(&finder->causes->found,
                            (struct profdb_cause){is_new ? simpler : found, .is_shown = is_new}));
    }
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
    *does = stands_out(with) && gain >= log(least_interaction) &&
            gain >= least_z * with.effect / with.z;
    return NULL;
}

/* The search cannot see a pair of two known causes, and may have taken one for the two. So all such
 * pairs are dropped, and those in which the causes strengthen each other are added. */
static profdb_error *settle_pairs(struct finder *finder)
{
    struct profdb_causes *causes = finder->causes;
    for (size_t i = 0; i < causes->found.count; i++) {
        struct profdb_cause *cause = &causes->found.items[i];
        cause->is_shown &= !is_covered(finder, &cause->suspect.tests[0]) ||
                           !is_covered(finder, &cause->suspect.tests[1]);
    }
    drop_unshown(causes);
    for (size_t count = causes->found.count, i = 0; i < count * count; i++) {
        const struct profdb_suspect *a = &causes->found.items[i / count].suspect,
                                    *b = &causes->found.items[i % count].suspect;
        struct profdb_cause pair = {{{a->tests[0], b->tests[0]}}, .is_shown = false};
        if (a < b && !is_pair(a) && !is_pair(b) &&
            a->tests[0].feature->key != b->tests[0].feature->key)
            PROFDB_TRY(interacts(finder, &pair.suspect, &pair.is_shown));
        if (pair.is_shown)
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
        struct profdb_contrast contrast = profdb_strata_contrast(&finder->strata, &cause->suspect);
        cause->excess = contrast.excess;
        if (!(cause->is_shown = stands_out(contrast) && contrast.excess >= finder->least_excess)) {
            drop_unshown(causes);
            i = 0;
        }
    }
    return NULL;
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
        double median = fmax(strata->strata.items[strata->calls[index].stratum].median, 0);
        if ((double)call->total <= least * median)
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
    for (size_t i = 0; i < causes->found.count; i++)
        causes->found.items[i].is_shown =
            profdb_strata_contrast(&finder->strata, &causes->found.items[i].suspect).excess > 0;
    drop_unshown(causes);
    return NULL;
}

static int compare_excess(const void *a, const void *b)
{
    return PROFDB_ORDER(((const struct profdb_cause *)b)->excess,
                        ((const struct profdb_cause *)a)->excess);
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
    drop_unshown(causes);
    PROFDB_TRY(settle_pairs(&finder));
    PROFDB_TRY(measure_each(&finder));
    PROFDB_TRY(find_unexplained(&finder));
    PROFDB_TRY(drop_cheap(&finder));
    PROFDB_SORT(&causes->found, compare_excess);
    return NULL;
}
