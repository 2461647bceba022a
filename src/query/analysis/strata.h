/* Compares sampled calls only with others of their stratum: those that agree with them in the
 * causes that are already known.
 *
 *     profdb_strata_reset(&strata, NULL);
 *     PROFDB_TRY(profdb_strata_split(&strata, &known, 0));
 *     PROFDB_TRY(profdb_strata_score(&strata));
 *
 * Each call has two scores. One is that of its rank in its stratum under a normal curve (van der
 * Waerden). So a stall weighs no more than any slow call, and it does not matter whether causes add
 * or multiply. Ranks barely move where only a few of a condition's calls are slow, so the other
 * score says whether the call is an outlier: far slower than is usual in its stratum.
 */
#pragma once

#include "query/analysis/call_sample.h"

/* The calls that pass both tests. A single test comes first. */
struct profdb_suspect {
    struct profdb_test tests[2];
};

static inline bool profdb_suspect_has(const struct profdb_suspect *suspect, size_t call)
{
    return profdb_test_passes(&suspect->tests[0], call) &&
           profdb_test_passes(&suspect->tests[1], call);
}

enum profdb_score_kind {
    PROFDB_BY_RANK,
    PROFDB_BY_OUTLIERS,
    PROFDB_SCORE_KINDS
};

struct profdb_stratum {
    double count, seen;
    double median_cost;
    double median, upper_quartile; /* of the logarithms of the costs */
    double squares;                /* of the scores by rank */
    double outliers;
};

struct profdb_scored_call {
    uint32_t stratum; /* PROFDB_NONE for a call that is left out */
    bool is_outlier;
    float logarithm; /* of its cost */
    float residual;  /* its logarithm less that of its stratum's median */
    /* Each kind adds up to 0 in a stratum. By outliers, it is 1 or 0 less the stratum's rate. */
    float scores[PROFDB_SCORE_KINDS];
};

struct profdb_strata {
    const struct profdb_call_sample *sample;
    uint32_t *by_cost; /* the calls, cheapest first, and equal ones in random order */
    struct profdb_scored_call *calls;
    PROFDB_ARRAY(struct profdb_stratum) strata;
    size_t count;
    struct profdb_map numbers; /* scratch */
};

/* Fills a zeroed struct. */
profdb_error *profdb_strata_open(struct profdb_strata *strata,
                                 const struct profdb_call_sample *sample);
void profdb_strata_cleanup(struct profdb_strata *strata);

/* Makes one stratum of the calls that pass the test, or with NULL of all. */
void profdb_strata_reset(struct profdb_strata *strata, const struct profdb_test *only);

/* Divides each stratum into the suspect's calls and the rest. With `ranges`, it also divides it
 * into about that many ranges of the first test's feature, which is ordered. */
profdb_error *profdb_strata_split(struct profdb_strata *strata,
                                  const struct profdb_suspect *suspect, size_t ranges);

/* Sets the scores and residuals, after the last split. */
profdb_error *profdb_strata_score(struct profdb_strata *strata);

/* NULL for a call that is left out. */
static inline struct profdb_stratum *profdb_stratum_of(const struct profdb_strata *strata,
                                                       size_t call)
{
    uint32_t stratum = strata->calls[call].stratum;
    return stratum == PROFDB_NONE ? NULL : &strata->strata.items[stratum];
}
