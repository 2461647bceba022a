/* The flat profile of a network, for any grouping of its vertices, such as by function or library.
 *
 *     PROFDB_AUTO(totals) struct profdb_totals totals = {.count = library_count};
 *     PROFDB_TRY(PROFDB_ALLOCATE(totals.group_of, network->vertices.count));
 *     ... fill group_of ...
 *     PROFDB_TRY(profdb_totals_compute(&totals, network));
 *
 * A group's total is the cost during which any of its vertices is on the stack, counted once. It is
 * exact if the input recorded it, if each edge into the group is certainly beneath the group or
 * certainly not, or if its lower and upper bounds meet. No total exceeds the network's.
 */
#pragma once

#include "graph/network.h"

/* A figure that the input does not record is PROFDB_UNKNOWN, and counts as exact. */
struct profdb_group_total {
    bool present;      /* the group has a vertex */
    int64_t calls;     /* all the calls of its vertices */
    int64_t entries;   /* calls from outside the group */
    int64_t outermost; /* calls with none of the group above them; unknown unless exact */
    int64_t self, total;
    bool calls_exact, entries_exact, self_exact, total_exact;
    bool one_function; /* it is exactly one function, whose recorded figures therefore apply */
};

struct profdb_totals {
    size_t count;                    /* of groups */
    uint32_t *group_of;              /* each vertex's group, or PROFDB_NONE; the cleanup frees it */
    struct profdb_group_total *rows; /* the result: one for each group */
};

profdb_error *profdb_totals_compute(struct profdb_totals *totals,
                                    const struct profdb_network *network);
void profdb_totals_cleanup(struct profdb_totals *totals);
