/* `tree` and `callers` on a graph: the rows of its unfolding, sorted and cut.
 *
 * A graph has exponentially many paths, and a cycle endless ones. Exact rows are no more than its
 * arcs, so it is the estimates that get a default cut, and a limit that no option lifts.
 */
#include "base/limits.h"
#include "query/graph/answers.h"
#include "query/graph/unfold.h"

enum {
    DEFAULT_SHARES = 1000, /* estimates below this part of the scope are cut */
    DEFAULT_DEPTH = 100,
};

struct tree {
    struct profdb_scope scope;
    struct profdb_unfolding unfolding;
    struct profdb_twigs waiting; /* the next row is last; siblings stand together */
    profdb_result *result;
    int64_t least_estimate, deepest_estimate;
    int64_t shown, estimates;
    bool too_small, too_deep, too_many; /* why estimates were cut */
};

static void profdb_graph_tree_cleanup(struct tree *tree)
{
    profdb_unfolding_cleanup(&tree->unfolding);
    profdb_scope_cleanup(&tree->scope);
    free(tree->waiting.items);
    profdb_result_free(tree->result);
}

static bool is_estimate(const struct profdb_twig *twig)
{
    return twig->marked.total_estimated || twig->marked.calls_estimated;
}

/* Direct callers and callees are always worth a row. */
static bool is_small_estimate(const struct tree *tree, const struct profdb_twig *twig)
{
    return is_estimate(twig) && twig->depth > 1 &&
           twig->marked.figures.total < tree->least_estimate;
}

static bool is_deep_estimate(const struct tree *tree, const struct profdb_twig *twig)
{
    return is_estimate(twig) && twig->depth >= tree->deepest_estimate;
}

static bool is_wanted(const struct tree *tree, const struct profdb_twig *twig)
{
    return profdb_cut_keeps(&tree->scope.question->cut, twig->marked.figures.total) &&
           !is_small_estimate(tree, twig) && !is_deep_estimate(tree, twig);
}

/* The reverse of the order of rows, in which those that are cut come last. */
static int compare_twigs(const void *left, const void *right, void *context)
{
    const struct tree *tree = context;
    const struct profdb_twig *a = left, *b = right;
    int order = is_wanted(tree, a) - is_wanted(tree, b);
    if (!order)
        order = profdb_figures_compare(&b->marked.figures, &a->marked.figures,
                                       tree->scope.question->query.sort);
    return order ? order : profdb_labels_compare(&tree->scope.labels, b->label, a->label);
}

/* A node's self cost is found by growing it, so that order takes a trial growth of each. */
static profdb_error *sort_from(struct tree *tree, size_t first)
{
    struct profdb_twigs *waiting = &tree->waiting;
    size_t end = waiting->count;
    bool by_self = tree->scope.question->query.sort == PROFDB_SORT_SELF && !tree->unfolding.upward;
    for (size_t i = first; by_self && i < end; i++) {
        struct profdb_twig twig = waiting->items[i];
        if (is_wanted(tree, &twig) &&
            profdb_unfolding_work(&tree->unfolding) <= PROFDB_MAX_ESTIMATING_STEPS)
            PROFDB_TRY(profdb_unfolding_grow(&tree->unfolding, &twig, waiting));
        waiting->items[i] = twig;
        waiting->count = end;
    }
    if (end - first > 1)
        qsort_r(waiting->items + first, end - first, sizeof *waiting->items, compare_twigs, tree);
    return NULL;
}

static profdb_error *append_row(struct tree *tree, const struct profdb_twig *twig, int64_t others)
{
    struct profdb_value values[1 + PROFDB_LABEL_COLUMNS + 3 + PROFDB_MARK_COLUMNS] = {
        profdb_value_integer(twig->depth)};
    struct profdb_column columns[PROFDB_LABEL_COLUMNS];
    struct profdb_others_name name;
    if (others)
        values[1] = profdb_value_text(profdb_cut_others_name(&name, others));
    else
        PROFDB_TRY(profdb_labels_values(&tree->scope.labels, twig->label, values + 1));
    struct profdb_value *value = values + 1 + profdb_labels_columns(&tree->scope.labels, columns);
    *value++ = profdb_value_integer(twig->marked.figures.calls);
    *value++ = profdb_value_integer(twig->marked.figures.self);
    *value++ = profdb_value_integer(twig->marked.figures.total);
    profdb_mark_values(value, &twig->marked, others);
    return profdb_result_append(tree->result, values);
}

