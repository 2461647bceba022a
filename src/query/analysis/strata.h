/* Compares sampled calls only with others of their stratum: those that agree with them in the
 * causes that are already known.
 *
 *     profdb_strata_reset(&strata, NULL);
 *     PROFDB_TRY(profdb_strata_split(&strata, &known));
 *     PROFDB_TRY(profdb_strata_score(&strata));
 *     struct profdb_contrast contrast = profdb_strata_contrast(&strata, &suspected);
 *
 * A call's score is that of its rank in its stratum under a normal curve (van der Waerden). So a
 * stall weighs no more than any slow call, and it does not matter whether causes add or multiply.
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

/* The calls of a stratum on one side of a contrast. */
struct profdb_stratum_side {
    double count, seen;
    double ceiling; /* the greatest cost so far that is not taken for a stall */
    double costs, logarithms, scores;
};

struct profdb_stratum {
    double count, seen;
    double median;  /* cost */
    double squares; /* of the scores */
    struct profdb_stratum_side sides[2];
};

struct profdb_scored_call {
    uint32_t stratum; /* PROFDB_NONE for a call that is left out */
    float logarithm;  /* of its cost */
    float score;
    float residual; /* its logarithm less that of its stratum's median */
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

/* How a suspect's calls differ from the others of their strata. All is 0 if they have no others. */
struct profdb_contrast {
    double z;      /* of the sum of their scores */
    double effect; /* the mean difference of the logarithms of the costs */
    double excess; /* what they cost more in all, stalls aside */
};

struct profdb_contrast profdb_strata_contrast(struct profdb_strata *strata,
                                              const struct profdb_suspect *suspect);
