/* The flat profiles of a graph: `top`, over the scope, and `callers --flat`, over its ancestors. */
#include "query/graph/answers.h"
#include "query/graph/scope.h"

struct line {
    uint32_t label;
    struct profdb_marked_figures marked;
    int64_t outermost;
};

struct flat {
    struct profdb_scope scope;
    bool callers;
    struct profdb_charges charges; /* if so */
    PROFDB_ARRAY(struct line) lines;
};

static void profdb_flat_cleanup(struct flat *flat)
{
    profdb_scope_cleanup(&flat->scope);
    profdb_charges_cleanup(&flat->charges);
    free(flat->lines.items);
}

/* Totals each label or, given `cut`, the labels that it marks as one group. */
static profdb_error *add_up(const struct flat *flat, const struct profdb_network *network,
                            const bool *cut, struct profdb_totals *totals)
{
    totals->count = cut ? 1 : profdb_labels_count(&flat->scope.labels);
    PROFDB_TRY(profdb_scope_label(&flat->scope, network, !flat->callers, &totals->group_of));
    for (size_t v = 1; cut && v < network->vertices.count; v++)
        if (totals->group_of[v] != PROFDB_NONE)
            totals->group_of[v] = cut[totals->group_of[v]] ? 0 : PROFDB_NONE;
    return profdb_totals_compute(totals, network);
}

static profdb_error *add_scope_lines(struct flat *flat, const bool *cut)
{
    PROFDB_AUTO(totals) struct profdb_totals totals = {0};
    PROFDB_TRY(add_up(flat, &flat->scope.network, cut, &totals));
    for (uint32_t label = 0; label < totals.count; label++) {
        const struct profdb_group_total *row = &totals.rows[label];
        if (row->present)
            PROFDB_TRY(PROFDB_PUSH(
                &flat->lines,
                (struct line){label, profdb_scope_figures(&flat->scope, row), row->outermost}));
    }
    return NULL;
}

static profdb_error *add_caller_lines(struct flat *flat, const bool *cut)
{
    PROFDB_AUTO(totals) struct profdb_totals totals = {0}, calls = {0}, selves = {0};
    PROFDB_TRY(add_up(flat, &flat->charges.of[PROFDB_CHARGE_TOTAL], cut, &totals));
    PROFDB_TRY(add_up(flat, &flat->charges.of[PROFDB_CHARGE_CALLS], cut, &calls));
    PROFDB_TRY(add_up(flat, &flat->charges.of[PROFDB_CHARGE_SELF], cut, &selves));
    const struct profdb_group_total *selection = &flat->scope.selection;
    for (uint32_t label = 0; label < totals.count; label++) {
        struct profdb_group_total row = totals.rows[label];
        if (!row.present)
            continue;
        row.calls = row.entries =
            selection->calls == PROFDB_UNKNOWN ? PROFDB_UNKNOWN : calls.rows[label].total;
        row.calls_exact = row.entries_exact = calls.rows[label].total_exact;
        row.self = selection->self == PROFDB_UNKNOWN ? PROFDB_UNKNOWN : selves.rows[label].total;
        row.self_exact = selves.rows[label].total_exact;
        PROFDB_TRY(
            PROFDB_PUSH(&flat->lines, (struct line){label, profdb_scope_figures(&flat->scope, &row),
                                                    PROFDB_UNKNOWN}));
    }
    return NULL;
}

static profdb_error *add_lines(struct flat *flat, const bool *cut)
{
    return flat->callers ? add_caller_lines(flat, cut) : add_scope_lines(flat, cut);
}

/* Rows too small to keep come last. */
static int compare_lines(const void *left, const void *right, void *context)
{
    const struct flat *flat = context;
    const struct profdb_question *question = flat->scope.question;
    const struct line *a = left, *b = right;
    enum profdb_sort sort = question->query.sort;
    if (sort == PROFDB_SORT_DEFAULT && !flat->callers)
        sort = PROFDB_SORT_SELF;
    int order = profdb_cut_keeps(&question->cut, profdb_marked_size(&b->marked)) -
                profdb_cut_keeps(&question->cut, profdb_marked_size(&a->marked));
    if (!order)
        order = profdb_figures_compare(&a->marked.figures, &b->marked.figures, sort);
    return order ? order : profdb_labels_compare(&flat->scope.labels, a->label, b->label);
}

static profdb_error *append_line(struct flat *flat, const struct line *line, int64_t others,
                                 profdb_result *result)
{
    struct profdb_value values[PROFDB_LABEL_COLUMNS + 6 + PROFDB_MARK_COLUMNS] = {0};
    struct profdb_column columns[PROFDB_LABEL_COLUMNS];
    struct profdb_others_name name;
    if (others)
        values[0] = profdb_value_text(profdb_cut_others_name(&name, others));
    else
        PROFDB_TRY(profdb_labels_values(&flat->scope.labels, line->label, values));
    const struct profdb_figures *figures = &line->marked.figures;
    struct profdb_value *value = values + profdb_labels_columns(&flat->scope.labels, columns);
    *value++ = profdb_value_integer(figures->calls);
    if (!flat->callers)
        *value++ = profdb_value_integer(line->outermost);
    *value++ = profdb_value_integer(figures->self);
    *value++ = profdb_value_integer(figures->total);
    if (!flat->callers) {
        *value++ = profdb_value_integer(profdb_mean(figures->self, figures->calls));
        *value++ = profdb_value_integer(profdb_mean(figures->total, line->outermost));
    }
    profdb_mark_values(value, &line->marked, others);
    return profdb_result_append(result, values);
}

