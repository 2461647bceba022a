#include "query/data/thread_description.h"

#include "sql/runs.h"
#include "store/database.h"

profdb_error *profdb_thread_describe(profdb *db, int64_t thread,
                                     struct profdb_thread_description *description)
{
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(
        PROFDB_SELECT(db, profdb_sql_runs_describe_thread, &stmt, profdb_sql_integer(thread)));
    if (!PROFDB_TRY_ROW(db, stmt))
        return profdb_database_damaged(db, "a call has no thread");

    struct profdb_buffer *texts[] = {&description->pid, &description->tid, &description->name,
                                     &description->process};
    int column = 0;
    for (; column < (int)PROFDB_COUNT(texts); column++) {
        profdb_buffer_set(texts[column], profdb_sql_column_text(stmt, column));
        PROFDB_TRY(profdb_buffer_check(texts[column]));
    }
    description->lane = profdb_sql_column_integer(stmt, column);
    return NULL;
}

void profdb_thread_description_cleanup(struct profdb_thread_description *description)
{
    profdb_buffer_cleanup(&description->pid);
    profdb_buffer_cleanup(&description->tid);
    profdb_buffer_cleanup(&description->name);
    profdb_buffer_cleanup(&description->process);
}
