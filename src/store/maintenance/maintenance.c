#include "store/maintenance/maintenance.h"

profdb_error *profdb_script_run(profdb *db, const char *script, int64_t run,
                                profdb_script_step *step, void *context)
{
    for (;;) {
        PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
        if (sqlite3_prepare_v2(db->sqlite, script, -1, &stmt, &script) != SQLITE_OK)
            return profdb_sql_error(db);
        if (!stmt)
            return NULL;
        if (sqlite3_bind_parameter_count(stmt))
            PROFDB_TRY(PROFDB_BIND(db, stmt, profdb_sql_integer(run)));
        PROFDB_TRY(step ? step(db, stmt, context) : profdb_sql_run(db, stmt, NULL, 0));
    }
}

profdb_error *profdb_task_advance(struct profdb_task *task, int64_t calls)
{
    task->progress.done += calls;
    const struct profdb_maintenance_options *options = &task->options;
    if (options->on_progress && !options->on_progress(options->context, &task->progress))
        return profdb_error_new(PROFDB_ERROR_CANCELLED, "cancelled; nothing was changed");
    return NULL;
}
