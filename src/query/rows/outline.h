/* Streams a tree as rows in pre-order: sorted, cut, and unfolded no further than the cut.
 *
 * Each parent that loses children to the cut gets one last child that stands for them all.
 */
#pragma once

#include "query/rewrite/tree.h"

struct profdb_branch {
    uint32_t label;
    uint32_t depth;
    uint32_t first, end; /* the unfolder's own */
    struct profdb_figures figures;
};

/* An array. */
struct profdb_branches {
    struct profdb_branch *items;
    size_t count;
    size_t capacity;
};

/* How to read one kind of tree out of a profdb_tree. */
struct profdb_unfolder {
    const char *report;
    enum profdb_tree_shape shape;
    /* Makes the state for `unfold`. This and `free` may be NULL. */
    profdb_error *(*prepare)(const struct profdb_tree *tree, void **state);
    void (*free)(void *state);
    /* Appends a branch's children, or the roots if it is NULL. The outline sets their depth. */
    profdb_error *(*unfold)(const struct profdb_tree *tree, const void *state,
                            const struct profdb_branch *parent, struct profdb_branches *children);
};

/* Builds the question's tree, and takes the question. */
PROFDB_MUST_CHECK profdb_error *profdb_outline_stream(struct profdb_question **question,
                                                      const struct profdb_unfolder *unfolder,
                                                      profdb_result **result);
