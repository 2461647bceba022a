/* Finds the range of a key's values in all the files, so that each makes the same buckets. */
#include "fleet/rounds/rounds.h"
#include "query/groups/value_range.h"

static profdb_error *read_file(struct profdb_member *member, struct profdb_asked_file *file)
{
    return profdb_value_range_measure(file->question, member->state);
}

static profdb_error *send(struct profdb_member *member)
{
    profdb_value_range_put(member->state, profdb_member_write(member, member->slot));
    return profdb_member_send(member);
}

static profdb_error *add(struct profdb_member *member, size_t slot, struct profdb_message *piece)
{
    (void)slot;
    return profdb_value_range_take(member->state, piece);
}

static profdb_error *end(struct profdb_member *member)
{
    profdb_value_range_put(member->state, &member->request.details[PROFDB_DETAIL_RANGE]);
    member->request.round = PROFDB_ROUND_GROUPS;
    return NULL;
}

static void cleanup(void *state)
{
    profdb_value_range_cleanup(state);
}

const struct profdb_round profdb_round_range = {
    sizeof(struct profdb_value_range), true, NULL, read_file, add, send, end, cleanup};
