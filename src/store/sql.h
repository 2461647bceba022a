/* SQLite statements, with errors in our own form.
 *
 *     PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
 *     PROFDB_TRY(PROFDB_SELECT(db, profdb_sql_runs_threads, &stmt, profdb_sql_integer(run)));
 *     while (PROFDB_TRY_ROW(db, stmt))
 *         PROFDB_TRY(add_thread(threads, profdb_sql_column_text(stmt, 0)));
 */
#pragma once

#include "base/text.h"
#include "store/handle.h"

PROFDB_DEFINE_CLEANUP(stmt, sqlite3_stmt *, sqlite3_finalize)

/* A value to bind. Its bytes are borrowed until the statement is bound again. */
struct profdb_sql_value {
    int type; /* SQLITE_INTEGER, SQLITE_TEXT, SQLITE_BLOB or SQLITE_NULL */
    int64_t integer;
    struct profdb_text bytes;
};

/* PROFDB_UNKNOWN is NULL. */
static inline struct profdb_sql_value profdb_sql_integer(int64_t value)
{
    return (struct profdb_sql_value){.type = value == PROFDB_UNKNOWN ? SQLITE_NULL : SQLITE_INTEGER,
                                     .integer = value};
}

static inline struct profdb_sql_value profdb_sql_text(struct profdb_text text)
{
    return (struct profdb_sql_value){.type = SQLITE_TEXT, .bytes = text};
}

/* The empty text is NULL. */
static inline struct profdb_sql_value profdb_sql_optional(struct profdb_text text)
{
    return (struct profdb_sql_value){.type = text.length ? SQLITE_TEXT : SQLITE_NULL,
                                     .bytes = text};
}

static inline struct profdb_sql_value profdb_sql_blob(struct profdb_text bytes)
{
    return (struct profdb_sql_value){.type = SQLITE_BLOB, .bytes = bytes};
}

#define PROFDB_SQL_VALUES(...)                      \
    (const struct profdb_sql_value[]){__VA_ARGS__}, \
        PROFDB_COUNT(((const struct profdb_sql_value[]){__VA_ARGS__}))

/* Resets the statement and binds its parameters, in order. */
#define PROFDB_BIND(db, stmt, ...) profdb_sql_bind(db, stmt, PROFDB_SQL_VALUES(__VA_ARGS__))

/* Prepares a statement and binds its parameters. */
#define PROFDB_SELECT(db, sql, stmt, ...) \
    (profdb_sql_prepare(db, sql, stmt) ?: PROFDB_BIND(db, *(stmt), __VA_ARGS__))

/* Binds, and runs a prepared statement to its end. */
#define PROFDB_RUN(db, stmt, ...) profdb_sql_run(db, stmt, PROFDB_SQL_VALUES(__VA_ARGS__))

/* Prepares, binds and runs one statement. */
#define PROFDB_EXECUTE(db, sql, ...) profdb_sql_execute(db, sql, PROFDB_SQL_VALUES(__VA_ARGS__))

/* The connection's last failure, with its remedy. */
PROFDB_NEVER_NULL profdb_error *profdb_sql_error(profdb *db);

profdb_error *profdb_sql_prepare(profdb *db, const char *sql, sqlite3_stmt **stmt);
profdb_error *profdb_sql_bind(profdb *db, sqlite3_stmt *stmt, const struct profdb_sql_value *values,
                              size_t count);
profdb_error *profdb_sql_run(profdb *db, sqlite3_stmt *stmt, const struct profdb_sql_value *values,
                             size_t count);
profdb_error *profdb_sql_execute(profdb *db, const char *sql, const struct profdb_sql_value *values,
                                 size_t count);

/* Runs statements that have no parameters. */
profdb_error *profdb_sql_script(profdb *db, const char *sql);

/* Prepares each statement of a script in turn, binds `id` to ?1 if it has that, and has `step`
 * execute it. A NULL `step` runs it to its end. */
typedef profdb_error *profdb_sql_stepper(profdb *db, sqlite3_stmt *stmt, void *context);
profdb_error *profdb_sql_for_each(profdb *db, const char *script, int64_t id,
                                  profdb_sql_stepper *step, void *context);

/* The first column of the first row of a bound query, which it resets; PROFDB_UNKNOWN if none. */
profdb_error *profdb_sql_first(profdb *db, sqlite3_stmt *stmt, int64_t *value);

/* The same for the text of a query without parameters. */
profdb_error *profdb_sql_number(profdb *db, const char *sql, int64_t *value);

/* Steps, and says whether there is a row. A failure returns from the enclosing function. */
#define PROFDB_TRY_ROW(db, stmt) PROFDB_TRY_NEXT(profdb_sql_row, db, stmt)
bool profdb_sql_row(profdb *db, sqlite3_stmt *stmt, profdb_error **error);

/* NULL is PROFDB_UNKNOWN. */
static inline int64_t profdb_sql_column_integer(sqlite3_stmt *stmt, int column)
{
    sqlite3_value *value = sqlite3_column_value(stmt, column);
    return sqlite3_value_type(value) == SQLITE_NULL ? PROFDB_UNKNOWN : sqlite3_value_int64(value);
}

/* The bytes of a text or blob, with no NUL after them, until the next step. NULL is empty. Asking
 * for a blob spares the copy that SQLite makes to add a NUL, and so cannot fail. */
static inline struct profdb_text profdb_sql_column_text(sqlite3_stmt *stmt, int column)
{
    const char *data = sqlite3_column_blob(stmt, column);
    return (struct profdb_text){data, data ? (size_t)sqlite3_column_bytes(stmt, column) : 0};
}
