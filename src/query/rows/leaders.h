/* The best `limit` ranks so far, by which a row that will be cut is dropped as soon as it comes.
 *
 *     PROFDB_TRY(profdb_leaders_offer(&leaders, limit, (struct profdb_rank){total, id}, &leads));
 */
#pragma once

#include "base/array.h"

/* The higher score comes first, and then the lower tie. */
struct profdb_rank {
    int64_t score;
    int64_t tie;
};

static inline bool profdb_rank_precedes(struct profdb_rank a, struct profdb_rank b)
{
    return a.score != b.score ? a.score > b.score : a.tie < b.tie;
}

/* An array, which is a heap with the worst first. */
struct profdb_leaders {
    struct profdb_rank *items;
    size_t count;
    size_t capacity;
};

/* Says whether the rank is now a leader. For a very high limit none is kept, and every rank leads.
 */
profdb_error *profdb_leaders_offer(struct profdb_leaders *leaders, int64_t limit,
                                   struct profdb_rank rank, bool *leads);

/* Whether there are `limit` leaders, and all come before the rank. */
static inline bool profdb_leaders_precede(const struct profdb_leaders *leaders, int64_t limit,
                                          struct profdb_rank rank)
{
    return leaders->count && (int64_t)leaders->count == limit &&
           profdb_rank_precedes(leaders->items[0], rank);
}
