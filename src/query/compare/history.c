/* The `history` report: a selection's calls and cost, run by run.
 *
 * A selector of one function, file or library is answered from each run's stored totals. Any other
 * question is put to each run in turn.
 */
#include "query/compare/history.h"

#include "base/json_writer.h"
#include "query/compare/per_run.h"
#include "query/rows/sql_row.h"
#include "sql/compare.h"

#include <inttypes.h>

/* The first four are the columns of the statement `run` in sql/compare.sql. */
const struct profdb_column profdb_history_columns[PROFDB_HISTORY_COLUMNS] = {
    PROFDB_COLUMN("id", INTEGER),    PROFDB_COLUMN("name", TEXT),
    PROFDB_COLUMN("imported", TEXT), PROFDB_COLUMN("labels", JSON),
    PROFDB_FIGURE("calls", COUNT),   PROFDB_FIGURE("self", COST),
    PROFDB_FIGURE("total", COST),    PROFDB_COLUMN("estimated", BOOLEAN),
};

enum statement {
    RUN,
    RUN_ROLLUP,
    ROLLUPS,
    GROUP_ROLLUP,
    STATEMENTS
};

static const char *const statement_texts[STATEMENTS] = {
    profdb_sql_compare_run,
    profdb_sql_compare_run_rollup,
    profdb_sql_compare_rollups,
    profdb_sql_compare_group_rollup,
};

struct point {
    struct profdb_figures figures;
    bool estimated;
    bool known;
};

struct history {
    profdb *db;
    struct profdb_query query;
    sqlite3_stmt *statements[STATEMENTS];
    struct profdb_run_set runs;       /* those that have the metric, each with its row */
    struct profdb_question *question; /* of the latest of them, with the names of all */
    struct profdb_per_run asking;
    struct profdb_metric metric;
    bool is_plain; /* the stored totals can answer, as the question only names functions */
    struct profdb_buffer selected;  /* a JSON array of the selected functions' ids */
    PROFDB_ARRAY(bool) split_files; /* by text: some function of that file is not selected */
    PROFDB_ARRAY(bool) split_libraries;
    struct profdb_buffer texts;
    profdb_result *result;
};

static void profdb_history_cleanup(struct history *history)
{
    for (size_t i = 0; i < STATEMENTS; i++)
        sqlite3_finalize(history->statements[i]);
    free(history->runs.items);
    profdb_question_free(history->question);
    profdb_metric_cleanup(&history->metric);
    profdb_buffer_cleanup(&history->selected);
    free(history->split_files.items);
    free(history->split_libraries.items);
    profdb_buffer_cleanup(&history->texts);
    profdb_result_free(history->result);
}

/* The latest run that has the query's metric decides what is measured. Runs whose metric cannot be
 * compared with that are left out, and counted. */
static profdb_error *choose_runs(struct history *history, size_t *left_out)
{
    struct profdb_run_set *runs = &history->runs;
    if (!history->query.metric && !history->query.sum)
        PROFDB_TRY(profdb_metric_in_common(history->db, runs, &history->query.metric));
    for (size_t i = runs->count; i-- > 0;) {
        PROFDB_AUTO(metric) struct profdb_metric own = {0};
        const char *wanted = history->metric.name ? history->metric.name : history->query.metric;
        PROFDB_TRY(
            profdb_metric_find(history->db, &runs->items[i], wanted, history->query.sum, &own));
        if (own.name && profdb_metric_merge(&history->metric, &own))
            runs->items[i + *left_out] = runs->items[i];
        else
            ++*left_out;
    }
    if (!history->metric.name)
        return profdb_metric_missing(history->db, &PROFDB_LAST(runs), history->query.metric,
                                     history->query.sum);
    runs->count -= *left_out;
    memmove(runs->items, runs->items + *left_out, runs->count * sizeof *runs->items);
    history->query.metric = history->metric.name;
    return NULL;
}

/* Notes which functions are selected, and which files and libraries are selected only in part. */
static profdb_error *study_selector(struct history *history)
{
    const struct profdb_question *question = history->question;
    const struct profdb_function_table *functions = question->functions;
    history->is_plain = !profdb_question_is_per_call(question) && !history->query.thread &&
                        !question->under.count && !question->exclude.count && !question->hide.count;
    if (!history->is_plain || !question->selector)
        return NULL;
    PROFDB_TRY(PROFDB_EXTEND(&history->split_files, profdb_intern_count(&functions->texts)));
    PROFDB_TRY(PROFDB_EXTEND(&history->split_libraries, profdb_intern_count(&functions->texts)));
    profdb_json_put_array(&history->selected, NULL);
    for (size_t i = 0; i < functions->all.count; i++) {
        const struct profdb_function_entry *function = &functions->all.items[i];
        if (question->selector->admits[i]) {
            profdb_json_put_integer(&history->selected, NULL,
                                    question->snapshot->function_ids.items[i]);
        } else {
            history->split_files.items[function->file] = true;
            history->split_libraries.items[function->library] = true;
        }
    }
    profdb_json_end_array(&history->selected);
    return profdb_buffer_check(&history->selected);
}

