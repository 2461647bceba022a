/* The attributes that open calls had when their process forked, for their copies in the child.
 *
 *     PROFDB_TRY(profdb_recorded_forks_add(&forks, fork, depth, attrs));      in the parent
 *     struct profdb_text copied = profdb_recorded_forks_find(&forks, fork, depth);
 *
 * The parent's record of a fork is always read before any of its child's.
 */
#pragma once

#include "base/intern.h"

struct profdb_recorded_forks {
    struct profdb_intern attrs; /* an outer call has the same ones at many forks */
    struct profdb_map by_call;  /* a number in `attrs` for each pair of a fork's id and a depth */
};

static inline void profdb_recorded_forks_cleanup(struct profdb_recorded_forks *forks)
{
    profdb_intern_cleanup(&forks->attrs);
    profdb_map_cleanup(&forks->by_call);
}

static inline profdb_error *profdb_recorded_forks_add(struct profdb_recorded_forks *forks,
                                                      uint32_t fork, uint32_t depth,
                                                      struct profdb_text attrs)
{
    uint32_t number;
    PROFDB_TRY(profdb_intern_add(&forks->attrs, attrs, &number));
    return profdb_map_put(&forks->by_call, profdb_map_pair(fork, depth), number);
}

/* Empty if the call had none. */
static inline struct profdb_text
profdb_recorded_forks_find(const struct profdb_recorded_forks *forks, uint32_t fork, uint32_t depth)
{
    uint32_t number = profdb_map_get(&forks->by_call, profdb_map_pair(fork, depth));
    return number == PROFDB_NONE ? (struct profdb_text){0}
                                 : profdb_intern_text(&forks->attrs, number);
}
