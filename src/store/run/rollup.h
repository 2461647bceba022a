/* The flat profiles of a new run, by function, file and library, from what each path cost. */
#pragma once

#include "store/run/paths.h"

/* What one path cost, summed over all threads but the async lanes. */
struct profdb_path_rollup {
    bool present; /* it or a path below it has a cost; otherwise the rest is not set */
    int64_t calls, self, total;
};

/* Marks a path as present. If it was not, it starts with this self cost and no calls. */
static inline struct profdb_path_rollup *profdb_path_cost_touch(struct profdb_path_rollup *cost,
                                                                int64_t self)
{
    if (!cost->present)
        *cost = (struct profdb_path_rollup){true, PROFDB_UNKNOWN, self, PROFDB_UNKNOWN};
    return cost;
}

/* Stores one metric's profiles and sets its total. `costs` has each path's calls and self. */
profdb_error *profdb_rollup_store(struct profdb_storing *storing, const struct profdb_paths *paths,
                                  uint32_t metric, struct profdb_path_rollup *costs);
