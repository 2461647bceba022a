#include "query/analysis/call_sample.h"

#include "query/rewrite/walk.h"
#include "query/rows/leaders.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    FEWEST_SAMPLED = 1 << 13,
    MOST_SAMPLED = 1 << 16,
    MOST_VALUES = 1 << 20, /* over all keys, unless the fewest calls have more */
    /* Longer texts have an allowance of their own, so that they cannot crowd out the short ones. */
    LONGEST_SHORT_TEXT = 256,
    MOST_TEXT_BYTES = 16 << 20,
    BUILT_IN_KEYS = 5,
};

struct column {
    const struct profdb_key *key;
    PROFDB_ARRAY(uint32_t) numbers; /* of each sampled call's value, in the key's set */
    struct profdb_map cluster_of_caller;
};

struct sampler {
    struct profdb_call_sample *sample;
    struct profdb_question *question; /* the caller's, with all the keys */
    PROFDB_ARRAY(const char *) names;
    PROFDB_ARRAY(struct column) columns;
    double share;              /* of the calls that are wanted */
    struct profdb_map slowest; /* its keys are the ids of calls */
    int64_t least_of_slowest;  /* of their totals; 0 if there are too few */
    bool can_skip;
    PROFDB_ARRAY(size_t) open; /* each open call's place in the sample, or SIZE_MAX */
    struct profdb_buffer scratch;
    size_t short_text_bytes, long_text_bytes;
};

static void profdb_sampler_cleanup(struct sampler *sampler)
{
    for (size_t i = 0; i < sampler->columns.count; i++) {
        free(sampler->columns.items[i].numbers.items);
        profdb_map_cleanup(&sampler->columns.items[i].cluster_of_caller);
    }
    free(sampler->columns.items);
    profdb_question_free(sampler->question);
    free(sampler->names.items);
    profdb_map_cleanup(&sampler->slowest);
    free(sampler->open.items);
    profdb_buffer_cleanup(&sampler->scratch);
}

void profdb_call_sample_cleanup(struct profdb_call_sample *sample)
{
    for (size_t i = 0; i < sample->features.count; i++)
        profdb_feature_cleanup(&sample->features.items[i]);
    for (size_t i = 0; i < sample->values.count; i++)
        profdb_value_set_cleanup(&sample->values.items[i]);
    for (size_t i = 0; i < sample->clusters.count; i++)
        free(sample->clusters.items[i].of_call.items);
    free(sample->clusters.items);
    free(sample->features.items);
    free(sample->values.items);
    free(sample->calls.items);
    profdb_intern_cleanup(&sample->keys);
}

/* ---- Choosing the keys ---- */

/* Flags the functions of the selected calls, and of their callers, and counts the calls. */
static profdb_error *find_functions(struct profdb_question *question, bool *selected, bool *above,
                                    int64_t *calls)
{
    PROFDB_AUTO(walk) struct profdb_walk *walk = NULL;
    PROFDB_AUTO(array) PROFDB_ARRAY(bool) leads = {0}; /* by depth: a selected call is beneath */
    PROFDB_TRY(PROFDB_RESERVE(&leads, 1));
    PROFDB_TRY(profdb_walk_open(question, PROFDB_WALK_ABOVE, &walk));
    for (PROFDB_EACH_STEP(step, walk)) {
        PROFDB_TRY(PROFDB_EXTEND(&leads, step->depth + 2));
        if (step->frame)
            continue;
        bool *beneath = &leads.items[step->depth + 1];
        above[step->function] |= *beneath;
        selected[step->function] |= step->selected;
        leads.items[step->depth] |= *beneath || step->selected;
        *beneath = false;
        if (step->selected)
            PROFDB_TRY(profdb_number_add(calls, step->figures.calls));
    }
    return NULL;
}

/* Where two keys tell the calls apart equally well, the earlier one is reported. */
static profdb_error *choose_keys(struct profdb_question *question,
                                 struct profdb_call_sample *sample, int64_t *calls)
{
    static const char *const built_in[BUILT_IN_KEYS] = {"function", "file", "library", "@thread",
                                                        "@source"};
    PROFDB_AUTO(memory) bool *selected = NULL, *above = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(selected, question->functions->all.count));
    PROFDB_TRY(PROFDB_ALLOCATE(above, question->functions->all.count));
    PROFDB_TRY(find_functions(question, selected, above, calls));
    /* Hidden callers are not in the walk, yet their attributes are inherited. */
    for (size_t i = 0; i < question->hide.count; i++)
        for (size_t function = 0; function < question->functions->all.count; function++)
            above[function] |= question->hide.items[i]->admits[function];
    for (int inherited = 0; inherited < 2; inherited++)
        PROFDB_TRY(profdb_key_spellings(question->snapshot, inherited ? above : selected, inherited,
                                        PROFDB_MOST_KEYS_TRIED, &sample->keys,
                                        &sample->keys_left_out));
    for (size_t i = 0; i < BUILT_IN_KEYS; i++)
        PROFDB_TRY(profdb_intern_add(&sample->keys, profdb_text_of(built_in[i]), NULL));
    return NULL;
}

