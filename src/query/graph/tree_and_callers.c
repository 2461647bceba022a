/* `tree` and `callers` on runs of kind `graph`. This file sorts and cuts the rows, and
 * tree_expansion.h gives their figures.
 *
 * A graph has exponentially many paths, and a cycle has endless ones. But there are no more exact
 * rows than edges, so only the estimates get a default cut, and a limit that no option lifts.
 */
#include "base/limits.h"
#include "query/answers.h"
#include "query/graph/tree_expansion.h"

enum {
    DEFAULT_FRACTION = 1000, /* estimates below 1/DEFAULT_FRACTION of the scope are cut */
    DEFAULT_DEPTH = 100,
};

struct tree {
    struct profdb_profile profile;
    struct profdb_scope scope;
    struct profdb_expansion expansion;
    struct profdb_pending_nodes children; /* of the latest row */
    profdb_result *result;
    int64_t least_estimate, deepest_estimate; /* the default cut, by total and by depth */
    int64_t estimates;                        /* rows given so far that are estimates */
    bool too_small, too_deep, too_many;       /* why estimates were cut */
};

static void profdb_graph_tree_cleanup(struct tree *tree)
{
    profdb_row_list_cleanup(&tree->profile.list);
    profdb_expansion_cleanup(&tree->expansion);
    profdb_scope_cleanup(&tree->scope);
    free(tree->children.items);
    profdb_result_free(tree->result);
}

static bool is_estimate(const struct profdb_pending_row *row)
{
    return row->marked.total_estimated || row->marked.calls_estimated;
}

/* Direct callers and callees are always worth a row, so only deeper ones can be too small. */
static bool is_small_estimate(const struct tree *tree, const struct profdb_pending_row *row)
{
    return is_estimate(row) && row->depth > 1 && row->marked.figures.total < tree->least_estimate;
}

static bool is_deep_estimate(const struct tree *tree, const struct profdb_pending_row *row)
{
    return is_estimate(row) && row->depth >= tree->deepest_estimate;
}

static bool has_steps_left(const struct tree *tree)
{
    return profdb_expansion_steps(&tree->expansion) <= PROFDB_MAX_ESTIMATING_STEPS;
}

/* Moves the children to the list. A node's self cost is known only once it has been expanded, so to
 * sort by that, each is expanded on trial. */
static profdb_error *add_children(struct tree *tree)
{
    bool by_self = tree->profile.list.sort == PROFDB_SORT_SELF && !tree->expansion.upward;
    size_t count = tree->children.count;
    for (size_t i = 0; i < count; i++) {
        struct profdb_pending_node child = tree->children.items[i];
        child.row.too_small =
            !profdb_cut_keeps(tree->profile.list.cut, child.row.marked.figures.total) ||
            is_small_estimate(tree, &child.row) || is_deep_estimate(tree, &child.row);
        if (by_self && !child.row.too_small && has_steps_left(tree))
            PROFDB_TRY(profdb_expansion_expand(&tree->expansion, &child, &tree->children));
        tree->children.count = count; /* forgets the children from the trial */
        PROFDB_TRY(profdb_row_list_add(&tree->profile.list, &child.row));
    }
    tree->children.count = 0;
    return NULL;
}

static profdb_error *expand(struct profdb_row_list *list, void *node)
{
    struct tree *tree = (struct tree *)list;
    PROFDB_TRY(profdb_expansion_expand(&tree->expansion, node, &tree->children));
    tree->estimates += is_estimate(node);
    return add_children(tree);
}

static bool has_room(struct profdb_row_list *list, const void *row)
{
    struct tree *tree = (struct tree *)list;
    bool room =
        has_steps_left(tree) && (!is_estimate(row) || tree->estimates < PROFDB_MAX_ESTIMATES);
    tree->too_many |= !room;
    return room;
}

/* Also notes whether a default cut took any of the rows. */
static profdb_error *merge_rows(struct profdb_row_list *list, const void *nodes, size_t count,
                                void *others)
{
    struct tree *tree = (struct tree *)list;
    for (size_t i = 0; i < count; i++) {
        const struct profdb_pending_row *row = &((const struct profdb_pending_node *)nodes)[i].row;
        tree->too_small |= is_small_estimate(tree, row) && row->depth < list->cut->depth;
        tree->too_deep |= is_deep_estimate(tree, row);
    }
    return profdb_profile_merge(list, nodes, count, others);
}

static profdb_error *add_notes(const struct tree *tree)
{
    if (tree->expansion.folded_estimates)
        PROFDB_TRY(profdb_result_note(tree->result,
                                      "depth of recursion is not recorded: an estimate that "
                                      "repeats a name takes in the deeper levels"));
    if (tree->too_small)
        PROFDB_TRY(profdb_result_note(tree->result,
                                      "default cut: estimates below 0.1%% of the total "
                                      "are in the others rows; --min changes that"));
    if (tree->too_deep)
        PROFDB_TRY(profdb_result_note(tree->result,
                                      "default cut: estimates deeper than %d levels are in the "
                                      "others rows; --depth changes that",
                                      DEFAULT_DEPTH));
    if (tree->too_many)
        PROFDB_TRY(profdb_result_note(tree->result, "the graph has too many paths, so the tree was "
                                                    "cut short; raise --min or lower --depth"));
    return NULL;
}

static profdb_error *answer(struct profdb_question *question, bool upward, profdb_result **result)
{
    PROFDB_AUTO(graph_tree) struct tree tree = {0};
    PROFDB_TRY(profdb_scope_open(&tree.scope, question, upward ? "callers" : "tree"));
    int64_t total = tree.scope.selection.total;
    if (!question->query.min)
        tree.least_estimate = total > 0 ? (total - 1) / DEFAULT_FRACTION + 1 : 1;
    tree.expansion.least = question->query.min ? question->cut.least : tree.least_estimate;
    tree.deepest_estimate = question->query.depth ? INT64_MAX : DEFAULT_DEPTH;
    PROFDB_TRY(profdb_expansion_start(&tree.expansion, &tree.scope, upward, &tree.children));

    profdb_profile_init(&tree.profile, &tree.scope.labels,
                        upward ? PROFDB_PROFILE_CALLERS : PROFDB_PROFILE_TREE,
                        sizeof(struct profdb_pending_node));
    tree.profile.list.expand = expand;
    tree.profile.list.admit = has_room;
    tree.profile.list.merge = merge_rows;
    PROFDB_TRY(add_children(&tree));
    PROFDB_TRY(profdb_profile_result(&tree.profile, total, &tree.result));
    PROFDB_TRY(profdb_scope_note(&tree.scope, tree.result));
    PROFDB_TRY(profdb_row_list_append(&tree.profile.list, tree.result));
    PROFDB_TRY(add_notes(&tree));
    *result = PROFDB_MOVE(tree.result);
    return NULL;
}

profdb_error *profdb_graph_answer_tree(struct profdb_question *question, profdb_result **result)
{
    return answer(question, false, result);
}

profdb_error *profdb_graph_answer_callers(struct profdb_question *question, profdb_result **result)
{
    return answer(question, true, result);
}
