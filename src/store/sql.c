#include "store/sql.h"

#include "base/limits.h"
#include "store/file.h"

#include <errno.h>

static profdb_error *system_error(profdb *db, const char *action)
{
    errno = sqlite3_system_errno(db->sqlite);
    if (!errno) /* as after a failed commit */
        sqlite3_file_control(db->sqlite, "main", SQLITE_FCNTL_LAST_ERRNO, &errno);
    if (errno)
        return profdb_error_from_errno("cannot %s %s", action, db->path);
    return profdb_error_new(PROFDB_ERROR_SYSTEM, "cannot %s %s: %s", action, db->path,
                            sqlite3_errmsg(db->sqlite));
}

/* A rollback needs permission to write the file and its journal, and to delete the journal. */
static bool cannot_recover(profdb *db, int status)
{
    int cause = sqlite3_system_errno(db->sqlite);
    return status == SQLITE_READONLY_ROLLBACK ||
           ((status == SQLITE_CANTOPEN || status == SQLITE_IOERR_DELETE) &&
            (cause == EACCES || cause == EPERM || cause == EROFS) &&
            profdb_file_has_journal(db->sqlite));
}

profdb_error *profdb_sql_error(profdb *db)
{
    int status = sqlite3_extended_errcode(db->sqlite);
    if (db->sqlite && cannot_recover(db, status))
        return profdb_error_new(PROFDB_ERROR_SYSTEM,
                                "%s holds part of an interrupted change, which cannot be undone "
                                "without writing; run any profdb command on it as a user who may "
                                "write there, or on a copy of it and %s-journal",
                                db->path, db->path);
    switch (status == SQLITE_IOERR_NOMEM ? SQLITE_NOMEM : status & 0xff) {
    case SQLITE_NOMEM:
        return profdb_error_no_memory();
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
        return profdb_error_new(db->gave_up ? PROFDB_ERROR_CANCELLED : PROFDB_ERROR_SYSTEM,
                                "%s is in use by another connection; try again when it is done",
                                db->path);
    case SQLITE_INTERRUPT:
        return profdb_error_new(PROFDB_ERROR_CANCELLED, "cancelled");
    case SQLITE_FULL:
        return profdb_error_new(PROFDB_ERROR_SYSTEM,
                                "cannot write %s: the disk is full; free some space and try again",
                                db->path);
    case SQLITE_READONLY:
        return profdb_error_new(PROFDB_ERROR_SYSTEM,
                                "cannot write %s: the file or its folder is read-only", db->path);
    case SQLITE_CANTOPEN:
    case SQLITE_PERM:
        return system_error(db, "open");
    case SQLITE_IOERR:
        return system_error(db, "read or write");
    case SQLITE_TOOBIG:
        return PROFDB_PAST_LIMIT("a value in %s is longer than the limit of %d MB", db->path,
                                 PROFDB_MAX_VALUE >> 20);
    default:
        return profdb_database_damaged(db, sqlite3_errmsg(db->sqlite));
    }
}

profdb_error *profdb_sql_prepare(profdb *db, const char *sql, sqlite3_stmt **stmt)
{
    return sqlite3_prepare_v2(db->sqlite, sql, -1, stmt, NULL) ? profdb_sql_error(db) : NULL;
}

static int bind_value(sqlite3_stmt *stmt, int index, const struct profdb_sql_value *value)
{
    const char *bytes = value->bytes.data ? value->bytes.data : "";
    switch (value->type) {
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(stmt, index, value->integer);
    case SQLITE_TEXT:
        return sqlite3_bind_text64(stmt, index, bytes, value->bytes.length, SQLITE_STATIC,
                                   SQLITE_UTF8);
    case SQLITE_BLOB:
        return sqlite3_bind_blob64(stmt, index, bytes, value->bytes.length, SQLITE_STATIC);
    default:
        return sqlite3_bind_null(stmt, index);
    }
}

profdb_error *profdb_sql_bind(profdb *db, sqlite3_stmt *stmt, const struct profdb_sql_value *values,
                              size_t count)
{
    sqlite3_reset(stmt);
    for (size_t i = 0; i < count; i++)
        if (bind_value(stmt, (int)i + 1, &values[i]) != SQLITE_OK)
            return profdb_sql_error(db);
    return NULL;
}

bool profdb_sql_row(profdb *db, sqlite3_stmt *stmt, profdb_error **error)
{
    int status = sqlite3_step(stmt);
    *error = status == SQLITE_ROW || status == SQLITE_DONE ? NULL : profdb_sql_error(db);
    return status == SQLITE_ROW;
}

profdb_error *profdb_sql_run(profdb *db, sqlite3_stmt *stmt, const struct profdb_sql_value *values,
                             size_t count)
{
    PROFDB_TRY(profdb_sql_bind(db, stmt, values, count));
    while (PROFDB_TRY_ROW(db, stmt))
        continue;
    return NULL;
}

profdb_error *profdb_sql_execute(profdb *db, const char *sql, const struct profdb_sql_value *values,
                                 size_t count)
{
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(profdb_sql_prepare(db, sql, &stmt));
    return profdb_sql_run(db, stmt, values, count);
}

profdb_error *profdb_sql_script(profdb *db, const char *sql)
{
    return sqlite3_exec(db->sqlite, sql, NULL, NULL, NULL) ? profdb_sql_error(db) : NULL;
}

profdb_error *profdb_sql_for_each(profdb *db, const char *script, int64_t id,
                                  profdb_sql_stepper *step, void *context)
{
    for (;;) {
        PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
        if (sqlite3_prepare_v2(db->sqlite, script, -1, &stmt, &script) != SQLITE_OK)
            return profdb_sql_error(db);
        if (!stmt)
            return NULL;
        if (sqlite3_bind_parameter_count(stmt))
            PROFDB_TRY(PROFDB_BIND(db, stmt, profdb_sql_integer(id)));
        PROFDB_TRY(step ? step(db, stmt, context) : profdb_sql_run(db, stmt, NULL, 0));
    }
}

profdb_error *profdb_sql_first(profdb *db, sqlite3_stmt *stmt, int64_t *value)
{
    *value = PROFDB_TRY_ROW(db, stmt) ? profdb_sql_column_integer(stmt, 0) : PROFDB_UNKNOWN;
    sqlite3_reset(stmt);
    return NULL;
}

profdb_error *profdb_sql_number(profdb *db, const char *sql, int64_t *value)
{
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(profdb_sql_prepare(db, sql, &stmt));
    return profdb_sql_first(db, stmt, value);
}
