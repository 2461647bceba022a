#include "query/analysis/growth_sample.h"

#include "query/analysis/reals.h"
#include "query/rewrite/walk.h"

#include <math.h>

enum {
    NARROWEST_RANGE = 2, /* the largest value over the smallest */
    FEWEST_IN_BIN = 5,
    MOST_IN_BIN = 64,
    CALLS_TO_READ = 2 << 20, /* beneath the chosen calls, unless the fewest have more */
    STEPS_IN_OCTAVE = 64,    /* of the first count, from which the bins are made */
};

struct sampler {
    struct profdb_question *question;
    const struct profdb_labels *labels;
    struct profdb_growth_sample *sample;
    struct profdb_map calls_at_step, inherited_at_step;
    double calls_in_bin[PROFDB_FIT_BINS], inherited_in_bin[PROFDB_FIT_BINS];
    bool has_read[PROFDB_FIT_BINS];
    double wanted;                  /* from each bin */
    float x;                        /* the logarithm of the value of the call that is being read */
    float weight;                   /* of its costs */
    PROFDB_ARRAY(uint32_t) touched; /* the labels with a cost in it */
};

static void profdb_sampler_cleanup(struct sampler *sampler)
{
    profdb_map_cleanup(&sampler->calls_at_step);
    profdb_map_cleanup(&sampler->inherited_at_step);
    free(sampler->touched.items);
}

void profdb_growth_sample_cleanup(struct profdb_growth_sample *sample)
{
    for (size_t i = 0; i < sample->costs.count; i++)
        free(sample->costs.items[i].points.items);
    free(sample->costs.items);
    free(sample->read.items);
}

static int64_t step_of(double value)
{
    return (int64_t)floor(log2(value) * STEPS_IN_OCTAVE);
}

static uint32_t bin_of(const struct profdb_growth_sample *sample, int64_t step)
{
    int64_t first = step_of(sample->least), steps = step_of(sample->most) - first + 1;
    return (uint32_t)((step - first) * PROFDB_FIT_BINS / steps);
}

/* ---- Counting ---- */

static uint32_t count_of(const struct profdb_map *counts, uint64_t step)
{
    uint32_t count = profdb_map_get(counts, step);
    return count == PROFDB_NONE ? 0 : count;
}

static profdb_error *count_at(struct profdb_map *counts, uint64_t step)
{
    return profdb_map_put(counts, step, MIN(count_of(counts, step) + 1, PROFDB_NONE - 1));
}

static profdb_error *count_call(struct sampler *sampler, const struct profdb_frame *frame)
{
    struct profdb_growth_sample *sample = sampler->sample;
    double value = profdb_key_real(&sampler->question->key, frame);
    if (!(value > 0)) {
        sample->unusable += frame->calls;
        return NULL;
    }
    sample->least = sample->calls++ ? fmin(sample->least, value) : value;
    sample->most = fmax(sample->most, value);
    uint64_t step = (uint64_t)step_of(value);
    PROFDB_TRY(count_at(&sampler->calls_at_step, step));
    sample->inherited += !frame->calls;
    return frame->calls ? NULL : count_at(&sampler->inherited_at_step, step);
}

static profdb_error *count_calls(struct sampler *sampler)
{
    PROFDB_AUTO(walk) struct profdb_walk *walk = NULL;
    PROFDB_TRY(profdb_walk_open(sampler->question, PROFDB_WALK_ATTRS, &walk));
    for (PROFDB_EACH_STEP(step, walk)) {
        if (step->frame) {
            PROFDB_TRY(count_call(sampler, step->frame));
            profdb_walk_skip(walk);
        }
    }
    return NULL;
}

static profdb_error *no_values(const struct profdb_question *question)
{
    const struct profdb_key *key = &question->key;
    bool can_have = false;
    for (size_t i = 0; i < question->functions->all.count; i++)
        can_have |= key->holders[i] && question->selector->admits[i];
    const char *name = profdb_buffer_string(&key->name);
    if (!can_have)
        return profdb_error_new(PROFDB_ERROR_UNAVAILABLE,
                                "the selected calls do not have '%s'; if a caller does, use ^%s",
                                name, name);
    return profdb_error_new(PROFDB_ERROR_UNAVAILABLE,
                            "no outermost selected call has a positive number for '%s'; "
                            "`breakdown` without a key lists those that they have",
                            name);
}