static profdb_error *open_question(struct sampler *sampler, const struct profdb_question *question)
{
    const struct profdb_intern *keys = &sampler->sample->keys;
    for (uint32_t i = 0; i < profdb_intern_count(keys); i++)
        PROFDB_TRY(PROFDB_PUSH(&sampler->names, profdb_intern_text(keys, i).data));
    PROFDB_TRY(PROFDB_PUSH(&sampler->names, NULL));
    struct profdb_query query = question->query;
    query.key = "function";
    query.more_keys = sampler->names.items;
    PROFDB_TRY(profdb_question_open(question->db, &query, NULL, &sampler->question));
    for (size_t i = 0; i < sampler->question->more_keys.count; i++)
        PROFDB_TRY(PROFDB_PUSH(&sampler->columns,
                               (struct column){.key = &sampler->question->more_keys.items[i]}));
    PROFDB_TRY(PROFDB_EXTEND(&sampler->sample->clusters, sampler->columns.count));
    return PROFDB_EXTEND(&sampler->sample->values, sampler->columns.count);
}

/* ---- Reading the calls ---- */

/* The other frames only lead to calls, or were inherited at a fork. */
static bool is_call(const struct profdb_frame *frame)
{
    return frame->described && frame->calls;
}

static profdb_error *open_walk(const struct sampler *sampler, struct profdb_question *question,
                               struct profdb_walk **walk)
{
    return profdb_walk_open(
        question, PROFDB_WALK_ATTRS | (sampler->can_skip ? PROFDB_WALK_LARGEST : 0), walk);
}

static profdb_error *find_slowest(struct sampler *sampler, struct profdb_question *question)
{
    PROFDB_AUTO(walk) struct profdb_walk *walk = NULL;
    PROFDB_AUTO(array) PROFDB_ARRAY(int64_t) open = {0};
    PROFDB_AUTO(array) struct profdb_leaders leaders = {0};
    PROFDB_TRY(PROFDB_RESERVE(&open, 1));
    PROFDB_TRY(open_walk(sampler, question, &walk));
    for (PROFDB_EACH_STEP(step, walk)) {
        if (step->frame) {
            PROFDB_TRY(PROFDB_PUSH(&open, is_call(step->frame) ? step->frame->id : PROFDB_UNKNOWN));
            continue;
        }
        struct profdb_rank rank = {step->figures.total, open.items[--open.count]};
        bool leads;
        if (rank.tie != PROFDB_UNKNOWN)
            PROFDB_TRY(profdb_leaders_offer(&leaders, PROFDB_SLOWEST_CALLS, rank, &leads));
        if (leaders.count == PROFDB_SLOWEST_CALLS) {
            sampler->least_of_slowest = leaders.items[0].score;
            profdb_walk_set_floor(walk, PROFDB_SORT_TOTAL, sampler->least_of_slowest);
        }
    }
    for (size_t i = 0; i < leaders.count; i++)
        PROFDB_TRY(profdb_map_put(&sampler->slowest, (uint64_t)leaders.items[i].tie, 0));
    return NULL;
}

/* The condition `v=1` selects both the number 1 and the text "1", so they are one value here. */
static struct profdb_group_value as_selected(struct profdb_group_value value)
{
    if (!value.text)
        return value;
    struct profdb_text plain = profdb_key_plain(profdb_group_value_text(value));
    if (!plain.length || plain.data[0] == '"')
        return value;
    struct profdb_group_value unquoted = profdb_group_value_of(plain);
    char digits[24] = "";
    if (!unquoted.text)
        snprintf(digits, sizeof digits, "%" PRId64, unquoted.number);
    return unquoted.text || profdb_text_is(plain, digits) ? unquoted : value;
}

static profdb_error *number_value(struct sampler *sampler, struct profdb_value_set *values,
                                  struct profdb_group_value value, uint32_t *number)
{
    if ((*number = profdb_value_set_find(values, value)) != PROFDB_NONE)
        return NULL;
    size_t bytes = value.text ? (size_t)value.number : 0;
    size_t *used =
        bytes > LONGEST_SHORT_TEXT ? &sampler->long_text_bytes : &sampler->short_text_bytes;
    if (*used + bytes > MOST_TEXT_BYTES) {
        sampler->sample->values_left_out = true;
        return NULL;
    }
    *used += bytes;
    *number = (uint32_t)values->members.count;
    return profdb_value_set_add(values, value);
}

static profdb_error *add_to_cluster(struct column *column, struct profdb_clusters *clusters)
{
    int64_t caller = profdb_key_inherited_from(column->key);
    uint32_t cluster = PROFDB_NONE;
    if (caller != PROFDB_UNKNOWN)
        PROFDB_TRY(profdb_map_number(&column->cluster_of_caller, (uint64_t)caller, &cluster));
    clusters->count = column->cluster_of_caller.count;
    return PROFDB_PUSH(&clusters->of_call, cluster);
}

