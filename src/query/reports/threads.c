/* The `threads` report: what `thread` can choose in some runs. */
#include "query/answers.h"
#include "query/rows/sql_row.h"
#include "sql/recorded.h"
#include "sql/runs.h"

/* As in the query. */
static const struct profdb_column columns[] = {
    PROFDB_COLUMN("run", INTEGER),  PROFDB_COLUMN("name", TEXT), PROFDB_COLUMN("tid", NULL),
    PROFDB_COLUMN("process", TEXT), PROFDB_COLUMN("pid", NULL),  PROFDB_FIGURE("lanes", COUNT),
    PROFDB_FIGURE("calls", COUNT),
};

profdb_error *profdb_make_threads(profdb *db, const struct profdb_query *query,
                                  profdb_result **result)
{
    PROFDB_AUTO(array) struct profdb_run_set runs = {0};
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_AUTO(stmt) sqlite3_stmt *inherited = NULL;
    PROFDB_AUTO(buffer) struct profdb_buffer texts = {0};
    PROFDB_AUTO(result) profdb_result *made = NULL;
    struct profdb_summary summary = {.report = "threads",
                                     .total = PROFDB_UNKNOWN,
                                     .columns = columns,
                                     .column_count = PROFDB_COUNT(columns)};
    PROFDB_TRY(profdb_run_set_choose(db, query->run, query->last, &runs));
    PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_runs_threads, &stmt));
    if (db->format > 1)
        PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_recorded_inherited_in_threads, &inherited));
    PROFDB_TRY(profdb_result_new(&summary, &made));
    for (size_t i = 0; i < runs.count; i++) {
        PROFDB_TRY(PROFDB_BIND(db, stmt, profdb_sql_integer(runs.items[i].id)));
        if (inherited)
            PROFDB_TRY(PROFDB_BIND(db, inherited, profdb_sql_integer(runs.items[i].id)));
        while (PROFDB_TRY_ROW(db, stmt)) {
            struct profdb_value values[PROFDB_COUNT(columns)];
            PROFDB_TRY(profdb_sql_row_values(stmt, &texts, values));
            struct profdb_value *calls = &values[PROFDB_COUNT(columns) - 1];
            if (inherited && PROFDB_TRY_ROW(db, inherited) && calls->integer > 0)
                calls->integer -= MAX(sqlite3_column_int64(inherited, 0), 0);
            PROFDB_TRY(profdb_result_append(made, values));
        }
    }
    *result = PROFDB_MOVE(made);
    return NULL;
}
