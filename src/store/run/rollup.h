/* The flat profiles of a new run, by function, file and library, from what each path cost. */
#pragma once

#include "store/run/paths.h"

/* Over all threads but async lanes. */
struct profdb_path_cost {
    bool present; /* until then, the rest is not set */
    int64_t calls, self, total;
};

/* Marks a path as present, as one that so far only leads to others. */
static inline struct profdb_path_cost *profdb_path_cost_touch(struct profdb_path_cost *cost,
                                                              int64_t self)
{
    if (!cost->present)
        *cost = (struct profdb_path_cost){true, PROFDB_UNKNOWN, self, PROFDB_UNKNOWN};
    return cost;
}

/* Stores one metric's profiles and sets its total. `costs` has each path's calls and self. */
PROFDB_MUST_CHECK profdb_error *profdb_rollup_store(struct profdb_storing *storing,
                                                    const struct profdb_paths *paths,
                                                    uint32_t metric,
                                                    struct profdb_path_cost *costs);
