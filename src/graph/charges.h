/* The selected calls of a network, charged to their callers.
 *
 *     PROFDB_AUTO(charges) struct profdb_charges charges = {0};
 *     PROFDB_TRY(profdb_charges_build(&charges, network, group_of));
 *
 * These are three networks of one shape: the selected vertices and their ancestors. Only selected
 * vertices have self cost. An arc's `cost` is one figure of the selected calls at or beneath it,
 * and its `calls` and `self` are still the original arc's, where those are exact.
 */
#pragma once

#include "graph/network.h"

enum profdb_charge {
    PROFDB_CHARGE_TOTAL, /* the cost for which they are the innermost selected call */
    PROFDB_CHARGE_CALLS,
    PROFDB_CHARGE_SELF,
    PROFDB_CHARGE_COUNT,
};

struct profdb_charges {
    struct profdb_network of[PROFDB_CHARGE_COUNT];
};

/* `merged_by` is NULL, or gives each vertex's group. A call from a selected vertex of the same
 * group is then not counted. */
PROFDB_MUST_CHECK profdb_error *profdb_charges_build(struct profdb_charges *charges,
                                                     const struct profdb_network *network,
                                                     const uint32_t *merged_by);
void profdb_charges_cleanup(struct profdb_charges *charges);
