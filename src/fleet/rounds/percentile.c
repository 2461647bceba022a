/* One pass of the search for what `duration>p99` compares with, over the calls of all the files. */
#include "fleet/rounds/rounds.h"
#include "query/scan/percentiles.h"

static profdb_error *begin(struct profdb_member *member)
{
    struct profdb_percentile_search *search = member->state;
    struct profdb_message begun = profdb_request_detail(&member->request, PROFDB_DETAIL_SEARCH);
    const struct profdb_selector *selector;
    const struct profdb_condition *condition =
        profdb_percentile_at(member->question, profdb_member_percentiles_found(member), &selector);
    if (!condition)
        return profdb_message_check(&(struct profdb_message){.failed = true});
    PROFDB_TRY(
        profdb_percentile_search_open(search, condition, member->question->functions->all.count));
    if (begun.rest.length)
        PROFDB_TRY(profdb_percentile_search_take(search, &begun));
    else
        memcpy(search->unsettled, selector->named, search->count);
    return profdb_percentile_search_begin_pass(search);
}

static profdb_error *read_file(struct profdb_member *member, struct profdb_asked_file *file)
{
    return profdb_percentile_search_count(member->state, file->question, file->functions);
}

/* Few counters are in use, so each is written with its distance from the last. */
static profdb_error *send(struct profdb_member *member)
{
    const struct profdb_percentile_search *search = member->state;
    struct profdb_buffer *out = profdb_member_write(member, member->slot);
    for (size_t i = 0, last = 0; i < search->counters.count; i++) {
        if (!search->counters.items[i])
            continue;
        profdb_message_put_size(out, i - last);
        profdb_message_put(out, search->counters.items[i]);
        last = i;
    }
    return profdb_member_send(member);
}

static profdb_error *add(struct profdb_member *member, size_t slot, struct profdb_message *piece)
{
    (void)slot;
    struct profdb_percentile_search *search = member->state;
    for (size_t i = 0; profdb_message_has_more(piece);) {
        i += profdb_message_take_index(piece, search->counters.count - i);
        PROFDB_TRY(profdb_message_check(piece));
        PROFDB_TRY(profdb_number_add(&search->counters.items[i], profdb_message_take(piece)));
    }
    return NULL;
}

static profdb_error *end(struct profdb_member *member)
{
    struct profdb_percentile_search *search = member->state;
    struct profdb_buffer *details = member->request.details;
    profdb_percentile_search_end_pass(search);
    profdb_buffer_clear(&details[PROFDB_DETAIL_SEARCH]);
    if (!profdb_percentile_search_is_over(search)) {
        profdb_percentile_search_put(search, &details[PROFDB_DETAIL_SEARCH]);
        return NULL;
    }
    PROFDB_AUTO(buffer) struct profdb_buffer values = {0};
    for (size_t i = 0; i < search->count; i++)
        profdb_message_put(&values, search->values[i]);
    PROFDB_TRY(profdb_buffer_check(&values));
    profdb_message_put_text(&details[PROFDB_DETAIL_PERCENTILES], profdb_buffer_text(&values));
    profdb_member_choose_round(member);
    return NULL;
}

static void cleanup(void *state)
{
    profdb_percentile_search_cleanup(state);
}

const struct profdb_round profdb_round_percentile = {
    sizeof(struct profdb_percentile_search), true, begin, read_file, add, send, end, cleanup};

profdb_error *profdb_round_set_percentiles(const struct profdb_member *member,
                                           struct profdb_asked_file *file)
{
    struct profdb_message found =
        profdb_request_detail(&member->request, PROFDB_DETAIL_PERCENTILES);
    const struct profdb_selector *selector;
    struct profdb_condition *condition;
    for (size_t i = 0; profdb_message_has_more(&found) &&
                       (condition = profdb_percentile_at(file->question, i, &selector));
         i++) {
        struct profdb_message values = {.rest = profdb_message_take_text(&found)};
        size_t all = member->question->functions->all.count,
               own = file->question->functions->all.count;
        PROFDB_AUTO(memory) int64_t *thresholds = NULL;
        PROFDB_TRY(PROFDB_ALLOCATE(thresholds, all));
        PROFDB_TRY(PROFDB_ALLOCATE(condition->thresholds, own));
        for (size_t function = 0; function < all; function++)
            thresholds[function] = profdb_message_take(&values);
        for (size_t function = 0; function < own; function++)
            condition->thresholds[function] = thresholds[file->functions[function]];
        PROFDB_TRY(profdb_message_check(&values));
    }
    return NULL;
}