static profdb_error *append_others(struct flat *flat, size_t kept, profdb_result *result)
{
    size_t count = flat->lines.count;
    PROFDB_AUTO(heap) bool *cut = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(cut, profdb_labels_count(&flat->scope.labels)));
    struct profdb_marked_figures sum = {.figures = PROFDB_NO_FIGURES};
    for (size_t i = kept; i < count; i++) {
        struct profdb_marked_figures calls = flat->lines.items[i].marked;
        calls.figures.self = calls.figures.total = PROFDB_UNKNOWN;
        cut[flat->lines.items[i].label] = true;
        PROFDB_TRY(profdb_marked_figures_add(&sum, &calls));
    }
    PROFDB_TRY(add_lines(flat, cut));
    struct line *others = &PROFDB_LAST(&flat->lines);
    if (!flat->callers) {
        others->marked.figures.calls = sum.figures.calls;
        others->marked.calls_estimated = sum.calls_estimated;
    }
    return append_line(flat, others, (int64_t)(count - kept), result);
}

static profdb_error *new_result(const struct flat *flat, profdb_result **result)
{
    struct profdb_column columns[PROFDB_LABEL_COLUMNS + 6 + PROFDB_MARK_COLUMNS];
    size_t count = profdb_labels_columns(&flat->scope.labels, columns);
    columns[count++] = (struct profdb_column){"calls", PROFDB_MEASURE_COUNT};
    if (!flat->callers)
        columns[count++] = (struct profdb_column){"outermost", PROFDB_MEASURE_COUNT};
    columns[count++] = (struct profdb_column){"self", PROFDB_MEASURE_COST};
    columns[count++] = (struct profdb_column){"total", PROFDB_MEASURE_COST};
    if (!flat->callers) {
        columns[count++] = (struct profdb_column){"self_per_call", PROFDB_MEASURE_COST};
        columns[count++] = (struct profdb_column){"total_per_call", PROFDB_MEASURE_COST};
    }
    profdb_mark_columns(columns + count);
    return profdb_scope_result(&flat->scope,
                               (struct profdb_summary){.report = flat->callers ? "callers" : "top",
                                                       .columns = columns,
                                                       .column_count = count + PROFDB_MARK_COLUMNS},
                               result);
}

static profdb_error *answer(struct profdb_question *question, bool callers, profdb_result **out)
{
    if (question->query.fold_recursion)
        return profdb_run_lacks(question->dataset.runs.items, "stacks to fold for a flat profile");
    PROFDB_AUTO(flat) struct flat flat = {.callers = callers};
    PROFDB_TRY(profdb_scope_open(&flat.scope, question, callers ? "callers" : NULL));
    PROFDB_TRY(callers ? profdb_scope_charge(&flat.scope, &flat.charges)
                       : profdb_scope_mark_beneath(&flat.scope));
    PROFDB_TRY(add_lines(&flat, NULL));
    if (flat.lines.count)
        qsort_r(flat.lines.items, flat.lines.count, sizeof *flat.lines.items, compare_lines, &flat);

    PROFDB_AUTO(result) profdb_result *result = NULL;
    PROFDB_TRY(new_result(&flat, &result));
    size_t kept = 0;
    while (kept < flat.lines.count && kept < (uint64_t)question->cut.limit &&
           profdb_cut_keeps(&question->cut, profdb_marked_size(&flat.lines.items[kept].marked)))
        PROFDB_TRY(append_line(&flat, &flat.lines.items[kept++], 0, result));
    if (kept < flat.lines.count)
        PROFDB_TRY(append_others(&flat, kept, result));
    *out = PROFDB_MOVE(result);
    return NULL;
}

profdb_error *profdb_graph_answer_top(struct profdb_question **question, profdb_result **result)
{
    PROFDB_TRY(
        profdb_question_allow(*question, "top", PROFDB_OPTIONS_OF_FRAMES | PROFDB_OPTIONS_OF_ROWS));
    return answer(*question, false, result);
}

profdb_error *profdb_graph_answer_flat_callers(struct profdb_question **question,
                                               profdb_result **result)
{
    PROFDB_TRY(profdb_question_allow(*question, "callers --flat",
                                     PROFDB_OPTIONS_OF_FRAMES | PROFDB_OPTIONS_OF_ROWS |
                                         PROFDB_OPTION_FLAT));
    return answer(*question, true, result);
}
