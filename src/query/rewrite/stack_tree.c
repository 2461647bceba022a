#include "query/rewrite/stack_tree.h"

#include "base/limits.h"
#include "query/rewrite/walk.h"

/* An open frame of the walk. */
struct open_frame {
    uint32_t label;
    uint32_t node;  /* PROFDB_NONE until something beneath it needs one */
    uint32_t level; /* of that node: 1 for a root. Not kept under folding. */
    bool selected;
    bool is_entry; /* it is not merged into the frame above, so its calls are counted */
};

struct builder {
    const struct profdb_question *question;
    enum profdb_tree_shape shape;
    struct profdb_tree *tree;
    struct profdb_map node_after; /* for a node and a label, the node of a frame called from it */
    PROFDB_ARRAY(struct open_frame) frames; /* the first is node 0's */
    PROFDB_ARRAY(bool) used;                /* by label: whether any node has it */
    int64_t deepest;                        /* the last level that is shown */
};

static void profdb_builder_cleanup(struct builder *builder)
{
    profdb_map_cleanup(&builder->node_after);
    free(builder->frames.items);
    free(builder->used.items);
}

profdb_error *profdb_tree_begin(struct profdb_question *question, struct profdb_tree *tree)
{
    tree->labels.question = question;
    return PROFDB_PUSH(&tree->nodes,
                       (struct profdb_node){.label = PROFDB_NONE, .figures = PROFDB_NO_FIGURES});
}

profdb_error *profdb_tree_add_node(struct profdb_tree *tree, uint32_t parent, uint32_t label,
                                   uint32_t *node)
{
    if (tree->labels.question->query.split && tree->nodes.count > PROFDB_MAX_SPLIT_NODES)
        return PROFDB_PAST_LIMIT("splitting makes more than the limit of %d nodes; narrow the "
                                 "selection, or use breakdown",
                                 PROFDB_MAX_SPLIT_NODES);
    *node = (uint32_t)tree->nodes.count;
    PROFDB_TRY(PROFDB_PUSH(&tree->nodes, (struct profdb_node){
                                             .parent = parent,
                                             .label = label,
                                             .next_sibling = tree->nodes.items[parent].first_child,
                                             .figures = PROFDB_NO_FIGURES,
                                         }));
    tree->nodes.items[parent].first_child = *node;
    return NULL;
}

static profdb_error *add_node(struct builder *builder, uint32_t parent, uint32_t label,
                              uint32_t *node)
{
    PROFDB_TRY(profdb_tree_add_node(builder->tree, parent, label, node));
    PROFDB_TRY(PROFDB_EXTEND(&builder->used, (size_t)label + 1));
    builder->used.items[label] = true;
    return NULL;
}

/* The node at or above `node` that a frame with this label returns to; 0 if it makes a new one. */
static uint32_t node_to_return_to(const struct builder *builder, uint32_t node, uint32_t label)
{
    const struct profdb_query *query = &builder->question->query;
    const struct profdb_node *nodes = builder->tree->nodes.items;
    if (query->by != PROFDB_BY_FUNCTION && nodes[node].label == label)
        return node;
    if (!query->fold_recursion || label >= builder->used.count || !builder->used.items[label])
        return 0;
    while (node && nodes[node].label != label)
        node = nodes[node].parent;
    return node;
}

static profdb_error *find_node(struct builder *builder, struct open_frame *open)
{
    const struct open_frame *above = open - 1;
    uint64_t key = profdb_map_pair(above->node, open->label);
    open->node = profdb_map_get(&builder->node_after, key);
    if (open->node == PROFDB_NONE) {
        open->node = node_to_return_to(builder, above->node, open->label);
        if (!open->node)
            PROFDB_TRY(add_node(builder, above->node, open->label, &open->node));
        PROFDB_TRY(profdb_map_put(&builder->node_after, key, open->node));
    }
    open->level = above->level + (open->node != above->node);
    return NULL;
}

/* Gives nodes to the innermost frame, and to any above it that have none yet. */
static profdb_error *find_nodes(struct builder *builder)
{
    size_t first = builder->frames.count - 1;
    while (builder->frames.items[first - 1].node == PROFDB_NONE)
        first--;
    for (size_t i = first; i < builder->frames.count; i++)
        PROFDB_TRY(find_node(builder, &builder->frames.items[i]));
    return NULL;
}