static profdb_error *plan_bins(struct sampler *sampler, int64_t calls_in_scope)
{
    const struct profdb_growth_sample *sample = sampler->sample;
    const char *key = profdb_buffer_string(&sampler->question->key.name);
    if (!sample->calls)
        return no_values(sampler->question);
    size_t bins = 0;
    for (int64_t step = step_of(sample->least); step <= step_of(sample->most); step++) {
        uint32_t calls = count_of(&sampler->calls_at_step, (uint64_t)step);
        double *in_bin = &sampler->calls_in_bin[bin_of(sample, step)];
        bins += calls && *in_bin == 0;
        *in_bin += calls;
        sampler->inherited_in_bin[bin_of(sample, step)] +=
            count_of(&sampler->inherited_at_step, (uint64_t)step);
    }
    const char *unit = profdb_key_is_time(&sampler->question->key) ? " ns" : "";
    if (bins < PROFDB_FEWEST_FIT_BINS || sample->most < sample->least * NARROWEST_RANGE)
        return profdb_error_new(
            PROFDB_ERROR_UNAVAILABLE,
            "'%s' is from %.15g to %.15g%s in the outermost selected calls, which is too narrow "
            "a range to show growth; that takes %d different values, the "
            "largest %d times the smallest, so record more sizes or add runs "
            "with `run`",
            key, sample->least, sample->most, unit, PROFDB_FEWEST_FIT_BINS, NARROWEST_RANGE);
    double beneath_each = (double)calls_in_scope / (double)(sample->calls + sample->unusable);
    sampler->wanted =
        fmax(fmin(CALLS_TO_READ / beneath_each / (double)bins, MOST_IN_BIN), FEWEST_IN_BIN);
    return NULL;
}

/* ---- Reading ---- */

static bool begin_call(struct sampler *sampler, const struct profdb_frame *frame)
{
    double value = profdb_key_real(&sampler->question->key, frame);
    if (!(value > 0))
        return false;
    uint32_t bin = bin_of(sampler->sample, step_of(value));
    if (sampler->has_read[bin] &&
        profdb_uniform_hash(frame->id) * sampler->calls_in_bin[bin] >= sampler->wanted)
        return false;
    sampler->has_read[bin] = true;
    sampler->x = (float)log(value);
    double counted = sampler->calls_in_bin[bin] - sampler->inherited_in_bin[bin];
    sampler->weight = counted > 0 ? (float)(sampler->calls_in_bin[bin] / counted) : 1;
    return true;
}

static profdb_error *add_cost(struct sampler *sampler, const struct profdb_step *step)
{
    uint32_t label = profdb_labels_plain(sampler->labels, step->function);
    int64_t *cost = &sampler->sample->costs.items[label].in_call;
    if (!*cost && profdb_number_or_zero(step->figures.self))
        PROFDB_TRY(PROFDB_PUSH(&sampler->touched, label));
    return profdb_number_add(cost, step->figures.self);
}

static profdb_error *end_call(struct sampler *sampler)
{
    for (; sampler->touched.count; sampler->touched.count--) {
        struct profdb_label_costs *costs =
            &sampler->sample->costs.items[PROFDB_LAST(&sampler->touched)];
        if (costs->in_call > 0)
            PROFDB_TRY(PROFDB_PUSH(
                &costs->points,
                (struct profdb_point){sampler->x, (float)costs->in_call * sampler->weight}));
        costs->in_call = 0;
    }
    return PROFDB_PUSH(&sampler->sample->read, sampler->x);
}

static profdb_error *read_calls(struct sampler *sampler)
{
    PROFDB_AUTO(walk) struct profdb_walk *walk = NULL;
    PROFDB_TRY(profdb_walk_open(sampler->question, PROFDB_WALK_ATTRS | PROFDB_WALK_BENEATH, &walk));
    bool reading = false;
    for (PROFDB_EACH_STEP(step, walk)) {
        if (step->frame && !step->depth && !(reading = begin_call(sampler, step->frame)))
            profdb_walk_skip(walk);
        if (step->frame || !reading)
            continue;
        PROFDB_TRY(add_cost(sampler, step));
        if (!step->depth)
            PROFDB_TRY(end_call(sampler));
    }
    PROFDB_SORT(&sampler->sample->read, profdb_compare_reals);
    return NULL;
}

profdb_error *profdb_growth_sample_take(struct profdb_question *question,
                                        const struct profdb_labels *labels, int64_t calls_in_scope,
                                        struct profdb_growth_sample *sample)
{
    PROFDB_AUTO(sampler) struct sampler sampler = {question, labels, .sample = sample};
    PROFDB_TRY(PROFDB_EXTEND(&sample->costs, profdb_labels_count(labels)));
    PROFDB_TRY(count_calls(&sampler));
    if (question->selected_none)
        return NULL;
    PROFDB_TRY(plan_bins(&sampler, calls_in_scope));
    return read_calls(&sampler);
}
