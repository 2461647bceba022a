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

profdb_error *profdb_task_begin(struct profdb_task *task, enum profdb_stage stage,
                                const struct profdb_maintenance_options *options)
{
    struct profdb_maintenance_options given;
    PROFDB_TRY(PROFDB_READ_OPTIONS(&given, options));
    *task = (struct profdb_task){given.on_progress, given.context, .progress.stage = stage};
    return NULL;
}

profdb_error *profdb_task_advance(struct profdb_task *task, int64_t calls)
{
    task->progress.done += calls;
    return profdb_task_report(task);
}
