#include "query/rows/outline.h"

#include "query/answers.h"

struct outline {
    struct profdb_question *question;
    const struct profdb_unfolder *unfolder;
    struct profdb_tree tree;
    void *state;
    struct profdb_branches waiting; /* the next row is last; siblings stand together */
    int64_t shown;
    size_t label_columns;
    struct profdb_others_name others_name;
};

static void free_outline(void *context)
{
    struct outline *outline = context;
    if (!outline)
        return;
    if (outline->unfolder->free)
        outline->unfolder->free(outline->state);
    free(outline->waiting.items);
    profdb_tree_cleanup(&outline->tree);
    profdb_question_free(outline->question);
    free(outline);
}

PROFDB_DEFINE_CLEANUP(outline, struct outline *, free_outline)

/* The reverse of the order of rows, in which those too small to keep come last. */
static int compare_branches(const void *left, const void *right, void *context)
{
    const struct outline *outline = context;
    const struct profdb_question *question = outline->question;
    const struct profdb_branch *a = left, *b = right;
    int order = profdb_cut_keeps(&question->cut, a->figures.total) -
                profdb_cut_keeps(&question->cut, b->figures.total);
    if (!order)
        order = profdb_figures_compare(&b->figures, &a->figures, question->query.sort);
    return order ? order : profdb_labels_compare(&outline->tree.labels, b->label, a->label);
}

static profdb_error *unfold(struct outline *outline, const struct profdb_branch *parent)
{
    struct profdb_branches *waiting = &outline->waiting;
    size_t first = waiting->count;
    PROFDB_TRY(outline->unfolder->unfold(&outline->tree, outline->state, parent, waiting));
    for (size_t i = first; i < waiting->count; i++)
        waiting->items[i].depth = parent ? parent->depth + 1 : 0;
    if (waiting->count - first > 1)
        qsort_r(waiting->items + first, waiting->count - first, sizeof *waiting->items,
                compare_branches, outline);
    return NULL;
}

static bool has_later_sibling(const struct outline *outline, const struct profdb_branch *branch)
{
    return outline->waiting.count && PROFDB_LAST(&outline->waiting).depth == branch->depth;
}

/* Adds its later siblings to `branch`, and names the lot. */
static profdb_error *gather_others(struct outline *outline, struct profdb_branch *branch,
                                   struct profdb_value *name)
{
    int64_t count = 1;
    for (; has_later_sibling(outline, branch); count++)
        PROFDB_TRY(profdb_figures_add(&branch->figures,
                                      &outline->waiting.items[--outline->waiting.count].figures));
    /* The group takes in everything beneath it, so that totals still add up. */
    if (outline->unfolder->shape == PROFDB_TREE_SCOPE)
        branch->figures.self = branch->figures.total;
    *name = profdb_value_text(profdb_cut_others_name(&outline->others_name, count));
    return NULL;
}

static profdb_error *next_row(void *context, struct profdb_streamed_row *row)
{
    struct outline *outline = context;
    const struct profdb_cut *cut = &outline->question->cut;
    row->ended = !outline->waiting.count;
    if (row->ended)
        return NULL;
    struct profdb_branch branch = outline->waiting.items[--outline->waiting.count];
    bool kept = outline->shown < cut->limit && branch.depth < cut->depth &&
                profdb_cut_keeps(cut, branch.figures.total);
    PROFDB_TRY(kept ? profdb_labels_values(&outline->tree.labels, branch.label, row->values + 1)
                    : gather_others(outline, &branch, row->values + 1));
    struct profdb_value *figures = row->values + 1 + outline->label_columns;
    row->values[0] = profdb_value_integer(branch.depth);
    figures[0] = profdb_value_integer(branch.figures.calls);
    figures[1] = profdb_value_integer(branch.figures.self);
    figures[2] = profdb_value_integer(branch.figures.total);
    figures[3] = profdb_value_boolean(!kept);
    row->last_sibling = !has_later_sibling(outline, &branch);
    outline->shown += kept;
    return kept ? unfold(outline, &branch) : NULL;
}

static profdb_error *new_result(struct outline *outline, profdb_result **result)
{
    struct profdb_column columns[PROFDB_LABEL_COLUMNS + 5] = {{"depth", PROFDB_MEASURE_NONE}};
    outline->label_columns = profdb_labels_columns(&outline->tree.labels, columns + 1);
    size_t count = 1 + outline->label_columns;
    columns[count++] = (struct profdb_column){"calls", PROFDB_MEASURE_COUNT};
    columns[count++] = (struct profdb_column){"self", PROFDB_MEASURE_COST};
    columns[count++] = (struct profdb_column){"total", PROFDB_MEASURE_COST};
    columns[count++] = (struct profdb_column){"others", PROFDB_MEASURE_NONE};
    return profdb_question_result(outline->question,
                                  (struct profdb_summary){.report = outline->unfolder->report,
                                                          .total = outline->tree.total,
                                                          .is_tree = true,
                                                          .columns = columns,
                                                          .column_count = count},
                                  result);
}

profdb_error *profdb_outline_stream(struct profdb_question **question,
                                    const struct profdb_unfolder *unfolder, profdb_result **result)
{
    PROFDB_TRY(profdb_question_allow(*question, unfolder->report,
                                     PROFDB_OPTIONS_OF_FRAMES | PROFDB_OPTIONS_OF_ROWS |
                                         PROFDB_OPTION_DEPTH));
    PROFDB_AUTO(outline) struct outline *outline = malloc(sizeof *outline);
    if (!outline)
        return profdb_error_no_memory();
    *outline = (struct outline){.question = PROFDB_MOVE(*question), .unfolder = unfolder};
    PROFDB_TRY(profdb_tree_build(outline->question, unfolder->shape, &outline->tree));
    if (unfolder->prepare)
        PROFDB_TRY(unfolder->prepare(&outline->tree, &outline->state));
    PROFDB_TRY(unfold(outline, NULL));
    PROFDB_TRY(new_result(outline, result));
    profdb_result_stream(*result,
                         (struct profdb_stream){next_row, free_outline, PROFDB_MOVE(outline)});
    return NULL;
}

/* ---- The tree as it is ---- */

static profdb_error *unfold_children(const struct profdb_tree *tree, const void *state,
                                     const struct profdb_branch *parent,
                                     struct profdb_branches *children)
{
    (void)state;
    const struct profdb_node *nodes = tree->nodes.items;
    for (uint32_t node = nodes[parent ? parent->first : 0].first_child; node;
         node = nodes[node].next_sibling)
        PROFDB_TRY(PROFDB_PUSH(children, (struct profdb_branch){.label = nodes[node].label,
                                                                .first = node,
                                                                .figures = nodes[node].figures}));
    return NULL;
}

profdb_error *profdb_answer_tree(struct profdb_question **question, profdb_result **result)
{
    static const struct profdb_unfolder forward = {
        .report = "tree", .shape = PROFDB_TREE_SCOPE, .unfold = unfold_children};
    return profdb_outline_stream(question, &forward, result);
}
