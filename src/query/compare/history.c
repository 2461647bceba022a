/* The `history` report: a selection's calls and cost, run by run.
 *
 * A selector of one function, file or library is answered from each run's stored totals. Any other
 * question is put to each run in turn.
 */
#include "query/compare/survey.h"
#include "query/rows/sql_row.h"
#include "sql/compare.h"

#include <profdb/compare.h>

#include <inttypes.h>

/* The first four are the columns of compare/run.sql. */
static const struct profdb_column columns[] = {
    {"id", PROFDB_MEASURE_NONE},       {"name", PROFDB_MEASURE_NONE},
    {"imported", PROFDB_MEASURE_NONE}, {"labels", PROFDB_MEASURE_NONE},
    {"calls", PROFDB_MEASURE_COUNT},   {"self", PROFDB_MEASURE_COST},
    {"total", PROFDB_MEASURE_COST},    {"estimated", PROFDB_MEASURE_NONE},
};

enum column {
    LABELS = 3,
    CALLS,
    SELF,
    TOTAL,
    ESTIMATED
};

enum statement {
    METRIC,
    RUN,
    RUN_ROLLUP,
    ROLLUPS,
    GROUP_ROLLUP,
    STATEMENTS
};

static const char *const statement_texts[STATEMENTS] = {
    profdb_sql_compare_metric,  profdb_sql_compare_run,          profdb_sql_compare_run_rollup,
    profdb_sql_compare_rollups, profdb_sql_compare_group_rollup,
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
    struct profdb_survey survey;
    bool is_plain;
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
    profdb_buffer_cleanup(&history->selected);
    free(history->split_files.items);
    free(history->split_libraries.items);
    profdb_buffer_cleanup(&history->texts);
    profdb_result_free(history->result);
}

/* Moves the METRIC statement to the run's metric of that name, or to its first. */
static profdb_error *find_metric(struct history *history, const struct profdb_run *run,
                                 const char *name, bool *found)
{
    sqlite3_stmt *stmt = history->statements[METRIC];
    PROFDB_TRY(PROFDB_BIND(history->db, stmt, profdb_sql_integer(run->id),
                           profdb_sql_optional(profdb_text_of(name))));
    profdb_error *err;
    *found = profdb_sql_row(history->db, stmt, &err);
    return err;
}

/* The latest run that has the query's metric sets the metric and its unit. */
static profdb_error *open_question(struct history *history)
{
    const struct profdb_run *latest = history->runs.items + history->runs.count;
    for (bool found = false; !found && latest != history->runs.items;)
        PROFDB_TRY(find_metric(history, --latest, history->query.metric, &found));
    struct profdb_run_choice choice = {latest, &history->runs};
    PROFDB_TRY(profdb_question_open(history->db, &history->query, &choice, &history->question));
    history->query.metric = history->question->dataset.metric;
    return profdb_question_allow(history->question, "history", PROFDB_OPTION_LIMIT);
}

static profdb_error *choose_unit(struct history *history)
{
    struct profdb_dataset *dataset = &history->question->dataset;
    for (size_t i = 0; i < history->runs.count; i++) {
        bool found;
        PROFDB_TRY(find_metric(history, &history->runs.items[i], dataset->metric, &found));
        if (found)
            PROFDB_TRY(profdb_number_keep_smaller_unit(
                &dataset->unit, profdb_sql_column_text(history->statements[METRIC], 2)));
    }
    return NULL;
}

static profdb_error *keep_comparable_runs(struct history *history)
{
    const struct profdb_dataset *dataset = &history->question->dataset;
    sqlite3_stmt *stmt = history->statements[METRIC];
    size_t kept = 0;
    for (size_t i = 0; i < history->runs.count; i++) {
        struct profdb_run run = history->runs.items[i];
        bool found;
        PROFDB_TRY(find_metric(history, &run, dataset->metric, &found));
        run.factor = found ? profdb_number_unit_factor(profdb_sql_column_text(stmt, 2),
                                                       profdb_text_of(dataset->unit))
                           : 0;
        if (run.factor) {
            run.metric = sqlite3_column_int64(stmt, 0);
            history->runs.items[kept++] = run;
        }
    }
    size_t left_out = history->runs.count - kept;
    history->runs.count = kept;
    if (!left_out)
        return NULL;
    return profdb_result_note(history->result, "%zu %s left out, for lack of the metric %s",
                              left_out, left_out == 1 ? "run is" : "runs are", dataset->metric);
}

static profdb_error *study_selector(struct history *history)
{
    const struct profdb_question *question = history->question;
    const struct profdb_functions *functions = &question->functions;
    history->is_plain = !profdb_question_is_per_call(question) && !history->query.thread &&
                        !question->under.count && !question->exclude.count && !question->hide.count;
    if (!history->is_plain || !question->selector)
        return NULL;
    PROFDB_TRY(PROFDB_EXTEND(&history->split_files, profdb_intern_count(&functions->texts)));
    PROFDB_TRY(PROFDB_EXTEND(&history->split_libraries, profdb_intern_count(&functions->texts)));
    profdb_buffer_put(&history->selected, '[');
    for (size_t i = 0; i < functions->all.count; i++) {
        const struct profdb_stored_function *function = &functions->all.items[i];
        if (question->selector->admits[i]) {
            profdb_buffer_printf(&history->selected, "%s%" PRId64,
                                 history->selected.length > 1 ? "," : "", function->id);
        } else {
            history->split_files.items[function->file] = true;
            history->split_libraries.items[function->library] = true;
        }
    }
    profdb_buffer_put(&history->selected, ']');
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
    profdb_error *err;
    if (profdb_sql_row(history->db, stmt, &err))
        *point = (struct point){figures_at(stmt, 0), .known = true};
    return err;
}