/* Makes one row of the waiting siblings at the top. */
static profdb_error *append_others(struct tree *tree)
{
    const struct profdb_cut *cut = &tree->scope.question->cut;
    struct profdb_twig all = {.depth = PROFDB_LAST(&tree->waiting).depth,
                              .marked.figures = PROFDB_NO_FIGURES};
    int64_t count = 0;
    for (; tree->waiting.count && PROFDB_LAST(&tree->waiting).depth == all.depth; count++) {
        const struct profdb_twig *twig = &tree->waiting.items[--tree->waiting.count];
        tree->too_small |= is_small_estimate(tree, twig) && twig->depth < cut->depth;
        tree->too_deep |= is_deep_estimate(tree, twig);
        PROFDB_TRY(profdb_marked_figures_add(&all.marked, &twig->marked));
    }
    /* The group takes in everything beneath it, so that totals still add up. */
    if (!tree->unfolding.upward) {
        all.marked.figures.self = all.marked.figures.total;
        all.marked.self_estimated = all.marked.total_estimated;
    }
    return append_row(tree, &all, count);
}

static bool has_room(struct tree *tree, const struct profdb_twig *twig)
{
    bool room = profdb_unfolding_work(&tree->unfolding) <= PROFDB_MAX_ESTIMATING_STEPS &&
                (!is_estimate(twig) || tree->estimates < PROFDB_MAX_ESTIMATES);
    tree->too_many |= !room;
    return room;
}

static profdb_error *append_rows(struct tree *tree)
{
    const struct profdb_cut *cut = &tree->scope.question->cut;
    PROFDB_TRY(sort_from(tree, 0));
    while (tree->waiting.count) {
        struct profdb_twig twig = PROFDB_LAST(&tree->waiting);
        if (tree->shown >= cut->limit || twig.depth >= cut->depth || !is_wanted(tree, &twig) ||
            !has_room(tree, &twig)) {
            PROFDB_TRY(append_others(tree));
            continue;
        }
        size_t first = --tree->waiting.count;
        PROFDB_TRY(profdb_unfolding_grow(&tree->unfolding, &twig, &tree->waiting));
        PROFDB_TRY(sort_from(tree, first));
        PROFDB_TRY(append_row(tree, &twig, 0));
        tree->shown++;
        tree->estimates += is_estimate(&twig);
    }
    return NULL;
}

static profdb_error *add_notes(const struct tree *tree)
{
    if (tree->unfolding.folded_estimates)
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

static profdb_error *new_result(struct tree *tree, const char *report)
{
    struct profdb_column columns[1 + PROFDB_LABEL_COLUMNS + 3 + PROFDB_MARK_COLUMNS] = {
        {"depth", PROFDB_MEASURE_NONE}};
    size_t count = 1 + profdb_labels_columns(&tree->scope.labels, columns + 1);
    columns[count++] = (struct profdb_column){"calls", PROFDB_MEASURE_COUNT};
    columns[count++] = (struct profdb_column){"self", PROFDB_MEASURE_COST};
    columns[count++] = (struct profdb_column){"total", PROFDB_MEASURE_COST};
    profdb_mark_columns(columns + count);
    return profdb_scope_result(&tree->scope,
                               (struct profdb_summary){.report = report,
                                                       .is_tree = true,
                                                       .columns = columns,
                                                       .column_count = count + PROFDB_MARK_COLUMNS},
                               &tree->result);
}

static profdb_error *answer(struct profdb_question *question, bool upward, profdb_result **result)
{
    const char *report = upward ? "callers" : "tree";
    PROFDB_TRY(profdb_question_allow(
        question, report, PROFDB_OPTIONS_OF_FRAMES | PROFDB_OPTIONS_OF_ROWS | PROFDB_OPTION_DEPTH));
    PROFDB_AUTO(graph_tree) struct tree tree = {0};
    PROFDB_TRY(profdb_scope_open(&tree.scope, question, report));
    int64_t total = tree.scope.selection.total;
    if (!question->query.min)
        tree.least_estimate = total > 0 ? (total - 1) / DEFAULT_SHARES + 1 : 1;
    tree.unfolding.least = question->query.min ? question->cut.least : tree.least_estimate;
    tree.deepest_estimate = question->query.depth ? INT64_MAX : DEFAULT_DEPTH;
    PROFDB_TRY(profdb_unfolding_start(&tree.unfolding, &tree.scope, upward, &tree.waiting));
    PROFDB_TRY(new_result(&tree, report));
    PROFDB_TRY(append_rows(&tree));
    PROFDB_TRY(add_notes(&tree));
    *result = PROFDB_MOVE(tree.result);
    return NULL;
}

profdb_error *profdb_graph_answer_tree(struct profdb_question **question, profdb_result **result)
{
    return answer(*question, false, result);
}

profdb_error *profdb_graph_answer_callers(struct profdb_question **question, profdb_result **result)
{
    return answer(*question, true, result);
}
