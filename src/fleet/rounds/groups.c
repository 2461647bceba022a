/* Groups the calls of all the files by value, for `breakdown`.
 *
 * Percentiles do not add up, so each call goes to the slot of its value, as a few bytes. That slot
 * has all the calls of its groups, and sends on those groups that may be shown. If the cut leaves
 * others, a second round sends their calls to one slot, as one group.
 */
#include "fleet/rounds/rounds.h"
#include "query/reports/breakdown.h"

enum {
    PIECE_BYTES = 128 * 1024
};

enum content {
    SCOPE,  /* a worker's total, which it sends to every slot, since `min` may be a share of it */
    CALLS,  /* a chunk */
    COUNTS, /* of a slot's groups */
    ROWS,
};

struct grouping {
    struct profdb_member *member;
    struct profdb_value_range range;
    struct profdb_breakdown *breakdown; /* of the whole fleet */
    struct profdb_value_set shown;      /* in the round of the others */

    struct profdb_buffer *outgoing; /* calls for each slot; NULL until a file is read */

    struct profdb_group_table *table; /* NULL until calls are added */
    size_t scope_slot;                /* plus one: the slot whose totals are added up */
};

static void cleanup(void *state)
{
    struct grouping *grouping = state;
    for (size_t i = 0; grouping->outgoing && i < grouping->member->request.slots; i++)
        profdb_buffer_cleanup(&grouping->outgoing[i]);
    free(grouping->outgoing);
    profdb_group_table_free(grouping->table);
    profdb_value_set_cleanup(&grouping->shown);
    profdb_breakdown_free(grouping->breakdown);
    profdb_value_range_cleanup(&grouping->range);
}

static bool is_of_others(const struct profdb_member *member)
{
    return member->request.round == PROFDB_ROUND_OTHERS;
}

static struct profdb_rank rank_alike(void *context, struct profdb_group_value value,
                                     const int64_t *statistics)
{
    (void)context, (void)value, (void)statistics;
    return (struct profdb_rank){0, 0};
}

static void put_counts(const struct profdb_value_groups *groups, struct profdb_buffer *out)
{
    profdb_message_put(out, groups->calls.total);
    profdb_message_put(out, groups->calls.overlaps);
    profdb_message_put(out, groups->count);
    profdb_message_put(out, groups->shown);
}

/* Every slot that has groups has the whole total. */
static void take_counts(struct profdb_value_groups *groups, struct profdb_message *message)
{
    int64_t total = profdb_message_take(message);
    groups->calls.total = total ?: groups->calls.total;
    groups->calls.overlaps |= profdb_message_take(message) != 0;
    groups->count += profdb_message_take(message);
    int64_t shown = groups->shown + profdb_message_take(message);
    groups->shown = MIN(shown, groups->calls.question->cut.limit);
}

static profdb_error *take_rows(struct profdb_value_groups *groups, struct profdb_message *message)
{
    while (profdb_message_has_more(message))
        PROFDB_TRY(profdb_value_groups_add(groups, profdb_message_take_text(message)));
    return profdb_message_check(message);
}

static profdb_error *list_shown(struct grouping *grouping)
{
    struct profdb_message rows =
        profdb_request_detail(&grouping->member->request, PROFDB_DETAIL_SHOWN);
    profdb_message_take_text(&rows); /* the counts */
    while (profdb_message_has_more(&rows)) {
        int64_t statistics[PROFDB_STATISTICS];
        struct profdb_sorted_row row = {.numbers = statistics, .count = PROFDB_STATISTICS};
        profdb_row_decode(profdb_message_take_text(&rows), &row);
        PROFDB_TRY(profdb_value_set_add(&grouping->shown, profdb_group_value_of(row.text)));
    }
    return profdb_message_check(&rows);
}

static profdb_error *begin(struct profdb_member *member)
{
    struct grouping *grouping = member->state;
    struct profdb_message range = profdb_request_detail(&member->request, PROFDB_DETAIL_RANGE);
    grouping->member = member;
    if (range.rest.length)
        PROFDB_TRY(profdb_value_range_take(&grouping->range, &range));
    PROFDB_TRY(profdb_breakdown_new(member->question, &grouping->range, &grouping->breakdown));
    if (!is_of_others(member))
        return NULL;
    member->question->cut = PROFDB_NO_CUT;
    grouping->breakdown->groups.rank = rank_alike;
    return list_shown(grouping);
}

