#include "query/question/run_set.h"

#include "query/question/listing.h"
#include "sql/query/run_choices.sql.h"
#include "sql/query/runs_all.sql.h"
#include "sql/query/runs_by_id.sql.h"
#include "sql/query/runs_by_label.sql.h"
#include "sql/query/runs_by_name.sql.h"
#include "sql/query/runs_latest.sql.h"

#include <inttypes.h>

static profdb_error *add_runs(profdb *db, const char *sql, struct profdb_sql_value wanted,
                              struct profdb_run_set *runs)
{
    static const char *const kinds[] = {"calls", "stacks", "graph"};
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(profdb_sql_prepare(db, sql, &stmt));
    PROFDB_TRY(PROFDB_BIND(db, stmt, wanted));
    profdb_error *err;
    while (profdb_sql_row(db, stmt, &err)) {
        struct profdb_run run = {.id = sqlite3_column_int64(stmt, 0)};
        while (!profdb_text_is(profdb_sql_column_text(stmt, 1), kinds[run.kind])) {
            if (run.kind == PROFDB_RUN_GRAPH)
                return profdb_database_damaged(db, "a run is of no known kind");
            run.kind++;
        }
        PROFDB_TRY(PROFDB_PUSH(runs, run));
    }
    return err;
}

static profdb_error *no_such_run(profdb *db, const char *wanted)
{
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_AUTO(intern) struct profdb_intern choices = {0};
    PROFDB_AUTO(buffer) struct profdb_buffer list = {0};
    PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_query_run_choices, &stmt));
    PROFDB_TRY(profdb_listing_add_rows(&choices, db, stmt));
    PROFDB_TRY(profdb_listing_write(&choices, &list));
    if (!list.length)
        return profdb_error_new(PROFDB_ERROR_NOT_FOUND, "%s holds no runs; import a profile first",
                                db->path);
    return profdb_error_new(PROFDB_ERROR_NOT_FOUND,
                            "no run has the id, name or label '%s'; the runs are %s", wanted,
                            list.data);
}

profdb_error *profdb_run_set_resolve(profdb *db, const char *wanted, struct profdb_run_set *runs)
{
    static const char *const readings[] = {profdb_sql_query_runs_all, profdb_sql_query_runs_by_id,
                                           profdb_sql_query_runs_by_name,
                                           profdb_sql_query_runs_by_label};
    if (!wanted)
        PROFDB_TRY(
            add_runs(db, profdb_sql_query_runs_latest, profdb_sql_integer(PROFDB_UNKNOWN), runs));
    for (size_t i = 0; wanted && !runs->count && i < PROFDB_COUNT(readings); i++)
        PROFDB_TRY(add_runs(db, readings[i], profdb_sql_text(profdb_text_of(wanted)), runs));
    return runs->count ? NULL : no_such_run(db, wanted ? wanted : "");
}

const struct profdb_run *profdb_run_set_poorest(const struct profdb_run_set *runs)
{
    const struct profdb_run *poorest = runs->items;
    for (size_t i = 1; i < runs->count; i++)
        if (runs->items[i].kind > poorest->kind)
            poorest = &runs->items[i];
    return poorest;
}

profdb_error *profdb_run_lacks(const struct profdb_run *run, const char *what)
{
    return profdb_error_new(PROFDB_ERROR_UNAVAILABLE,
                            "run %" PRId64 " records only the cost of each %s, so it has no %s; "
                            "import a trace of every call, such as `profdb record` makes",
                            run->id, run->kind == PROFDB_RUN_GRAPH ? "caller and callee" : "stack",
                            what);
}
