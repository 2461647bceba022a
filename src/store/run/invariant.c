#include "store/run/invariant.h"

#include "sql/check.h"

profdb_error *profdb_invariant_check(profdb *db, int64_t run, bool is_new)
{
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(PROFDB_SELECT(db, profdb_sql_check_invariant, &stmt, profdb_sql_integer(run)));
    if (!PROFDB_TRY_ROW(db, stmt))
        return NULL;
    struct profdb_text fault = profdb_sql_column_text(stmt, 0);
    if (is_new)
        return PROFDB_BAD_INPUT("the figures contradict each other: %.*s; nothing was stored",
                                PROFDB_SHOW(fault));
    return profdb_run_damaged(db, run, "%.*s", PROFDB_SHOW(fault));
}