static profdb_error *read_group_total(struct history *history, const struct profdb_run *run,
                                      const char *level, uint32_t name, struct point *point)
{
    sqlite3_stmt *stmt = history->statements[GROUP_ROLLUP];
    PROFDB_TRY(PROFDB_BIND(
        history->db, stmt, profdb_sql_integer(run->id), profdb_sql_integer(run->metric),
        profdb_sql_text(profdb_text_of(level)),
        profdb_sql_text(profdb_intern_text(&history->question->functions.texts, name))));
    profdb_error *err;
    point->known = profdb_sql_row(history->db, stmt, &err);
    if (point->known) {
        point->figures.total = profdb_sql_column_integer(stmt, 0);
        point->estimated = sqlite3_column_int(stmt, 1);
    }
    return err;
}

/* Functions may call each other, so their totals have no sum. The point stays unknown unless the
 * run has at most one of those selected, or they are all of one file or library. */
static profdb_error *read_selected(struct history *history, const struct profdb_run *run,
                                   struct point *point)
{
    const struct profdb_functions *functions = &history->question->functions;
    sqlite3_stmt *stmt = history->statements[ROLLUPS];
    PROFDB_TRY(PROFDB_BIND(history->db, stmt, profdb_sql_integer(run->id),
                           profdb_sql_integer(run->metric),
                           profdb_sql_text(profdb_buffer_text(&history->selected))));
    uint32_t file = PROFDB_NONE, library = PROFDB_NONE;
    size_t count = 0;
    profdb_error *err;
    for (; profdb_sql_row(history->db, stmt, &err); count++) {
        uint32_t index;
        PROFDB_TRY(profdb_functions_index(functions, sqlite3_column_int64(stmt, 0), &index));
        const struct profdb_stored_function *function = &functions->all.items[index];
        file = !count || function->file == file ? function->file : PROFDB_NONE;
        library = !count || function->library == library ? function->library : PROFDB_NONE;
        struct profdb_figures figures = figures_at(stmt, 1);
        point->figures.total = PROFDB_UNKNOWN;
        PROFDB_TRY(profdb_figures_add(&point->figures, &figures));
        point->estimated = sqlite3_column_int(stmt, 4);
    }
    PROFDB_TRY(err);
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
    PROFDB_TRY(profdb_survey_ask(
        &history->survey, query.selector ? profdb_report_callers_among : profdb_report_top_among,
        query, run, &result));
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
    if (history->is_plain)
        PROFDB_TRY(
            (history->query.selector ? read_selected : read_whole_run)(history, run, &point));
    if (!point.known)
        PROFDB_TRY(profdb_error_at(ask_run(history, run, &point), "run %" PRId64, run->id));
    PROFDB_TRY(profdb_number_multiply(&point.figures.self, run->factor));
    PROFDB_TRY(profdb_number_multiply(&point.figures.total, run->factor));

    sqlite3_stmt *stmt = history->statements[RUN];
    PROFDB_TRY(PROFDB_BIND(history->db, stmt, profdb_sql_integer(run->id)));
    profdb_error *err;
    if (!profdb_sql_row(history->db, stmt, &err))
        return err;
    struct profdb_value values[PROFDB_COUNT(columns)];
    PROFDB_TRY(profdb_sql_row_values(stmt, &history->texts, values));
    values[LABELS] = profdb_value_json(values[LABELS].text);
    values[CALLS] = profdb_value_integer(point.figures.calls);
    values[SELF] = profdb_value_integer(point.figures.self);
    values[TOTAL] = profdb_value_integer(point.figures.total);
    values[ESTIMATED] = profdb_value_boolean(point.estimated);
    return profdb_result_append(history->result, values);
}

static profdb_error *append_runs(struct history *history)
{
    size_t count = history->runs.count, first = 0;
    if ((uint64_t)history->question->cut.limit < count) {
        first = count - (size_t)history->question->cut.limit;
        PROFDB_TRY(profdb_result_note(history->result,
                                      "these are the latest %zu of %zu runs; --limit 0 shows all",
                                      count - first, count));
    }
    for (size_t i = first; i < count; i++)
        PROFDB_TRY(append_run(history, &history->runs.items[i]));
    return NULL;
}

profdb_error *profdb_report_history(profdb *db, const struct profdb_query *query,
                                    profdb_result **result)
{
    PROFDB_AUTO(transaction) struct profdb_transaction reading = {0};
    PROFDB_AUTO(history) struct history history = {.db = db};
    history.survey = (struct profdb_survey){.db = db, .runs = &history.runs};
    PROFDB_TRY(PROFDB_READ_OPTIONS(&history.query, query));
    PROFDB_TRY(profdb_transaction_read(db, &reading));
    PROFDB_TRY(history.query.run ? profdb_run_set_resolve(db, history.query.run, &history.runs)
                                 : profdb_run_set_all(db, &history.runs));
    for (size_t i = 0; i < STATEMENTS; i++)
        PROFDB_TRY(profdb_sql_prepare(db, statement_texts[i], &history.statements[i]));
    PROFDB_TRY(open_question(&history));
    PROFDB_TRY(choose_unit(&history));

    struct profdb_summary summary = {.report = "history",
                                     .total = PROFDB_UNKNOWN,
                                     .columns = columns,
                                     .column_count = PROFDB_COUNT(columns)};
    PROFDB_TRY(profdb_question_result(history.question, summary, &history.result));
    PROFDB_TRY(keep_comparable_runs(&history));
    PROFDB_TRY(study_selector(&history));
    PROFDB_TRY(append_runs(&history));
    *result = PROFDB_MOVE(history.result);
    return NULL;
}
