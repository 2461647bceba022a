/* The flat profile of a network, for any grouping of its vertices.
 *
 *     PROFDB_AUTO(totals) struct profdb_totals totals = {.count = library_count};
 *     PROFDB_TRY(PROFDB_ALLOCATE(totals.group_of, network->vertices.count));
 *     ... fill group_of ...
 *     PROFDB_TRY(profdb_totals_compute(&totals, network));
 *
 * A group's total is the cost with any of it on the stack, counted once. It is exact where it was
 * recorded, where each way into the group is certainly beneath it or certainly not, and where its
 * bounds meet. No total exceeds the network's.
 */
#pragma once

#include "graph/network.h"

/* What is not recorded is PROFDB_UNKNOWN, and counts as exact. */
struct profdb_group_total {
    bool present;      /* it has a vertex */
    int64_t calls;     /* all of them */
    int64_t entries;   /* calls from outside the group */
    int64_t outermost; /* calls with none of the group above them; unknown unless exact */
    int64_t self, total;
    bool calls_exact, entries_exact, self_exact, total_exact;
    bool one_function; /* it is all of one function, so what is known of that holds for it */
};

struct profdb_totals {
    size_t count;       /* of groups */
    uint32_t *group_of; /* each vertex's, or PROFDB_NONE; owned. That of the outside is set here */
    struct profdb_group_total *rows;
};

PROFDB_MUST_CHECK profdb_error *profdb_totals_compute(struct profdb_totals *totals,
                                                      const struct profdb_network *network);
void profdb_totals_cleanup(struct profdb_totals *totals);
