/* The flat profiles: `top`, over the scope, and `callers --flat`, over the selected calls' callers.
 *
 * Both add up the tree of rewritten stacks by label. Cost beneath a label counts once, at the
 * label's outermost node on each stack.
 */
#include "query/answers.h"
#include "query/options.h"
#include "query/rewrite/stack_tree.h"
#include "query/rows/profile_rows.h"

struct sum {
    struct profdb_figures figures;
    int64_t outermost;
    uint32_t open; /* nodes of it on the current stack */
    bool seen;
};

struct flat {
    struct profdb_profile profile;
    struct profdb_tree tree;
};

static const struct sum empty_sum = {{PROFDB_UNKNOWN, PROFDB_UNKNOWN, PROFDB_UNKNOWN},
                                     .outermost = PROFDB_UNKNOWN};

static void free_flat(void *context)
{
    struct flat *flat = context;
    if (!flat)
        return;
    profdb_row_list_cleanup(&flat->profile.list);
    profdb_tree_cleanup(&flat->tree);
    free(flat);
}

PROFDB_DEFINE_CLEANUP(flat, struct flat *, free_flat)

/* Gives each caller the figures of all the selected calls beneath it. */
static profdb_error *add_to_callers(struct profdb_tree *tree)
{
    struct profdb_node *nodes = tree->nodes.items;
    for (size_t i = tree->nodes.count; --i > 0;)
        PROFDB_TRY(profdb_figures_add(&nodes[nodes[i].parent].figures, &nodes[i].figures));
    return NULL;
}

static profdb_error *add_node(const struct flat *flat, struct profdb_traversal at, struct sum *sum)
{
    if (at.leaving) {
        sum->open--;
        return NULL;
    }
    struct profdb_figures figures = flat->tree.nodes.items[at.node].figures;
    /* Folding can leave a caller with no selected call beneath it. */
    sum->seen |= figures.calls != PROFDB_UNKNOWN || figures.total != PROFDB_UNKNOWN;
    if (!sum->open++)
        PROFDB_TRY(profdb_number_add(&sum->outermost, figures.calls));
    else if (flat->profile.kind == PROFDB_PROFILE_TOP)
        figures.total = PROFDB_UNKNOWN;
    else
        return NULL;
    return profdb_figures_add(&sum->figures, &figures);
}

static profdb_error *add_rows(struct flat *flat)
{
    const struct profdb_tree *tree = &flat->tree;
    size_t labels = profdb_labels_count(&tree->labels);
    PROFDB_AUTO(memory) struct sum *sums = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(sums, labels));
    for (size_t label = 0; label < labels; label++)
        sums[label] = empty_sum;
    for (struct profdb_traversal at = {0}; profdb_tree_traverse(tree, &at);)
        PROFDB_TRY(add_node(flat, at, &sums[tree->nodes.items[at.node].label]));
    for (uint32_t label = 0; label < labels; label++) {
        struct profdb_flat_row row = {{.marked.figures = sums[label].figures, .label = label},
                                      sums[label].outermost};
        if (label < tree->folded.count && tree->folded.items[label])
            PROFDB_TRY(profdb_number_add(&row.outermost, -tree->folded.items[label]));
        if (sums[label].seen)
            PROFDB_TRY(profdb_profile_add(&flat->profile, &row.base));
    }
    return NULL;
}

/* Adds up the labels that were cut as if they were one, so that cost beneath two counts once. */
static profdb_error *merge_rows(struct profdb_row_list *list, const void *rows, size_t count,
                                void *others)
{
    const struct flat *flat = (struct flat *)list;
    PROFDB_AUTO(memory) bool *cut = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(cut, profdb_labels_count(&flat->tree.labels)));
    for (size_t i = 0; i < count; i++)
        cut[((const struct profdb_flat_row *)rows)[i].base.label] = true;
    struct sum sum = empty_sum;
    for (struct profdb_traversal at = {0}; profdb_tree_traverse(&flat->tree, &at);)
        if (cut[flat->tree.nodes.items[at.node].label])
            PROFDB_TRY(add_node(flat, at, &sum));
    *(struct profdb_flat_row *)others =
        (struct profdb_flat_row){{.marked.figures = sum.figures}, sum.outermost};
    return NULL;
}

static profdb_error *answer(struct profdb_question *question, enum profdb_profile_kind kind,
                            profdb_result **result)
{
    PROFDB_AUTO(flat) struct flat *flat = NULL;
    PROFDB_TRY(PROFDB_NEW(flat));
    bool is_top = kind == PROFDB_PROFILE_TOP;
    PROFDB_TRY(
        profdb_tree_build(question, is_top ? PROFDB_TREE_SCOPE : PROFDB_TREE_CALLERS, &flat->tree));
    if (!is_top)
        PROFDB_TRY(add_to_callers(&flat->tree));
    profdb_profile_init(&flat->profile, &flat->tree.labels, kind, sizeof(struct profdb_flat_row));
    flat->profile.list.merge = merge_rows;
    PROFDB_TRY(add_rows(flat));
    PROFDB_TRY(profdb_profile_result(&flat->profile, flat->tree.total, result));
    profdb_result_stream(*result, (struct profdb_stream){profdb_row_list_next, free_flat,
                                                         .context = PROFDB_MOVE(flat)});
    return NULL;
}

profdb_error *profdb_answer_top(struct profdb_question *question, profdb_result **result)
{
    if (question->dataset.kind == PROFDB_RUN_GRAPH)
        return profdb_graph_answer_top(question, result);
    return answer(question, PROFDB_PROFILE_TOP, result);
}

profdb_error *profdb_answer_flat_callers(struct profdb_question *question, profdb_result **result)
{
    PROFDB_TRY(profdb_options_refuse(&question->query, "depth branch", "callers with `flat`"));
    if (question->dataset.kind == PROFDB_RUN_GRAPH)
        return profdb_graph_answer_flat_callers(question, result);
    return answer(question, PROFDB_PROFILE_FLAT_CALLERS, result);
}
