/* Prepares for the single calls to be read: finds the types of the columns of attributes, and the
 * files that cannot give their calls. A file is read for that only if either is asked for.
 */
#include "fleet/rounds/rounds.h"
#include "query/kept/attribute_columns.h"
#include "query/rows/call_listing.h"

static profdb_error *begin(struct profdb_member *member)
{
    struct profdb_message columns = profdb_request_detail(&member->request, PROFDB_DETAIL_COLUMNS);
    return profdb_attribute_columns_take(member->state, &columns);
}

static profdb_error *keep_calls(struct profdb_asked_file *file, profdb_result **kept)
{
    PROFDB_AUTO(result) profdb_result *calls = NULL;
    PROFDB_TRY(profdb_answer_calls(file->question, &calls));
    return profdb_result_keep(calls, NULL, kept);
}

static profdb_error *read_file(struct profdb_member *member, struct profdb_asked_file *file)
{
    PROFDB_AUTO(result) profdb_result *calls = NULL;
    bool has_columns = profdb_attribute_columns_wanted(member->state);
    if (has_columns || member->request.skip)
        PROFDB_TRY(keep_calls(file, &calls));
    if (has_columns)
        PROFDB_TRY(profdb_attribute_columns_note(member->state, calls, &file->db->task));
    return profdb_member_note(member, file);
}

static profdb_error *send(struct profdb_member *member)
{
    profdb_attribute_columns_put(member->state, profdb_member_write(member, member->slot));
    return profdb_member_send(member);
}

static profdb_error *add(struct profdb_member *member, size_t slot, struct profdb_message *piece)
{
    (void)slot;
    return profdb_attribute_columns_take(member->state, piece);
}

static profdb_error *end(struct profdb_member *member)
{
    const char *absent = profdb_attribute_columns_absent(member->state);
    if (absent && member->findings.selected_any)
        return profdb_attribute_absent_error(absent, &member->request.vocabulary.keys);
    struct profdb_buffer *columns = &member->request.details[PROFDB_DETAIL_COLUMNS];
    profdb_buffer_clear(columns);
    profdb_attribute_columns_put(member->state, columns);
    PROFDB_AUTO(call_listing) struct profdb_call_listing *none = NULL;
    profdb_result *plain;
    PROFDB_TRY(profdb_call_listing_new(member->question, 0, &none));
    PROFDB_TRY(profdb_call_listing_stream(none, "calls", PROFDB_UNKNOWN, &plain));
    PROFDB_TRY(profdb_member_answer(member, plain));
    PROFDB_AUTO(result) profdb_result *narrow = PROFDB_MOVE(member->answer);
    return profdb_attribute_columns_add(member->state, narrow, &member->answer);
}

static void cleanup(void *state)
{
    profdb_attribute_columns_cleanup(state);
}

const struct profdb_round profdb_round_calls = {
    sizeof(struct profdb_attribute_columns), true, begin, read_file, add, send, end, cleanup};

profdb_error *profdb_round_list_calls(const struct profdb_member *member,
                                      struct profdb_asked_file *file, profdb_result **result)
{
    if (!profdb_attribute_columns_wanted(member->state))
        return keep_calls(file, result);
    PROFDB_AUTO(result) profdb_result *calls = NULL;
    PROFDB_TRY(keep_calls(file, &calls));
    return profdb_attribute_columns_add(member->state, calls, result);
}
