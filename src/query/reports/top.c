/* The flat profiles: `top`, over the scope, and `callers --flat`, over the selected calls' callers.
 *
 * Cost beneath a label counts once, at the label's outermost node on each stack.
 */
#include "query/answers.h"
#include "query/rewrite/tree.h"

struct line {
    uint32_t label;
    uint32_t open; /* nodes with the label on the current stack */
    bool seen;
    struct profdb_figures figures;
    int64_t outermost;
};

struct flat {
    struct profdb_question *question;
    enum profdb_tree_shape shape;
    struct profdb_tree tree;
    struct line *lines; /* by label at first; then those that are kept, in order */
    size_t kept;
    size_t next;
    struct line others;
    int64_t others_count;
    size_t label_columns;
    struct profdb_others_name others_name;
};

static const struct line empty_line = {.figures = {PROFDB_UNKNOWN, PROFDB_UNKNOWN, PROFDB_UNKNOWN},
                                       .outermost = PROFDB_UNKNOWN};

static void free_flat(void *context)
{
    struct flat *flat = context;
    if (!flat)
        return;
    free(flat->lines);
    profdb_tree_cleanup(&flat->tree);
    profdb_question_free(flat->question);
    free(flat);
}

PROFDB_DEFINE_CLEANUP(flat, struct flat *, free_flat)

/* Gives each caller the figures of all the selected calls beneath it. */
static profdb_error *pass_charges_up(struct profdb_tree *tree)
{
    struct profdb_node *nodes = tree->nodes.items;
    for (size_t i = tree->nodes.count; --i > 0;)
        PROFDB_TRY(profdb_figures_add(&nodes[nodes[i].parent].figures, &nodes[i].figures));
    return NULL;
}

static profdb_error *visit(const struct flat *flat, struct profdb_tour tour, struct line *line)
{
    if (tour.leaving) {
        line->open--;
        return NULL;
    }
    struct profdb_figures figures = flat->tree.nodes.items[tour.node].figures;
    /* Folding can leave a caller with no selected call beneath it. */
    line->seen |= figures.calls != PROFDB_UNKNOWN || figures.total != PROFDB_UNKNOWN;
    if (!line->open++)
        PROFDB_TRY(profdb_number_add(&line->outermost, figures.calls));
    else if (flat->shape == PROFDB_TREE_SCOPE)
        figures.total = PROFDB_UNKNOWN;
    else
        return NULL;
    return profdb_figures_add(&line->figures, &figures);
}

static profdb_error *add_up_labels(struct flat *flat, size_t labels)
{
    const struct profdb_tree *tree = &flat->tree;
    for (uint32_t label = 0; label < labels; label++) {
        flat->lines[label] = empty_line;
        flat->lines[label].label = label;
    }
    for (struct profdb_tour tour = {0}; profdb_tree_tour(tree, &tour);)
        PROFDB_TRY(visit(flat, tour, &flat->lines[tree->nodes.items[tour.node].label]));
    for (size_t label = 0; label < tree->folded.count; label++)
        if (tree->folded.items[label])
            PROFDB_TRY(
                profdb_number_add(&flat->lines[label].outermost, -tree->folded.items[label]));
    return NULL;
}

static int compare_lines(const void *left, const void *right, void *context)
{
    const struct flat *flat = context;
    const struct line *a = left, *b = right;
    enum profdb_sort sort = flat->question->query.sort;
    if (sort == PROFDB_SORT_DEFAULT && flat->shape == PROFDB_TREE_SCOPE)
        sort = PROFDB_SORT_SELF;
    int order = profdb_figures_compare(&a->figures, &b->figures, sort);
    return order ? order : profdb_labels_compare(&flat->tree.labels, a->label, b->label);
}

static void sort_and_cut(struct flat *flat, size_t labels)
{
    const struct profdb_cut *cut = &flat->question->cut;
    int64_t seen = 0;
    for (size_t label = 0; label < labels; label++) {
        seen += flat->lines[label].seen;
        if (flat->lines[label].seen && profdb_cut_keeps(cut, flat->lines[label].figures.total))
            flat->lines[flat->kept++] = flat->lines[label];
    }
    qsort_r(flat->lines, flat->kept, sizeof *flat->lines, compare_lines, flat);
    if (flat->kept > (uint64_t)cut->limit)
        flat->kept = (size_t)cut->limit;
    flat->others_count = seen - (int64_t)flat->kept;
}

static profdb_error *add_up_others(struct flat *flat, size_t labels)
{
    PROFDB_AUTO(heap) bool *kept = calloc(labels + 1, sizeof *kept);
    if (!kept)
        return profdb_error_no_memory();
    for (size_t i = 0; i < flat->kept; i++)
        kept[flat->lines[i].label] = true;
    flat->others = empty_line;
    for (struct profdb_tour tour = {0}; profdb_tree_tour(&flat->tree, &tour);)
        if (!kept[flat->tree.nodes.items[tour.node].label])
            PROFDB_TRY(visit(flat, tour, &flat->others));
    return NULL;
}