static profdb_error *enter(struct sampler *sampler, const struct profdb_frame *frame)
{
    struct profdb_call_sample *sample = sampler->sample;
    if (!is_call(frame))
        return PROFDB_PUSH(&sampler->open, SIZE_MAX);
    bool is_forced = profdb_map_get(&sampler->slowest, (uint64_t)frame->id) != PROFDB_NONE;
    if (!is_forced && profdb_uniform_hash(frame->id) >= sampler->share)
        return PROFDB_PUSH(&sampler->open, SIZE_MAX);
    for (size_t i = 0; i < sampler->columns.count; i++) {
        struct column *column = &sampler->columns.items[i];
        struct profdb_group_value value;
        uint32_t number;
        PROFDB_TRY(profdb_group_value_read(column->key, frame, &sampler->scratch, &value));
        PROFDB_TRY(number_value(sampler, &sample->values.items[i], as_selected(value), &number));
        PROFDB_TRY(PROFDB_PUSH(&column->numbers, number));
        if (column->key->own_holders)
            PROFDB_TRY(add_to_cluster(column, &sample->clusters.items[i]));
    }
    PROFDB_TRY(PROFDB_PUSH(&sampler->open, sample->calls.count));
    return PROFDB_PUSH(&sample->calls,
                       (struct profdb_sampled_call){frame->id, PROFDB_UNKNOWN, is_forced});
}

static void leave(struct sampler *sampler, int64_t total)
{
    size_t place = sampler->open.items[--sampler->open.count];
    if (place != SIZE_MAX)
        sampler->sample->calls.items[place].total = total;
}

static void drop_unrecorded(struct sampler *sampler)
{
    struct profdb_call_sample *sample = sampler->sample;
    size_t kept = 0;
    for (size_t call = 0; call < sample->calls.count; call++) {
        for (size_t i = 0; kept < call && i < sampler->columns.count; i++) {
            uint32_t *numbers = sampler->columns.items[i].numbers.items;
            uint32_t *clusters = sample->clusters.items[i].of_call.items;
            numbers[kept] = numbers[call];
            if (clusters)
                clusters[kept] = clusters[call];
        }
        sample->calls.items[kept] = sample->calls.items[call];
        kept += sample->calls.items[call].total != PROFDB_UNKNOWN;
    }
    sample->calls.count = kept;
}

static void drop_if_single_calls(struct profdb_clusters *clusters)
{
    size_t inheriting = 0;
    for (size_t i = 0; i < clusters->of_call.count; i++)
        inheriting += clusters->of_call.items[i] != PROFDB_NONE;
    if (inheriting > clusters->count)
        return;
    free(clusters->of_call.items);
    *clusters = (struct profdb_clusters){.count = 0};
}

static profdb_error *read_calls(struct sampler *sampler)
{
    PROFDB_AUTO(walk) struct profdb_walk *walk = NULL;
    PROFDB_TRY(PROFDB_RESERVE(&sampler->open, 1));
    PROFDB_TRY(open_walk(sampler, sampler->question, &walk));
    profdb_walk_set_floor(walk, PROFDB_SORT_TOTAL, sampler->least_of_slowest);
    profdb_walk_keep_share(walk, sampler->share);
    for (PROFDB_EACH_STEP(step, walk)) {
        if (step->frame)
            PROFDB_TRY(enter(sampler, step->frame));
        else
            leave(sampler, step->figures.total);
    }
    for (size_t i = 0; i < sampler->columns.count; i++)
        drop_if_single_calls(&sampler->sample->clusters.items[i]);
    drop_unrecorded(sampler);
    return NULL;
}

profdb_error *profdb_call_sample_take(struct profdb_question *question,
                                      struct profdb_selected_sum selected,
                                      struct profdb_call_sample *sample)
{
    PROFDB_AUTO(sampler) struct sampler sampler = {.sample = sample};
    int64_t calls = 0;
    sample->selected = selected.calls;
    sample->sum = selected.sum;
    PROFDB_TRY(choose_keys(question, sample, &calls));
    if (!calls)
        return NULL;
    size_t wanted =
        MAX(MIN(MOST_VALUES / profdb_intern_count(&sample->keys), MOST_SAMPLED), FEWEST_SAMPLED);
    sampler.share = (double)wanted / (double)calls;
    PROFDB_TRY(profdb_plan_can_skip(question, &sampler.can_skip));
    if (sampler.share < 1)
        PROFDB_TRY(find_slowest(&sampler, question));
    PROFDB_TRY(open_question(&sampler, question));
    PROFDB_TRY(read_calls(&sampler));
    for (uint32_t i = 0; i < sampler.columns.count; i++)
        PROFDB_TRY(profdb_features_add(sample, i, &sampler.columns.items[i].numbers.items));
    return NULL;
}
