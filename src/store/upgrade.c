#include "store/upgrade.h"

#include "sql/check.h"
#include "sql/packs.h"
#include "sql/schema.h"
#include "sql/store.h"
#include "store/packs/pack_rows.h"

#include <profdb/maintenance.h>

profdb_error *profdb_upgrade_begin(profdb *db)
{
    if (db->format == PROFDB_FORMAT_VERSION)
        return NULL;
    PROFDB_AUTO(stmt) sqlite3_stmt *taken = NULL;
    PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_store_taken_names, &taken));
    if (PROFDB_TRY_ROW(db, taken)) {
        struct profdb_text type = profdb_sql_column_text(taken, 0);
        struct profdb_text name = profdb_sql_column_text(taken, 1);
        return profdb_error_new(PROFDB_ERROR_DATABASE,
                                "%s cannot be upgraded to format 2, which needs the name of your "
                                "%.*s %.*s, and was left as it is; give yours another name with "
                                "sqlite3, and try again",
                                db->path, PROFDB_SHOW(type), PROFDB_SHOW(name));
    }
    PROFDB_TRY(profdb_sql_script(db, profdb_sql_schema_columns));
    PROFDB_TRY(profdb_sql_script(db, profdb_sql_schema_packs));
    return profdb_sql_script(db, profdb_sql_schema_samples);
}

profdb_error *profdb_upgrade_finish(profdb *db, struct profdb_task *task)
{
    if (db->format == PROFDB_FORMAT_VERSION)
        return NULL;
    struct profdb_task packing = {task->on_progress, task->context,
                                  .progress.stage = PROFDB_STAGE_STORING};
    PROFDB_TRY(profdb_sql_number(db, profdb_sql_check_total, &packing.progress.total));
    PROFDB_AUTO(stmt) sqlite3_stmt *runs = NULL;
    PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_packs_runs, &runs));
    while (PROFDB_TRY_ROW(db, runs))
        PROFDB_TRY(profdb_pack_stored_calls(db, sqlite3_column_int64(runs, 0),
                                            sqlite3_column_int64(runs, 1), db, &packing, true));
    PROFDB_TRY(profdb_task_report(&packing));
    return profdb_database_record_format(db);
}

profdb_error *profdb_upgrade_within(profdb *db, struct profdb_task *task)
{
    PROFDB_TRY(profdb_upgrade_begin(db));
    return profdb_upgrade_finish(db, task);
}

profdb_error *profdb_upgrade(profdb *db, const struct profdb_maintenance_options *options,
                             bool *changed)
{
    struct profdb_maintenance_options given;
    PROFDB_TRY(PROFDB_READ_OPTIONS(&given, options));
    struct profdb_task task = {given.on_progress, given.context,
                               .progress.stage = PROFDB_STAGE_STORING};
    PROFDB_AUTO(transaction) struct profdb_transaction change = {0};
    PROFDB_TRY(profdb_transaction_write(db, &change));
    bool old = db->format < PROFDB_FORMAT_VERSION;
    PROFDB_TRY(profdb_upgrade_within(db, &task));
    PROFDB_TRY(profdb_transaction_commit(&change));
    if (changed)
        *changed = old;
    return NULL;
}
