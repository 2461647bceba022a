/* The `runs` report: what a database holds. */
#include "sql/runs.h"
#include "query/answers.h"
#include "query/rows/sql_row.h"
#include "sql/recorded.h"

/* As in the query, whose last JSON_COLUMNS hold JSON. */
static const struct profdb_column columns[] = {
    PROFDB_COLUMN("id", INTEGER),    PROFDB_COLUMN("name", TEXT),
    PROFDB_COLUMN("kind", TEXT),     PROFDB_COLUMN("imported", TEXT),
    PROFDB_FIGURE("calls", COUNT),   PROFDB_FIGURE("duration", TIME),
    PROFDB_FIGURE("threads", COUNT), PROFDB_COLUMN("metrics", TEXT),
    PROFDB_COLUMN("unit", TEXT),     PROFDB_FIGURE("total", COST),
    PROFDB_FIGURE("repairs", COUNT), PROFDB_COLUMN("labels", JSON),
    PROFDB_COLUMN("sources", JSON),
};

enum {
    CALLS_COLUMN = 4,
    JSON_COLUMNS = 2
};

static profdb_error *take_off_inherited(profdb *db, int64_t run, struct profdb_value *calls)
{
    if (db->format < 2)
        return NULL;
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(
        PROFDB_SELECT(db, profdb_sql_recorded_inherited_in_run, &stmt, profdb_sql_integer(run)));
    if (PROFDB_TRY_ROW(db, stmt) && calls->integer > 0)
        calls->integer -= MAX(sqlite3_column_int64(stmt, 0), 0);
    return NULL;
}

static profdb_error *append_runs(profdb *db, sqlite3_stmt *stmt, int64_t run, profdb_result *result)
{
    PROFDB_AUTO(buffer) struct profdb_buffer texts = {0};
    struct profdb_value values[PROFDB_COUNT(columns)];
    PROFDB_TRY(PROFDB_BIND(db, stmt, profdb_sql_integer(run)));
    while (PROFDB_TRY_ROW(db, stmt)) {
        PROFDB_TRY(profdb_sql_row_values(stmt, &texts, values));
        for (size_t i = PROFDB_COUNT(columns) - JSON_COLUMNS; i < PROFDB_COUNT(columns); i++)
            values[i] = profdb_value_json(values[i].text);
        PROFDB_TRY(take_off_inherited(db, values[0].integer, &values[CALLS_COLUMN]));
        PROFDB_TRY(profdb_result_append(result, values));
    }
    return NULL;
}

profdb_error *profdb_make_runs(profdb *db, const struct profdb_query *query, profdb_result **result)
{
    PROFDB_AUTO(array) struct profdb_run_set runs = {0};
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_AUTO(result) profdb_result *made = NULL;
    struct profdb_summary summary = {.report = "runs",
                                     .total = PROFDB_UNKNOWN,
                                     .columns = columns,
                                     .column_count = PROFDB_COUNT(columns)};
    PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_runs_list, &stmt));
    PROFDB_TRY(profdb_result_new(&summary, &made));
    PROFDB_TRY(query->run || query->last ? profdb_run_set_choose(db, query->run, query->last, &runs)
                                         : append_runs(db, stmt, PROFDB_UNKNOWN, made));
    for (size_t i = 0; i < runs.count; i++)
        PROFDB_TRY(append_runs(db, stmt, runs.items[i].id, made));
    *result = PROFDB_MOVE(made);
    return NULL;
}