/* ---- From files to slots ---- */

static profdb_error *send_calls(struct grouping *grouping, size_t slot)
{
    struct profdb_buffer *calls = &grouping->outgoing[slot];
    PROFDB_TRY(profdb_call_chunk_end(calls));
    struct profdb_buffer *out = profdb_member_write(grouping->member, slot);
    profdb_message_put(out, CALLS);
    profdb_message_put_text(out, profdb_buffer_text(calls));
    profdb_buffer_clear(calls);
    return profdb_member_send(grouping->member);
}

/* The seed differs from those with which a slot splits its own groups. */
static profdb_error *route_calls(void *context, struct profdb_text chunk)
{
    struct grouping *grouping = context;
    bool of_others = is_of_others(grouping->member);
    struct profdb_valued_call call;
    for (const char *start = chunk.data; profdb_call_chunk_take(&chunk, &call);
         start = chunk.data) {
        if (of_others && call.value.number)
            continue;
        uint64_t hash = profdb_group_value_hash(call.value, UINT32_MAX);
        size_t slot = (hash >> 32) * grouping->member->request.slots >> 32;
        profdb_buffer_append(&grouping->outgoing[slot], profdb_text_between(start, chunk.data));
        if (grouping->outgoing[slot].length >= PIECE_BYTES)
            PROFDB_TRY(send_calls(grouping, slot));
    }
    return NULL;
}

static profdb_error *read_file(struct profdb_member *member, struct profdb_asked_file *file)
{
    struct grouping *grouping = member->state;
    struct profdb_valued_calls *all = &grouping->breakdown->groups.calls;
    struct profdb_valued_calls own = {file->question, all->regroup, all->context,
                                      .shown = is_of_others(member) ? &grouping->shown : NULL};
    if (!grouping->outgoing)
        PROFDB_TRY(PROFDB_ALLOCATE(grouping->outgoing, member->request.slots));
    PROFDB_TRY(profdb_valued_calls_walk(&own, route_calls, grouping));
    all->overlaps |= own.overlaps;
    PROFDB_TRY(profdb_number_add(&all->total, own.total));
    return profdb_member_note(member, file);
}

static profdb_error *send_rest(struct grouping *grouping)
{
    const struct profdb_valued_calls *calls = &grouping->breakdown->groups.calls;
    for (size_t slot = 0; slot < grouping->member->request.slots; slot++) {
        PROFDB_TRY(profdb_buffer_check(&grouping->outgoing[slot]));
        if (grouping->outgoing[slot].length)
            PROFDB_TRY(send_calls(grouping, slot));
        struct profdb_buffer *out = profdb_member_write(grouping->member, slot);
        profdb_message_put(out, SCOPE);
        profdb_message_put(out, calls->total);
        profdb_message_put(out, calls->overlaps);
        PROFDB_TRY(profdb_member_send(grouping->member));
    }
    return NULL;
}

/* ---- From slots to the coordinator ---- */

static profdb_error *add_scope(struct grouping *grouping, size_t slot, struct profdb_message *piece)
{
    struct profdb_valued_calls *calls = &grouping->breakdown->groups.calls;
    grouping->scope_slot = grouping->scope_slot ?: slot + 1;
    int64_t total = profdb_message_take(piece);
    calls->overlaps |= profdb_message_take(piece) != 0;
    return grouping->scope_slot == slot + 1 ? profdb_number_add(&calls->total, total) : NULL;
}

static profdb_error *add(struct profdb_member *member, size_t slot, struct profdb_message *piece)
{
    struct grouping *grouping = member->state;
    switch (profdb_message_take(piece)) {
    case SCOPE:
        return add_scope(grouping, slot, piece);
    case COUNTS:
        take_counts(&grouping->breakdown->groups, piece);
        return NULL;
    case ROWS:
        return take_rows(&grouping->breakdown->groups, piece);
    default:
        if (!grouping->table)
            PROFDB_TRY(profdb_group_table_new(
                member->db->folder, member->request.kind == PROFDB_RUN_CALLS, &grouping->table));
        return profdb_group_table_add(grouping->table, profdb_message_take_text(piece));
    }
}

static profdb_error *choose(struct grouping *grouping)
{
    return grouping->table
               ? profdb_value_groups_choose(&grouping->breakdown->groups, grouping->table)
               : NULL;
}

