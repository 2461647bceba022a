/* A random sample of a question's selected calls, with each one's total and its values of every key
 * that could explain a cost: its attributes, those of its callers, its function, thread and source.
 *
 *     PROFDB_TRY(profdb_call_sample_take(question, selected, &sample));
 *     PROFDB_TRY(profdb_test_append(&sample, &test, &selector));
 *
 * All the calls are in it, if they are few. The slowest always are.
 */
#pragma once

#include "query/analysis/self_costs.h"
#include "query/groups/group_value.h"
#include "query/question/question.h"

enum {
    PROFDB_FEWEST_CALLS = 4, /* with a value, for it to be tested */
    PROFDB_SLOWEST_CALLS = 20,
    PROFDB_MOST_KEYS_TRIED = 256,
};

/* The calls that inherit a key from the same caller are a cluster. */
struct profdb_clusters {
    /* For each call, its cluster, or PROFDB_NONE if it inherits no value. It is empty for a key
     * that is not inherited, and for one whose clusters each have a single call. */
    PROFDB_ARRAY(uint32_t) of_call;
    size_t count;
};

/* One way to look at a key: by which value a call has or, if it is `ordered`, by how large that is.
 * A numeric key has both. */
struct profdb_feature {
    uint32_t key; /* an index into the sample's `keys`, `values` and `clusters` */
    bool ordered;
    /* For each call, the number of its value or, if ordered, how many calls have a smaller one.
     * PROFDB_NONE for a value that no condition can name. */
    uint32_t *places;
    double *sorted; /* if ordered, the calls' numbers */
    size_t numbers;

    /* A coarser form, for tables of pairs: each common value, or each range between some quantiles,
     * has a code from 1 up. Other calls have 0. */
    uint16_t *codes;
    PROFDB_ARRAY(uint32_t) starts; /* the first place of each code, at that code less one */
};

/* The calls whose place in a feature is from `low` up to `high`, or if `negated` all others. */
struct profdb_test {
    const struct profdb_feature *feature; /* NULL passes every call */
    uint32_t low, high;
    bool negated;
};

static inline bool profdb_test_passes(const struct profdb_test *test, size_t call)
{
    return !test->feature ||
           (test->feature->places[call] - test->low < test->high - test->low) != test->negated;
}

/* Whether it is a range with two bounds. */
static inline bool profdb_test_is_band(const struct profdb_test *test)
{
    return test->feature->ordered && test->low && test->high < test->feature->numbers;
}

struct profdb_sampled_call {
    int64_t id, total;
    bool is_forced; /* it is in the sample for being one of the slowest */
};

struct profdb_call_sample {
    int64_t selected; /* how many calls there are, in the sample or not */
    int64_t sum;      /* of their totals */
    bool keys_left_out, values_left_out;
    PROFDB_ARRAY(struct profdb_sampled_call) calls;
    struct profdb_intern keys; /* as a selector spells them */
    PROFDB_ARRAY(struct profdb_value_set) values;
    PROFDB_ARRAY(struct profdb_clusters) clusters;
    PROFDB_ARRAY(struct profdb_feature) features;
};

/* Fills a zeroed sample. Calls whose total is not recorded are left out of it. */
profdb_error *profdb_call_sample_take(struct profdb_question *question,
                                      struct profdb_selected_sum selected,
                                      struct profdb_call_sample *sample);
void profdb_call_sample_cleanup(struct profdb_call_sample *sample);

/* Adds the features of a key, unless its values are all alike. `numbers` are those of the calls'
 * values in the key's set; they are taken over, and become NULL. */
profdb_error *profdb_features_add(struct profdb_call_sample *sample, uint32_t key,
                                  uint32_t **numbers);
void profdb_feature_cleanup(struct profdb_feature *feature);

/* Appends a test as a condition of a selector. An ordered one must not be negated. */
profdb_error *profdb_test_append(const struct profdb_call_sample *sample,
                                 const struct profdb_test *test, struct profdb_buffer *out);
