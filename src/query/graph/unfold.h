/* Unfolds a network into a tree, one node at a time, toward callees or toward callers.
 *
 *     PROFDB_TRY(profdb_unfolding_start(&unfolding, scope, false, &nodes));
 *     struct profdb_pending_node node = nodes.items[--nodes.count];
 *     PROFDB_TRY(profdb_unfolding_expand(&unfolding, &node, &nodes));
 *
 * A node is the loads that some arcs bring to vertices of one label. Nodes must be grown in
 * pre-order. Toward callees, a node's total is always its self plus its children's totals.
 *
 * A graph does not say how deep recursion went, and sharing in proportion would go on for ever. So
 * from an estimate whose label is already above it, recursion is folded whatever the query says.
 * The exception is a tangle of cycles, where that costs a walk a node and shares soon thin out.
 */
#pragma once

#include "graph/flow.h"
#include "query/graph/network_scope.h"

struct profdb_pending_node {
    struct profdb_pending_row row; /* toward callees, its self cost is set when it is expanded */
    size_t first, end;             /* of its inflows */
    size_t siblings_end;           /* of those of its siblings too */
    bool folds;                    /* recursion returns to it, or to a node above that folds */
    bool doubtful;                 /* nothing at or beneath it is exact */
};

/* An array. */
struct profdb_pending_nodes {
    struct profdb_pending_node *items;
    size_t count;
    size_t capacity;
};

struct profdb_inflow {
    uint32_t arc, label;
    struct profdb_load loads[PROFDB_CHARGE_COUNT];
};

/* Toward callers there is a network and a flow for each figure; toward callees, only the first. */
struct profdb_unfolding {
    int64_t least; /* nodes with less will be cut, so need no care */
    struct profdb_scope *scope;
    bool upward;
    int flow_count;
    struct profdb_charges charges;
    struct profdb_flow flows[PROFDB_CHARGE_COUNT];
    uint32_t *labels;             /* of each vertex */
    struct profdb_network merged; /* by label */
    uint32_t *tangles; /* for each of its components, the arcs that leave the labels in it */
    PROFDB_ARRAY(struct profdb_inflow) inflows;
    PROFDB_ARRAY(uint32_t) path;            /* the labels of the nodes above */
    uint32_t *frames;                       /* for each label, how often it is on the path */
    bool *takes_returns;                    /* and whether one of those nodes folds */
    const struct profdb_pending_node *node; /* whose flows are running */
    bool folded_estimates;                  /* recursion was folded unasked */
};

/* Fills an unfolding that is zeroed but for `least`, and appends the roots. */
PROFDB_MUST_CHECK profdb_error *profdb_unfolding_start(struct profdb_unfolding *unfolding,
                                                       struct profdb_scope *scope, bool upward,
                                                       struct profdb_pending_nodes *roots);

/* Completes a node's figures, and appends its children. `node` must not be in the array. */
PROFDB_MUST_CHECK profdb_error *profdb_unfolding_expand(struct profdb_unfolding *unfolding,
                                                        struct profdb_pending_node *node,
                                                        struct profdb_pending_nodes *children);

/* The arcs followed so far. */
int64_t profdb_unfolding_work(const struct profdb_unfolding *unfolding);

void profdb_unfolding_cleanup(struct profdb_unfolding *unfolding);
