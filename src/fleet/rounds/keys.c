/* Adds up the keys that the selected calls have, for `breakdown` without a key. */
#include "fleet/rounds/rounds.h"
#include "query/reports/key_list.h"

static profdb_error *read_file(struct profdb_member *member, struct profdb_asked_file *file)
{
    PROFDB_TRY(profdb_key_usages_count(file->question, member->state));
    return profdb_member_note(member, file);
}

static profdb_error *send(struct profdb_member *member)
{
    const struct profdb_key_usages *counts = member->state;
    struct profdb_buffer *out = profdb_member_write(member, member->slot);
    for (uint32_t i = 0; i < counts->usages.count; i++) {
        profdb_message_put_text(out, profdb_intern_text(&counts->keys, i));
        profdb_message_put(out, counts->usages.items[i].calls);
        profdb_message_put(out, counts->usages.items[i].numeric);
    }
    return profdb_member_send(member);
}

static profdb_error *add(struct profdb_member *member, size_t slot, struct profdb_message *piece)
{
    (void)slot;
    while (profdb_message_has_more(piece)) {
        struct profdb_text key = profdb_message_take_text(piece);
        int64_t calls = profdb_message_take(piece);
        PROFDB_TRY(profdb_key_usages_add(member->state, key, calls, profdb_message_take(piece)));
    }
    return NULL;
}

static profdb_error *end(struct profdb_member *member)
{
    profdb_result *result;
    PROFDB_TRY(profdb_key_usages_result(member->question, member->state, &result));
    return profdb_member_answer(member, result);
}

static void cleanup(void *state)
{
    profdb_key_usages_cleanup(state);
}

const struct profdb_round profdb_round_keys = {
    sizeof(struct profdb_key_usages), true, NULL, read_file, add, send, end, cleanup};