static profdb_error *send_rows(struct profdb_member *member, struct profdb_spool *rows)
{
    struct profdb_buffer *out = NULL;
    for (PROFDB_EACH_RECORD(row, rows)) {
        if (!out)
            profdb_message_put(out = profdb_member_write(member, member->slot), ROWS);
        profdb_message_put_text(out, row->payload);
        if (out->length < PIECE_BYTES)
            continue;
        out = NULL;
        PROFDB_TRY(profdb_member_send(member));
    }
    return out ? profdb_member_send(member) : NULL;
}

static profdb_error *send(struct profdb_member *member)
{
    struct grouping *grouping = member->state;
    struct profdb_value_groups *groups = &grouping->breakdown->groups;
    if (grouping->outgoing)
        return send_rest(grouping);
    if (!grouping->scope_slot)
        return NULL;
    PROFDB_TRY(choose(grouping));
    struct profdb_buffer *out = profdb_member_write(member, member->slot);
    profdb_message_put(out, COUNTS);
    put_counts(groups, out);
    PROFDB_TRY(profdb_member_send(member));
    return groups->chosen ? send_rows(member, groups->chosen) : NULL;
}

/* ---- The answer ---- */

static profdb_error *answer(struct grouping *grouping)
{
    profdb_result *result;
    PROFDB_TRY(profdb_breakdown_result(&grouping->breakdown, &result));
    return profdb_member_answer(grouping->member, result);
}

static profdb_error *ask_for_others(struct grouping *grouping)
{
    struct profdb_value_groups *groups = &grouping->breakdown->groups;
    struct profdb_buffer *out = &grouping->member->request.details[PROFDB_DETAIL_SHOWN];
    PROFDB_AUTO(buffer) struct profdb_buffer bytes = {0};
    put_counts(groups, &bytes);
    PROFDB_TRY(profdb_buffer_check(&bytes));
    profdb_message_put_text(out, profdb_buffer_text(&bytes));
    for (int64_t i = 0; i < groups->shown; i++) {
        int64_t statistics[PROFDB_STATISTICS];
        struct profdb_sorted_row row = {.numbers = statistics, .count = PROFDB_STATISTICS};
        PROFDB_TRY(profdb_row_sorter_take(&groups->rows, &row));
        PROFDB_TRY(profdb_row_encode(&row, &bytes));
        profdb_message_put_text(out, profdb_buffer_text(&bytes));
    }
    grouping->member->request.round = PROFDB_ROUND_OTHERS;
    return NULL;
}

static profdb_error *end_others(struct grouping *grouping)
{
    struct profdb_member *member = grouping->member;
    PROFDB_AUTO(breakdown) struct profdb_breakdown *others = PROFDB_MOVE(grouping->breakdown);
    PROFDB_AUTO(breakdown) struct profdb_breakdown *whole = NULL;
    PROFDB_TRY(profdb_breakdown_new(member->question, &grouping->range, &whole));
    struct profdb_value_groups *groups = &whole->groups;
    grouping->breakdown = PROFDB_MOVE(whole);
    if (!others->groups.chosen)
        return profdb_message_check(&(struct profdb_message){.failed = true});
    for (PROFDB_EACH_RECORD(row, others->groups.chosen))
        profdb_row_decode(row->payload, &(struct profdb_sorted_row){.numbers = groups->others,
                                                                    .count = PROFDB_STATISTICS});
    struct profdb_message shown = profdb_request_detail(&member->request, PROFDB_DETAIL_SHOWN);
    take_counts(groups, &(struct profdb_message){.rest = profdb_message_take_text(&shown)});
    PROFDB_TRY(take_rows(groups, &shown));
    PROFDB_TRY(profdb_value_groups_sort(groups));
    return answer(grouping);
}

static profdb_error *end(struct profdb_member *member)
{
    struct grouping *grouping = member->state;
    struct profdb_value_groups *groups = &grouping->breakdown->groups;
    PROFDB_TRY(choose(grouping));
    if (is_of_others(member))
        return end_others(grouping);
    /* A lone group is not cut, but it has been dropped by now. */
    if (groups->count == groups->shown + 1) {
        member->request.query.limit = 0;
        member->request.query.min = NULL;
        return NULL;
    }
    PROFDB_TRY(profdb_value_groups_sort(groups));
    return groups->count > groups->shown ? ask_for_others(grouping) : answer(grouping);
}

const struct profdb_round profdb_round_groups = {
    sizeof(struct grouping), true, begin, read_file, add, send, end, cleanup};