static profdb_error *enter(struct builder *builder, const struct profdb_step *step)
{
    const struct profdb_query *query = &builder->question->query;
    struct open_frame above = PROFDB_LAST(&builder->frames);
    /* Of the two levels beneath a cut, the second shows whether a lone row has children. */
    if ((int64_t)above.level - 1 > builder->deepest) {
        above.is_entry = false;
        return PROFDB_PUSH(&builder->frames, above);
    }
    struct open_frame open = {.node = PROFDB_NONE, .selected = step->selected};
    PROFDB_TRY(profdb_labels_find(&builder->tree->labels, step->frame, &open.label));
    bool of_callers = builder->shape == PROFDB_TREE_CALLERS;
    open.is_entry = query->by == PROFDB_BY_FUNCTION || open.label != above.label ||
                    (of_callers && !above.selected);
    PROFDB_TRY(PROFDB_PUSH(&builder->frames, open));
    return of_callers && !step->selected ? NULL : find_nodes(builder);
}

static profdb_error *leave(struct builder *builder, const struct profdb_step *step)
{
    struct profdb_tree *tree = builder->tree;
    const struct open_frame *open = &builder->frames.items[--builder->frames.count];
    if (builder->shape == PROFDB_TREE_CALLERS && !open->selected)
        return NULL;
    struct profdb_figures share = step->figures;
    share.total = builder->shape == PROFDB_TREE_CALLERS ? step->innermost : share.self;
    if (share.calls != PROFDB_UNKNOWN && !open->is_entry)
        share.calls = 0;
    if (share.calls > 0 && open->node <= open[-1].node) {
        PROFDB_TRY(PROFDB_EXTEND(&tree->folded, (size_t)open->label + 1));
        PROFDB_TRY(profdb_number_add(&tree->folded.items[open->label], share.calls));
    }
    return profdb_figures_add(&tree->nodes.items[open->node].figures, &share);
}

static profdb_error *add_up_totals(struct profdb_tree *tree)
{
    struct profdb_node *nodes = tree->nodes.items;
    for (size_t i = tree->nodes.count; --i > 0;) {
        PROFDB_TRY(
            profdb_number_add(&nodes[nodes[i].parent].figures.total, nodes[i].figures.total));
    }
    return NULL;
}

static profdb_error *add_frames(struct builder *builder, struct profdb_walk *walk)
{
    PROFDB_TRY(PROFDB_PUSH(&builder->frames, (struct open_frame){.label = PROFDB_NONE}));
    for (PROFDB_EACH_STEP(step, walk))
        PROFDB_TRY(step->frame ? enter(builder, step) : leave(builder, step));
    return NULL;
}

profdb_error *profdb_tree_build(struct profdb_question *question, enum profdb_tree_shape shape,
                                struct profdb_tree *tree)
{
    if (question->summed_tree) {
        *tree = *question->summed_tree;
        *question->summed_tree = (struct profdb_tree){0};
        profdb_cut_set_total(&question->cut, tree->total);
        return NULL;
    }
    bool scope = shape == PROFDB_TREE_SCOPE;
    PROFDB_AUTO(walk) struct profdb_walk *walk = NULL;
    PROFDB_AUTO(builder)
    struct builder builder = {
        .question = question,
        .shape = shape,
        .tree = tree,
        .deepest = scope && !question->query.fold_recursion ? question->cut.depth : INT64_MAX,
    };
    PROFDB_TRY(profdb_tree_begin(question, tree));
    PROFDB_TRY(profdb_walk_open(question, scope ? PROFDB_WALK_BENEATH : PROFDB_WALK_ABOVE, &walk));
    PROFDB_TRY(add_frames(&builder, walk));
    tree->total = profdb_walk_total(walk);
    profdb_cut_set_total(&question->cut, tree->total);
    return scope ? add_up_totals(tree) : NULL;
}

void profdb_tree_cleanup(struct profdb_tree *tree)
{
    profdb_labels_cleanup(&tree->labels);
    free(tree->nodes.items);
    free(tree->folded.items);
}