static profdb_error *next_row(void *context, struct profdb_streamed_row *row)
{
    struct flat *flat = context;
    size_t count = flat->kept + (flat->others_count > 0);
    row->ended = flat->next == count;
    if (row->ended)
        return NULL;
    bool others = flat->next == flat->kept, rates = flat->shape == PROFDB_TREE_SCOPE;
    const struct line *line = others ? &flat->others : &flat->lines[flat->next];
    row->last_sibling = ++flat->next == count;
    if (others)
        row->values[0] =
            profdb_value_text(profdb_cut_others_name(&flat->others_name, flat->others_count));
    else
        PROFDB_TRY(profdb_labels_values(&flat->tree.labels, line->label, row->values));

    struct profdb_value *value = row->values + flat->label_columns;
    *value++ = profdb_value_integer(line->figures.calls);
    if (rates)
        *value++ = profdb_value_integer(line->outermost);
    *value++ = profdb_value_integer(line->figures.self);
    *value++ = profdb_value_integer(line->figures.total);
    if (rates) {
        *value++ = profdb_value_integer(profdb_mean(line->figures.self, line->figures.calls));
        *value++ = profdb_value_integer(profdb_mean(line->figures.total, line->outermost));
    }
    *value = profdb_value_boolean(others);
    return NULL;
}

static profdb_error *new_result(struct flat *flat, profdb_result **result)
{
    bool rates = flat->shape == PROFDB_TREE_SCOPE;
    struct profdb_column columns[PROFDB_LABEL_COLUMNS + 7];
    size_t count = flat->label_columns = profdb_labels_columns(&flat->tree.labels, columns);
    columns[count++] = (struct profdb_column){"calls", PROFDB_MEASURE_COUNT};
    if (rates)
        columns[count++] = (struct profdb_column){"outermost", PROFDB_MEASURE_COUNT};
    columns[count++] = (struct profdb_column){"self", PROFDB_MEASURE_COST};
    columns[count++] = (struct profdb_column){"total", PROFDB_MEASURE_COST};
    if (rates) {
        columns[count++] = (struct profdb_column){"self_per_call", PROFDB_MEASURE_COST};
        columns[count++] = (struct profdb_column){"total_per_call", PROFDB_MEASURE_COST};
    }
    columns[count++] = (struct profdb_column){"others", PROFDB_MEASURE_NONE};
    return profdb_question_result(flat->question,
                                  (struct profdb_summary){.report = rates ? "top" : "callers",
                                                          .total = flat->tree.total,
                                                          .columns = columns,
                                                          .column_count = count},
                                  result);
}

static profdb_error *answer(struct profdb_question **question, enum profdb_tree_shape shape,
                            profdb_result **result)
{
    PROFDB_AUTO(flat) struct flat *flat = malloc(sizeof *flat);
    if (!flat)
        return profdb_error_no_memory();
    *flat = (struct flat){.question = PROFDB_MOVE(*question), .shape = shape};
    PROFDB_TRY(profdb_tree_build(flat->question, shape, &flat->tree));
    if (shape == PROFDB_TREE_CHARGES)
        PROFDB_TRY(pass_charges_up(&flat->tree));
    size_t labels = profdb_labels_count(&flat->tree.labels);
    flat->lines = calloc(labels + 1, sizeof *flat->lines);
    if (!flat->lines)
        return profdb_error_no_memory();
    PROFDB_TRY(add_up_labels(flat, labels));
    sort_and_cut(flat, labels);
    if (flat->others_count)
        PROFDB_TRY(add_up_others(flat, labels));
    PROFDB_TRY(new_result(flat, result));
    profdb_result_stream(*result, (struct profdb_stream){next_row, free_flat, PROFDB_MOVE(flat)});
    return NULL;
}

profdb_error *profdb_answer_top(struct profdb_question **question, profdb_result **result)
{
    PROFDB_TRY(
        profdb_question_allow(*question, "top", PROFDB_OPTIONS_OF_FRAMES | PROFDB_OPTIONS_OF_ROWS));
    return answer(question, PROFDB_TREE_SCOPE, result);
}

profdb_error *profdb_answer_flat_callers(struct profdb_question **question, profdb_result **result)
{
    PROFDB_TRY(profdb_question_allow(*question, "callers --flat",
                                     PROFDB_OPTIONS_OF_FRAMES | PROFDB_OPTIONS_OF_ROWS |
                                         PROFDB_OPTION_FLAT));
    return answer(question, PROFDB_TREE_CHARGES, result);
}
