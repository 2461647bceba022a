/* The `graph` report, on every kind of run: each function between its direct callers and callees,
 * as gprof shows it. This file sorts, cuts and writes the rows, and call_graph.h gives the figures.
 *
 * An "entry" is the block of rows about one label: its callers, then itself, then its callees.
 */
#include "query/graph/call_graph.h"

#include "query/answers.h"

enum relation {
    CALLER,
    FUNCTION,
    CALLEE,
};

/* A row of the report. An edge has one in the entry of each of its ends. */
struct line {
    uint32_t entry; /* the label of the entry that it is in */
    enum relation relation;
    uint32_t label;
    const struct profdb_marked_figures *marked;
    const struct profdb_call_graph_edge *edge; /* NULL for the function itself */
};

/* Where a label's entry stands in the report. */
struct place {
    int64_t index;     /* from 1; 0 for a label that is not in the scope */
    int64_t recursive; /* its calls from itself */
};

struct report {
    struct profdb_call_graph graph;
    struct place *places; /* by label */
    PROFDB_ARRAY(struct line) lines;
    size_t entry_count;
    size_t kept; /* how many entries the cut leaves; they have the lowest indexes */
    profdb_result *result;
};

static void profdb_report_cleanup(struct report *report)
{
    profdb_call_graph_cleanup(&report->graph);
    free(report->places);
    free(report->lines.items);
    profdb_result_free(report->result);
}

/* The largest callers and callees stand next to the function. */
static int compare_lines(const void *left, const void *right, void *context)
{
    const struct report *report = context;
    const struct line *a = left, *b = right;
    if (a->entry != b->entry)
        return report->places[a->entry].index < report->places[b->entry].index ? -1 : 1;
    if (a->relation != b->relation || !a->edge)
        return (int)a->relation - (int)b->relation;
    int order = profdb_figures_compare(&a->marked->figures, &b->marked->figures, PROFDB_SORT_TOTAL);
    if (order)
        return a->relation == CALLER ? -order : order;
    order = profdb_labels_compare(&report->graph.scope.labels, a->label, b->label);
    return order ? order : a->edge->from_outside - b->edge->from_outside;
}

/* Numbers the entries in the order of a flat profile by total, and adds the middle row of each one
 * that is kept. */
static profdb_error *list_entries(struct report *report)
{
    struct profdb_call_graph *graph = &report->graph;
    struct profdb_profile order;
    PROFDB_AUTO(array) PROFDB_ARRAY(struct profdb_pending_row) rows = {0};
    profdb_profile_init(&order, &graph->scope.labels, PROFDB_PROFILE_FLAT_CALLERS,
                        sizeof *rows.items);
    PROFDB_TRY(PROFDB_ALLOCATE(report->places, profdb_labels_count(&graph->scope.labels)));
    for (uint32_t label = 0; label < graph->entries.count; label++) {
        struct profdb_pending_row row = {graph->entries.items[label].marked, .label = label};
        row.too_small = profdb_profile_is_small(order.list.cut, &row.marked.figures);
        if (graph->entries.items[label].present)
            PROFDB_TRY(PROFDB_PUSH(&rows, row));
    }
    PROFDB_SORT_WITH(&rows, profdb_row_list_compare, &order.list);
    while (report->kept < MIN(rows.count, (uint64_t)order.list.cut->limit) &&
           !rows.items[report->kept].too_small)
        report->kept++;
    report->kept = (size_t)profdb_cut_shown((int64_t)report->kept, (int64_t)rows.count);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t label = rows.items[i].label;
        report->places[label].index = (int64_t)i + 1;
        if (i < report->kept)
            PROFDB_TRY(PROFDB_PUSH(
                &report->lines,
                (struct line){label, FUNCTION, label, &graph->entries.items[label].marked, NULL}));
    }
    report->entry_count = rows.count;
    return NULL;
}

static bool is_kept(const struct report *report, uint32_t label)
{
    return (size_t)report->places[label].index <= report->kept;
}

static bool is_recursive(const struct profdb_call_graph_edge *edge)
{
    return edge->caller == edge->callee && !edge->from_outside;
}

static profdb_error *list_edges(struct report *report)
{
    for (size_t i = 0; i < report->graph.edges.count; i++) {
        const struct profdb_call_graph_edge *edge = &report->graph.edges.items[i];
        struct line above = {edge->callee, CALLER, edge->caller, &edge->marked, edge};
        struct line below = {edge->caller, CALLEE, edge->callee, &edge->marked, edge};
        PROFDB_TRY(profdb_task_poll(&report->graph.scope.question->db->task));
        if (is_recursive(edge))
            report->places[edge->callee].recursive = edge->marked.figures.calls;
        if (is_kept(report, edge->callee))
            PROFDB_TRY(PROFDB_PUSH(&report->lines, above));
        if (!edge->from_outside && is_kept(report, edge->caller))
            PROFDB_TRY(PROFDB_PUSH(&report->lines, below));
    }
    PROFDB_SORT_WITH(&report->lines, compare_lines, report);
    return NULL;
}

static struct profdb_value difference(int64_t whole, int64_t part)
{
    int64_t rest;
    bool known = whole != PROFDB_UNKNOWN && part != PROFDB_UNKNOWN &&
                 !__builtin_sub_overflow(whole, part, &rest);
    return profdb_value_integer(known ? rest : PROFDB_UNKNOWN);
}

/* The columns that follow those of the label. */
enum {
    CALLS,
    RECURSIVE,
    CALLEE_CALLS,
    SELF,
    CHILDREN,
    TOTAL,
    SUMMED,
    FIGURE_COLUMNS
};