static struct profdb_figures figures_at(sqlite3_stmt *stmt, int column)
{
    return (struct profdb_figures){profdb_sql_column_integer(stmt, column),
                                   profdb_sql_column_integer(stmt, column + 1),
                                   profdb_sql_column_integer(stmt, column + 2)};
}

/* Samples do not show that a function was never called. */
static struct profdb_figures no_calls(const struct profdb_run *run)
{
    return (struct profdb_figures){run->kind == PROFDB_RUN_STACKS ? PROFDB_UNKNOWN : 0, 0, 0};
}

static profdb_error *read_whole_run(struct history *history, const struct profdb_run *run,
                                    struct point *point)
{
    sqlite3_stmt *stmt = history->statements[RUN_ROLLUP];
    PROFDB_TRY(PROFDB_BIND(history->db, stmt, profdb_sql_integer(run->id),
                           profdb_sql_integer(run->metric)));
    if (PROFDB_TRY_ROW(history->db, stmt))
        *point = (struct point){figures_at(stmt, 0), .known = true};
    return NULL;
}

static profdb_error *read_group_total(struct history *history, const struct profdb_run *run,
                                      const char *level, uint32_t name, struct point *point)
{
    sqlite3_stmt *stmt = history->statements[GROUP_ROLLUP];
    PROFDB_TRY(PROFDB_BIND(
        history->db, stmt, profdb_sql_integer(run->id), profdb_sql_integer(run->metric),
        profdb_sql_text(profdb_text_of(level)),
        profdb_sql_text(profdb_intern_text(&history->question->functions->texts, name))));
    point->known = PROFDB_TRY_ROW(history->db, stmt);
    if (point->known) {
        point->figures.total = profdb_sql_column_integer(stmt, 0);
        point->estimated = sqlite3_column_int(stmt, 1);
    }
    return NULL;
}

/* Functions may call each other, so their totals have no sum. The point stays unknown unless the
 * run has at most one of those selected, or they are all of one file or library. */
static profdb_error *read_selected(struct history *history, const struct profdb_run *run,
                                   struct point *point)
{
    const struct profdb_function_table *functions = history->question->functions;
    sqlite3_stmt *stmt = history->statements[ROLLUPS];
    PROFDB_TRY(PROFDB_BIND(history->db, stmt, profdb_sql_integer(run->id),
                           profdb_sql_integer(run->metric),
                           profdb_sql_text(profdb_buffer_text(&history->selected))));
    uint32_t file = PROFDB_NONE, library = PROFDB_NONE;
    size_t count = 0;
    for (; PROFDB_TRY_ROW(history->db, stmt); count++) {
        uint32_t index;
        PROFDB_TRY(profdb_snapshot_function(history->question->snapshot,
                                            sqlite3_column_int64(stmt, 0), &index));
        const struct profdb_function_entry *function = &functions->all.items[index];
        file = !count || function->file == file ? function->file : PROFDB_NONE;
        library = !count || function->library == library ? function->library : PROFDB_NONE;
        struct profdb_figures figures = figures_at(stmt, 1);
        point->figures.total = PROFDB_UNKNOWN;
        PROFDB_TRY(profdb_figures_add(&point->figures, &figures));
        point->estimated = sqlite3_column_int(stmt, 4);
    }
    point->known = count <= 1;
    if (!count)
        point->figures = no_calls(run);
    else if (count > 1 && file != PROFDB_NONE && !history->split_files.items[file])
        return read_group_total(history, run, "file", file, point);
    else if (count > 1 && library != PROFDB_NONE && !history->split_libraries.items[library])
        return read_group_total(history, run, "library", library, point);
    return NULL;
}

/* The roots of `callers` are the selected calls; without a selector, all of `top` is. */
static profdb_error *ask_run(struct history *history, const struct profdb_run *run,
                             struct point *point)
{
    PROFDB_AUTO(result) profdb_result *result = NULL;
    struct profdb_query query = history->query;
    query.limit = 0;
    query.depth = query.selector ? 1 : 0;
    PROFDB_TRY(profdb_per_run_ask(&history->asking,
                                  query.selector ? profdb_answer_callers : profdb_answer_top,
                                  &query, run, &result));
    *point = (struct point){.figures = PROFDB_NO_FIGURES};
    for (bool empty = true;; empty = false) {
        const struct profdb_row *row;
        PROFDB_TRY(profdb_result_next(result, &row));
        if (!row && empty)
            point->figures = no_calls(run);
        if (!row)
            break;
        if (row->depth)
            continue;
        PROFDB_TRY(profdb_number_add(&point->figures.calls, row->calls));
        PROFDB_TRY(profdb_number_add(&point->figures.self, row->self));
        point->estimated |= row->estimated;
    }
    point->figures.total = profdb_result_summary(result)->total;
    return NULL;
}

