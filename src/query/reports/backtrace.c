/* The `backtrace` report: one call's stack, innermost first, with its figures as recorded. */
#include "query/answers.h"
#include "query/rows/call_rows.h"
#include "query/source/call.h"
#include "query/source/path_table.h"
#include "sql/query/run_of_call.sql.h"

#include <inttypes.h>
#include <stdio.h>

struct backtrace {
    struct profdb_call_rows rows;
    struct profdb_cursor calls;
    struct profdb_path_table paths;
    struct profdb_lane lane;
    int64_t run;
    int64_t shown;

    /* The next frame to show. Its id is PROFDB_UNKNOWN after the last. */
    int64_t fields[PROFDB_CALL_FIELDS];
    struct profdb_text attrs;
};

static void free_backtrace(void *context)
{
    struct backtrace *trace = context;
    if (!trace)
        return;
    profdb_cursor_cleanup(&trace->calls);
    profdb_path_table_cleanup(&trace->paths);
    profdb_call_rows_cleanup(&trace->rows);
    free(trace);
}

PROFDB_DEFINE_CLEANUP(backtrace, struct backtrace *, free_backtrace)

static profdb_error *read_frame(struct backtrace *trace, int64_t id, bool *hidden)
{
    const struct profdb_question *question = trace->rows.question;
    struct profdb_call call;
    uint32_t path;
    PROFDB_TRY(profdb_call_read(&trace->calls, &trace->lane, id, &call));
    PROFDB_TRY(profdb_path_table_find(&trace->paths, call.path, &path));
    uint32_t function = trace->paths.all.items[path].function;
    bool by_cpu = profdb_dataset_is_cpu(&question->dataset);
    trace->fields[PROFDB_CALL_FUNCTION] = function;
    trace->fields[PROFDB_CALL_THREAD] = trace->lane.id;
    trace->fields[PROFDB_CALL_START] = call.start;
    trace->fields[PROFDB_CALL_DURATION] = call.duration;
    trace->fields[PROFDB_CALL_SELF] = by_cpu ? call.self_cpu : call.self;
    trace->fields[PROFDB_CALL_TOTAL] = by_cpu ? call.cpu : call.duration;
    trace->attrs = call.attrs;
    *hidden = false;
    for (size_t i = 0; i < question->hide.count; i++) {
        struct profdb_selector *hide = question->hide.items[i];
        *hidden |= profdb_selector_matches(hide, function, call.duration, call.attrs);
        PROFDB_TRY(profdb_selector_check(hide));
    }
    return NULL;
}

/* Moves to the first frame from `id` outwards that is not hidden. */
static profdb_error *move_to(struct backtrace *trace, int64_t id)
{
    for (bool hidden = true; hidden && id != PROFDB_UNKNOWN;) {
        PROFDB_TRY(read_frame(trace, id, &hidden));
        if (hidden)
            PROFDB_TRY(profdb_call_parent(&trace->calls, &trace->lane, id, &id));
    }
    trace->fields[PROFDB_CALL_ID] = id;
    return NULL;
}

static profdb_error *move_out(struct backtrace *trace)
{
    int64_t id;
    PROFDB_TRY(profdb_call_parent(&trace->calls, &trace->lane, trace->fields[PROFDB_CALL_ID], &id));
    return move_to(trace, id);
}

static bool has_ended(const struct backtrace *trace)
{
    return trace->fields[PROFDB_CALL_ID] == PROFDB_UNKNOWN;
}

static profdb_error *gather_others(struct backtrace *trace, struct profdb_value *values)
{
    struct profdb_figures others = {0, PROFDB_UNKNOWN, PROFDB_UNKNOWN};
    for (; !has_ended(trace); others.calls++) {
        PROFDB_TRY(profdb_number_add(&others.self, trace->fields[PROFDB_CALL_SELF]));
        others.total = trace->fields[PROFDB_CALL_TOTAL];
        PROFDB_TRY(move_out(trace));
    }
    profdb_call_rows_fill_others(&trace->rows, &others, values);
    return NULL;
}

static profdb_error *next_row(void *context, struct profdb_streamed_row *row)
{
    struct backtrace *trace = context;
    row->ended = has_ended(trace);
    if (row->ended)
        return NULL;
    if (trace->shown++ < trace->rows.question->cut.limit) {
        PROFDB_TRY(profdb_call_rows_fill(&trace->rows, trace->fields, trace->attrs, row->values));
        PROFDB_TRY(move_out(trace));
    } else {
        PROFDB_TRY(gather_others(trace, row->values));
    }
    row->last_sibling = has_ended(trace);
    return NULL;
}