enum {
    LEADING_COLUMNS = 3, /* entry, relation and index */
    MOST_COLUMNS = LEADING_COLUMNS + PROFDB_LABEL_COLUMNS + FIGURE_COLUMNS + PROFDB_MARK_COLUMNS,
};

/* Writes the figures that every row has, and gives the place of the first in `values`. */
static struct profdb_value *write_figures(const struct report *report, struct profdb_value *values,
                                          const struct profdb_marked_figures *marked, bool others)
{
    size_t count = profdb_result_summary(report->result)->column_count;
    struct profdb_value *figures = values + count - PROFDB_MARK_COLUMNS - FIGURE_COLUMNS;
    figures[CALLS] = profdb_value_integer(marked->figures.calls);
    figures[SELF] = profdb_value_integer(marked->figures.self);
    figures[CHILDREN] = difference(marked->figures.total, marked->figures.self);
    figures[TOTAL] = profdb_value_integer(marked->figures.total);
    profdb_mark_values(figures + FIGURE_COLUMNS, marked, others);
    return figures;
}

static profdb_error *append_line(struct report *report, const struct line *line)
{
    static const char *const relations[] = {"caller", "function", "callee"};
    PROFDB_TRY(profdb_task_poll(&report->graph.scope.question->db->task));
    const struct profdb_call_graph_edge *edge = line->edge;
    struct profdb_value values[MOST_COLUMNS] = {
        profdb_value_integer(report->places[line->entry].index),
        profdb_value_text(relations[line->relation]),
        profdb_value_integer(edge && edge->from_outside ? PROFDB_UNKNOWN
                                                        : report->places[line->label].index)};
    PROFDB_TRY(
        profdb_labels_values(&report->graph.scope.labels, line->label, values + LEADING_COLUMNS));
    struct profdb_value *figures = write_figures(report, values, line->marked, false);
    if (!edge && line->marked->figures.calls != PROFDB_UNKNOWN)
        figures[RECURSIVE] = profdb_value_integer(report->places[line->label].recursive);
    if (edge && !is_recursive(edge))
        figures[CALLEE_CALLS] =
            difference(report->graph.entries.items[edge->callee].marked.figures.calls,
                       report->places[edge->callee].recursive);
    if (edge)
        figures[SUMMED] = profdb_value_integer(edge->summed);
    return profdb_result_append(report->result, values);
}

/* The totals of different entries overlap and cannot be added, so the others row has none. */
static profdb_error *append_others(struct report *report)
{
    struct profdb_marked_figures sum = {.figures = PROFDB_NO_FIGURES};
    for (uint32_t label = 0; label < report->graph.entries.count; label++) {
        struct profdb_marked_figures term = report->graph.entries.items[label].marked;
        term.figures.total = PROFDB_UNKNOWN;
        term.total_estimated = false;
        if (!is_kept(report, label))
            PROFDB_TRY(profdb_marked_figures_add(&sum, &term));
    }
    struct profdb_others_name name;
    struct profdb_value values[MOST_COLUMNS] = {
        profdb_value_integer((int64_t)report->kept + 1), profdb_value_text("function"),
        [LEADING_COLUMNS] = profdb_value_text(
            profdb_cut_others_name(&name, (int64_t)(report->entry_count - report->kept)))};
    write_figures(report, values, &sum, true);
    return profdb_result_append(report->result, values);
}

static profdb_error *new_result(struct report *report)
{
    static const struct profdb_column figures[FIGURE_COLUMNS] = {
        PROFDB_FIGURE("calls", COUNT),        PROFDB_FIGURE("recursive", COUNT),
        PROFDB_FIGURE("callee_calls", COUNT), PROFDB_FIGURE("self", COST),
        PROFDB_FIGURE("children", COST),      PROFDB_FIGURE("total", COST),
        PROFDB_FIGURE("summed", COST)};
    struct profdb_column columns[MOST_COLUMNS] = {PROFDB_COLUMN("entry", INTEGER),
                                                  PROFDB_COLUMN("relation", TEXT),
                                                  PROFDB_COLUMN("index", INTEGER)};
    size_t count = LEADING_COLUMNS +
                   profdb_labels_columns(&report->graph.scope.labels, columns + LEADING_COLUMNS);
    memcpy(columns + count, figures, sizeof figures);
    count += FIGURE_COLUMNS;
    profdb_mark_columns(columns + count);
    struct profdb_summary summary = {.report = "graph",
                                     .total = report->graph.scope.selection.total,
                                     .columns = columns,
                                     .column_count = count + PROFDB_MARK_COLUMNS};
    PROFDB_TRY(profdb_question_result(report->graph.scope.question, summary, &report->result));
    return profdb_scope_note(&report->graph.scope, report->result);
}

profdb_error *profdb_answer_graph(struct profdb_question *question, profdb_result **result)
{
    PROFDB_AUTO(report) struct report report = {0};
    PROFDB_TRY(question->dataset.kind == PROFDB_RUN_GRAPH
                   ? profdb_call_graph_from_network(&report.graph, question)
                   : profdb_call_graph_from_stacks(&report.graph, question));
    PROFDB_TRY(list_entries(&report));
    PROFDB_TRY(list_edges(&report));
    PROFDB_TRY(new_result(&report));
    for (size_t i = 0; i < report.lines.count; i++)
        PROFDB_TRY(append_line(&report, &report.lines.items[i]));
    if (report.kept < report.entry_count)
        PROFDB_TRY(append_others(&report));
    *result = PROFDB_MOVE(report.result);
    return NULL;
}
