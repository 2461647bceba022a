/* The nodes of `tree` and `callers` on a graph, and the corrections that make children fit their
 * parent. Each node is estimated on its own, so without these they would not add up.
 *
 * If a node's total is 100, its self cost is exactly 20 and its children are estimated at 30 and
 * 10, then the children become 60 and 20. An exact figure changes only if the input contradicts
 * itself, and is then marked as an estimate.
 */
#pragma once

#include "query/rows/row_list.h"

struct profdb_pending_node {
    struct profdb_pending_row row; /* toward callees, its self cost is set when it is expanded */
    size_t first, end;             /* its range of the expansion's incoming edges */
    size_t siblings_end;           /* where the ranges of all its siblings end */
    bool folds;         /* deeper calls of its label count here, and get no nodes of their own */
    bool all_estimated; /* no figure at or beneath it is exact */
};

/* A growable array, as in base/array.h. */
struct profdb_pending_nodes {
    struct profdb_pending_node *items;
    size_t count;
    size_t capacity;
};

/* A sum of exact and estimated terms. A double cannot hold every cost, so an integer is kept too.
 */
struct profdb_mixed_sum {
    double estimate; /* of all the terms */
    int64_t exact;   /* of the exact terms */
    bool estimated;  /* some term is an estimate */
    bool known;      /* it has a term */
};

/* Scales the children's totals so that they and a rest add up to `total`, and gives that rest. It
 * is `rest` itself if that is exact and fits; an estimated one is scaled along with the children.
 */
int64_t profdb_nodes_fit_totals(struct profdb_pending_node *children, size_t count, int64_t total,
                                const struct profdb_mixed_sum *rest);

/* Keeps the estimated calls and self costs of a node's callers within the node's own. `has_roots`
 * says whether some of its calls have no caller. */
void profdb_nodes_fit_callers(struct profdb_pending_node *callers, size_t count,
                              const struct profdb_pending_node *node, bool has_roots);

/* Removes the nodes from `first` on that are estimated to be nothing. This is what ends a cycle. */
void profdb_nodes_drop_empty(struct profdb_pending_nodes *nodes, size_t first);