/* Finds a call's run and lane, and says whether there is such a call. */
static profdb_error *locate(struct backtrace *trace, int64_t id, bool *found)
{
    profdb *db = trace->calls.db;
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_query_run_of_call, &stmt));
    PROFDB_TRY(PROFDB_BIND(db, stmt, profdb_sql_integer(id)));
    profdb_error *err;
    if (!(*found = profdb_sql_row(db, stmt, &err)))
        return err;
    trace->run = sqlite3_column_int64(stmt, 0);
    trace->lane = (struct profdb_lane){.id = sqlite3_column_int64(stmt, 1),
                                       .first_call = sqlite3_column_int64(stmt, 2),
                                       .last_call = sqlite3_column_int64(stmt, 3)};
    if (trace->lane.first_call < 0 || id < trace->lane.first_call || id > trace->lane.last_call)
        return profdb_database_damaged(db, "a call is outside its thread");
    return NULL;
}

/* A number is an id if there is such a call, which also says which run is meant. Otherwise `*id`
 * is unknown, and the selector is looked up as usual. */
static profdb_error *open_question(struct backtrace *trace, struct profdb_query query, int64_t *id)
{
    char run[24];
    bool is_number = profdb_number_integer(profdb_text_of(query.selector), id), found = false;
    if (is_number)
        PROFDB_TRY(locate(trace, *id, &found));
    if (found) {
        snprintf(run, sizeof run, "%" PRId64, trace->run);
        query.selector = NULL;
        query.run = query.run ? query.run : run;
    } else {
        *id = PROFDB_UNKNOWN;
    }
    profdb_error *err = profdb_question_open(trace->calls.db, &query, NULL, &trace->rows.question);
    if (found || !is_number || profdb_error_code(err) != PROFDB_ERROR_NOT_FOUND)
        return err;
    profdb_error_free(err);
    return profdb_error_new(PROFDB_ERROR_NOT_FOUND,
                            "no call has the id %s; `calls` lists the ids of a run that has them",
                            query.selector);
}

static profdb_error *check_id(const struct backtrace *trace, int64_t id)
{
    struct profdb_question *question = trace->rows.question;
    if (question->query.thread || question->dataset.windowed || question->under.count ||
        question->exclude.count)
        return profdb_error_new(PROFDB_ERROR_USAGE,
                                "an id already picks one call; leave out --thread, --from, --to, "
                                "--under and --exclude");
    question->dataset.async_left_out = false;
    for (size_t i = 0; i < question->dataset.runs.count; i++)
        if (question->dataset.runs.items[i].id == trace->run)
            return NULL;
    return profdb_error_new(PROFDB_ERROR_NOT_FOUND,
                            "call %" PRId64 " is in run %" PRId64 "; leave out --run", id,
                            trace->run);
}

static profdb_error *find_slowest(struct backtrace *trace, int64_t *id)
{
    bool found = false;
    PROFDB_TRY(profdb_slowest_call(trace->rows.question, id));
    PROFDB_TRY(locate(trace, *id, &found));
    if (!found)
        return profdb_error_new(PROFDB_ERROR_NOT_FOUND,
                                "no call is selected; loosen the selector or the options");
    return NULL;
}

static profdb_error *choose_call(struct backtrace *trace, const struct profdb_query *query,
                                 int64_t *id)
{
    PROFDB_TRY(open_question(trace, *query, id));
    PROFDB_TRY(profdb_question_allow(trace->rows.question, "backtrace", PROFDB_OPTION_LIMIT));
    trace->paths.functions = &trace->rows.question->functions;
    return *id == PROFDB_UNKNOWN ? find_slowest(trace, id) : check_id(trace, *id);
}

profdb_error *profdb_report_backtrace(profdb *db, const struct profdb_query *query,
                                      profdb_result **result)
{
    struct profdb_query asked = {0};
    PROFDB_AUTO(transaction) struct profdb_transaction reading = {0};
    PROFDB_TRY(PROFDB_READ_OPTIONS(&asked, query));
    if (!asked.selector)
        return profdb_error_new(PROFDB_ERROR_USAGE,
                                "backtrace needs a call; give an id from `calls`, or a selector");
    PROFDB_TRY(profdb_transaction_read(db, &reading));
    asked.size = sizeof asked;
    PROFDB_AUTO(backtrace) struct backtrace *trace = malloc(sizeof *trace);
    if (!trace)
        return profdb_error_no_memory();
    *trace = (struct backtrace){.calls = profdb_call_cursor(db)};

    int64_t id = PROFDB_UNKNOWN;
    bool hidden;
    PROFDB_TRY(choose_call(trace, &asked, &id));
    PROFDB_TRY(read_frame(trace, id, &hidden));
    int64_t total = trace->fields[PROFDB_CALL_TOTAL];
    PROFDB_TRY(move_to(trace, id));
    PROFDB_TRY(profdb_call_rows_result(&trace->rows, "backtrace", total, result));
    profdb_result_stream(*result,
                         (struct profdb_stream){next_row, free_backtrace, PROFDB_MOVE(trace)});
    return NULL;
}
