/* Expands a network into a tree, one node at a time, toward callees or toward callers.
 *
 *     PROFDB_TRY(profdb_expansion_start(&expansion, scope, false, &nodes));
 *     struct profdb_pending_node node = nodes.items[--nodes.count];
 *     PROFDB_TRY(profdb_expansion_expand(&expansion, &node, &nodes));
 *
 * A node stands for part of the cost of one label: the portions that some edges bring to it from
 * the node's parent. To expand a node, a flow (graph/flow.h) carries those portions through the
 * label's vertices. What comes out is grouped by label, and each group is a child.
 *
 * Nodes must be expanded in pre-order, though any may be skipped. Toward callees, a node's total is
 * always its self cost plus its children's totals.
 *
 * A graph does not record how deep a recursion went, and dividing in proportion would go on for
 * ever. So once an estimated node repeats a label that is above it, recursion is folded from there
 * down, whatever the query says. Very large cycles are the exception: folding would walk the entire
 * cycle for each node, and their portions soon fall below the cut anyway.
 */
#pragma once

#include "graph/flow.h"
#include "query/graph/network_scope.h"
#include "query/graph/tree_fitting.h"

/* An edge by which a node is reached from its parent. */
struct profdb_incoming_edge {
    uint32_t edge;  /* its number, which is the same in each flow's network */
    uint32_t label; /* of the vertex that it leads to; PROFDB_NONE for the outside */
    struct profdb_portion portions[PROFDB_FIGURE_COUNT]; /* what each flow carries along it */
};

struct profdb_expansion {
    int64_t least; /* a node with a smaller total will be cut, so a rough figure will do */
    struct profdb_scope *scope;
    bool upward; /* the tree leads toward callers */

    /* Toward callers there is a flow for each figure, over the attribution's networks. Toward
     * callees there is one, over the scope's network. */
    int flow_count;
    struct profdb_attribution attribution;
    struct profdb_flow flows[PROFDB_FIGURE_COUNT];
    struct profdb_pending_node node; /* a copy of the one whose portions the flows carry */

    uint32_t *labels;             /* of each vertex */
    struct profdb_network merged; /* with one vertex for each label */
    uint32_t *cycle_sizes; /* for each cycle of `merged`, how many edges its labels call along */

    /* A stack that holds those of the nodes on the path, and of their siblings and children. */
    PROFDB_ARRAY(struct profdb_incoming_edge) incoming_edges;
    PROFDB_ARRAY(uint32_t) path; /* the labels from the root to the node last expanded */
    uint32_t *times_on_path;     /* for each label, how often it is on the path */
    bool *folds_on_path;         /* for each label, whether a node of it on the path folds */
    bool folded_estimates;       /* recursion was folded though the query did not ask for it */
};

/* Fills an expansion that is zeroed but for `least`, and appends the roots. */
profdb_error *profdb_expansion_start(struct profdb_expansion *expansion, struct profdb_scope *scope,
                                     bool upward, struct profdb_pending_nodes *roots);

/* Completes a node's figures, and appends its children. `node` must not be in the array. */
profdb_error *profdb_expansion_expand(struct profdb_expansion *expansion,
                                      struct profdb_pending_node *node,
                                      struct profdb_pending_nodes *children);

/* How many edges have been followed so far, for a caller that keeps a budget. */
int64_t profdb_expansion_steps(const struct profdb_expansion *expansion);

void profdb_expansion_cleanup(struct profdb_expansion *expansion);