static profdb_error *append_run(struct history *history, const struct profdb_run *run)
{
    struct point point = {.figures = PROFDB_NO_FIGURES};
    PROFDB_TRY(profdb_task_poll(&history->db->task));
    if (history->is_plain)
        PROFDB_TRY(
            (history->query.selector ? read_selected : read_whole_run)(history, run, &point));
    if (!point.known)
        PROFDB_TRY(profdb_error_at(ask_run(history, run, &point), "run %" PRId64, run->id));
    PROFDB_TRY(profdb_metric_convert(&history->metric, run, &point.figures.self));
    PROFDB_TRY(profdb_metric_convert(&history->metric, run, &point.figures.total));

    sqlite3_stmt *stmt = history->statements[RUN];
    PROFDB_TRY(PROFDB_BIND(history->db, stmt, profdb_sql_integer(run->id)));
    if (!PROFDB_TRY_ROW(history->db, stmt))
        return NULL;
    struct profdb_value values[PROFDB_HISTORY_COLUMNS];
    PROFDB_TRY(profdb_sql_row_values(stmt, &history->texts, values));
    values[PROFDB_HISTORY_LABELS] = profdb_value_json(values[PROFDB_HISTORY_LABELS].text);
    values[PROFDB_HISTORY_CALLS] = profdb_value_integer(point.figures.calls);
    values[PROFDB_HISTORY_SELF] = profdb_value_integer(point.figures.self);
    values[PROFDB_HISTORY_TOTAL] = profdb_value_integer(point.figures.total);
    values[PROFDB_HISTORY_ESTIMATED] = profdb_value_boolean(point.estimated);
    return profdb_result_append(history->result, values);
}

profdb_error *profdb_history_note_cut(profdb_result *result, int64_t limit, size_t runs)
{
    return (uint64_t)limit < runs ? profdb_result_note(result,
                                                       "these are the latest %" PRId64
                                                       " of %zu runs; --limit 0 shows all",
                                                       limit, runs)
                                  : NULL;
}

static profdb_error *append_runs(struct history *history)
{
    int64_t limit = history->question->cut.limit;
    size_t count = history->runs.count, first = count - MIN(count, (size_t)limit);
    PROFDB_TRY(profdb_history_note_cut(history->result, limit, count));
    for (size_t i = first; i < count; i++)
        PROFDB_TRY(append_run(history, &history->runs.items[i]));
    return NULL;
}

static profdb_error *note_runs(struct history *history, size_t left_out)
{
    PROFDB_AUTO(intern) struct profdb_intern notes = {0};
    PROFDB_TRY(profdb_history_note_left_out(history->result, left_out));
    PROFDB_TRY(profdb_metric_note_lacking(&history->metric, &history->runs, &notes));
    return profdb_result_add_notes(history->result, &notes);
}

profdb_error *profdb_history_note_left_out(profdb_result *result, size_t runs)
{
    return runs ? profdb_result_note(result, "%zu %s left out, for lack of the metric %s", runs,
                                     runs == 1 ? "run is" : "runs are",
                                     profdb_result_summary(result)->metric)
                : NULL;
}

profdb_error *profdb_make_history(profdb *db, const struct profdb_query *query,
                                  profdb_result **result)
{
    return profdb_history_of_file(db, query, NULL, result);
}

/* In a fleet's notes, one file's run ids would mean nothing. */
static profdb_error *note_runs_of_fleet(const struct history *history)
{
    for (size_t i = 0; i < history->runs.count; i++)
        if (history->runs.items[i].lacks_sum)
            return profdb_result_note(
                history->result,
                "no number for '%s' was recorded in some runs, so it counts as 0 there",
                history->metric.name);
    return NULL;
}

profdb_error *profdb_history_of_file(profdb *db, const struct profdb_query *query,
                                     const struct profdb_vocabulary *vocabulary,
                                     profdb_result **result)
{
    PROFDB_AUTO(history) struct history history = {.db = db, .query = *query};
    history.asking =
        (struct profdb_per_run){db, &history.runs, vocabulary, .may_lack_thread = true};
    size_t left_out = 0;
    PROFDB_TRY(profdb_run_set_choose(db, query->run, query->last ?: INT64_MAX, &history.runs));
    PROFDB_TRY(choose_runs(&history, &left_out));
    if (!vocabulary)
        PROFDB_TRY(profdb_thread_require(db, query->thread, &history.runs));
    for (size_t i = 0; i < STATEMENTS; i++)
        PROFDB_TRY(profdb_sql_prepare(db, statement_texts[i], &history.statements[i]));
    struct profdb_run_choice choice = {&PROFDB_LAST(&history.runs), &history.runs, vocabulary,
                                       .may_lack_thread = true};
    PROFDB_TRY(profdb_question_open(db, &history.query, &choice, &history.question));

    struct profdb_summary summary = {.report = "history",
                                     .metric = history.metric.name,
                                     .unit = history.metric.unit,
                                     .total = PROFDB_UNKNOWN,
                                     .columns = profdb_history_columns,
                                     .column_count = PROFDB_HISTORY_COLUMNS};
    PROFDB_TRY(profdb_question_notes_on(history.question, &history.runs, summary, &history.result));
    PROFDB_TRY(vocabulary ? note_runs_of_fleet(&history) : note_runs(&history, left_out));
    PROFDB_TRY(study_selector(&history));
    PROFDB_TRY(append_runs(&history));
    *result = PROFDB_MOVE(history.result);
    return NULL;
}
