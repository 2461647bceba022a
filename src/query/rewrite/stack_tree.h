/* The tree of rewritten stacks, after `by`, `split` and `fold_recursion`.
 *
 *     PROFDB_AUTO(tree) struct profdb_tree tree = {0};
 *     PROFDB_TRY(profdb_tree_build(question, PROFDB_TREE_SCOPE, &tree));
 *
 * Node 0 stands above the roots, and has no label. A node always comes after its parent.
 */
#pragma once

#include "query/rewrite/labels.h"

enum profdb_tree_shape {
    /* Stacks cut above their outermost selected call. A node's total includes its children's. */
    PROFDB_TREE_SCOPE,
    /* The whole stacks of the selected calls. A node has the figures of those that end in it, and
     * its total is the cost for which they are the innermost selected call. */
    PROFDB_TREE_CALLERS,
};

struct profdb_node {
    uint32_t parent;
    uint32_t label;
    uint32_t first_child; /* 0 if none */
    uint32_t next_sibling;
    struct profdb_figures figures;
};

struct profdb_tree {
    struct profdb_labels labels;
    PROFDB_ARRAY(struct profdb_node) nodes;
    PROFDB_ARRAY(int64_t)
    folded;        /* by label, once any is folded: calls merged into an outer node */
    int64_t total; /* of the scope */
};

/* Fills a zeroed tree, and gives the question's cut its total. The question must outlive the tree.
 */
profdb_error *profdb_tree_build(struct profdb_question *question, enum profdb_tree_shape shape,
                                struct profdb_tree *tree);
void profdb_tree_cleanup(struct profdb_tree *tree);

/* For building a tree in another way: gives a zeroed one its node 0, and then the others. */
profdb_error *profdb_tree_begin(struct profdb_question *question, struct profdb_tree *tree);
profdb_error *profdb_tree_add_node(struct profdb_tree *tree, uint32_t parent, uint32_t label,
                                   uint32_t *node);

/* A position in a depth-first traversal, in which each node is entered and then left. Start it
 * zeroed. */
struct profdb_traversal {
    uint32_t node;
    bool leaving;
};

/* Moves on, and says whether there was another position. Node 0 is not part of it. */
static inline bool profdb_tree_traverse(const struct profdb_tree *tree, struct profdb_traversal *at)
{
    const struct profdb_node *node = &tree->nodes.items[at->node];
    if (!at->leaving)
        *at = (struct profdb_traversal){node->first_child ? node->first_child : at->node,
                                        !node->first_child};
    else
        *at = (struct profdb_traversal){node->next_sibling ? node->next_sibling : node->parent,
                                        !node->next_sibling};
    return at->node != 0;
}
