/* The `sql` report: a user's own statement, which may only read.
 *
 * It runs on a read-only connection of its own, so that the caller's handle neither lends it the
 * right to write nor keeps any of its settings.
 */
#include "base/intern.h"
#include "extension/functions.h"
#include "query/rows/sql_row.h"
#include "store/database.h"
#include "store/open_reads.h"

#include <profdb/inspect.h>

enum {
    STEPS_PER_CALLBACK = 100000 /* of SQLite's virtual machine, between calls of on_progress */
};

struct statement {
    profdb *db;
    sqlite3_stmt *stmt;
    struct profdb_open_read read;
    struct profdb_buffer texts;
};

static void free_statement(void *context)
{
    struct statement *statement = context;
    if (!statement)
        return;
    profdb_open_read_end(&statement->read);
    sqlite3_finalize(statement->stmt);
    profdb_close(statement->db);
    profdb_buffer_cleanup(&statement->texts);
    free(statement);
}

PROFDB_DEFINE_CLEANUP(statement, struct statement *, free_statement)

/* To other pragmas an argument is a new setting. */
static bool pragma_only_describes(const char *name)
{
    static const char *const names[] = {
        "table_info",  "table_xinfo",      "table_list",        "index_info",      "index_list",
        "index_xinfo", "foreign_key_list", "foreign_key_check", "integrity_check", "quick_check"};
    for (size_t i = 0; i < PROFDB_COUNT(names); i++)
        if (profdb_text_is_nocase(profdb_text_of(name), names[i]))
            return true;
    return false;
}

/* Stops what sqlite3_stmt_readonly lets by, or what takes effect as soon as it is prepared. */
static int authorize(void *context, int action, const char *first, const char *second,
                     const char *schema, const char *trigger)
{
    (void)context, (void)schema, (void)trigger;
    bool sets = action == SQLITE_PRAGMA && second && !pragma_only_describes(first);
    return sets || action == SQLITE_ATTACH || action == SQLITE_DETACH ? SQLITE_DENY : SQLITE_OK;
}

static int is_cancelled(void *context)
{
    profdb *db = context;
    PROFDB_AUTO(error) profdb_error *err = profdb_task_report(&db->task);
    return err != NULL;
}

static profdb_error *refuse_write(void)
{
    return PROFDB_BAD_USAGE(
        "only a query that reads is allowed here; to remove a run, use 'profdb delete'");
}

static profdb_error *explain(profdb *db)
{
    switch (sqlite3_errcode(db->sqlite) & 0xff) {
    case SQLITE_AUTH:
    case SQLITE_READONLY:
        return refuse_write();
    case SQLITE_ERROR:
    case SQLITE_MISMATCH:
    case SQLITE_TOOBIG: {
        const char *message = sqlite3_errmsg(db->sqlite);
        bool unknown_name = profdb_text_starts(profdb_text_of(message), "no such ");
        return profdb_error_new(
            unknown_name ? PROFDB_ERROR_NOT_FOUND : PROFDB_ERROR_USAGE, "SQL: %s%s", message,
            unknown_name ? "; \"SELECT sql FROM sqlite_schema\" shows the tables and views" : "");
    }
    default:
        return profdb_sql_error(db);
    }
}

static profdb_error *prepare(struct statement *statement, const char *sql)
{
    sqlite3 *sqlite = statement->db->sqlite;
    sqlite3_set_authorizer(sqlite, authorize, NULL);
    if (sqlite3_prepare_v2(sqlite, sql, -1, &statement->stmt, &sql) != SQLITE_OK)
        return explain(statement->db);
    if (!statement->stmt)
        return PROFDB_BAD_USAGE("the query is empty; try \"SELECT * FROM totals LIMIT 5\"");
    if (!sqlite3_stmt_readonly(statement->stmt) || !sqlite3_column_count(statement->stmt))
        return refuse_write();
    if (sqlite3_bind_parameter_count(statement->stmt))
        return PROFDB_BAD_USAGE("the query has a parameter; write its value in its place");

    PROFDB_AUTO(stmt) sqlite3_stmt *second = NULL;
    int status = sqlite3_prepare_v2(sqlite, sql, -1, &second, NULL);
    if (status == SQLITE_NOMEM)
        return profdb_error_no_memory();
    if (status != SQLITE_OK || second)
        return PROFDB_BAD_USAGE("there is more than one statement; give one at a time");
    return NULL;
}

/* A JSON reader would keep only one of two members with the same name. */
static profdb_error *name_columns(sqlite3_stmt *stmt, struct profdb_intern *names)
{
    PROFDB_AUTO(buffer) struct profdb_buffer name = {0};
    for (int i = 0; i < sqlite3_column_count(stmt); i++) {
        const char *given = sqlite3_column_name(stmt, i);
        if (!given)
            return profdb_error_no_memory();
        profdb_buffer_clear(&name);
        profdb_buffer_puts(&name, given);
        while (!name.failed && profdb_intern_find(names, profdb_buffer_text(&name)) != PROFDB_NONE)
            profdb_buffer_printf(&name, ":%d", i + 1);
        PROFDB_TRY(profdb_buffer_check(&name));
        PROFDB_TRY(profdb_intern_add(names, profdb_buffer_text(&name), NULL));
    }
    return NULL;
}

static profdb_error *make_result(sqlite3_stmt *stmt, profdb_result **result)
{
    PROFDB_AUTO(intern) struct profdb_intern names = {0};
    PROFDB_AUTO(array) PROFDB_ARRAY(struct profdb_column) columns = {0};
    PROFDB_TRY(name_columns(stmt, &names));
    for (uint32_t i = 0; i < profdb_intern_count(&names); i++)
        PROFDB_TRY(PROFDB_PUSH(&columns,
                               (struct profdb_column){.name = profdb_intern_text(&names, i).data}));
    return profdb_result_new(&(struct profdb_summary){.report = "sql",
                                                      .total = PROFDB_UNKNOWN,
                                                      .columns = columns.items,
                                                      .column_count = columns.count},
                             result);
}

static profdb_error *next_row(void *context, struct profdb_streamed_row *row)
{
    struct statement *statement = context;
    int status = sqlite3_step(statement->stmt);
    if (status == SQLITE_ROW) {
        profdb_open_read_continue(&statement->read, statement->db->path);
        return profdb_sql_row_values(statement->stmt, &statement->texts, row->values);
    }
    profdb_open_read_end(&statement->read);
    row->ended = true;
    return status == SQLITE_DONE ? NULL : explain(statement->db);
}

profdb_error *profdb_report_sql(profdb *db, const char *sql, profdb_result **result)
{
    PROFDB_AUTO(statement) struct statement *statement = NULL;
    PROFDB_TRY(PROFDB_NEW(statement));
    struct profdb_open_options options = db->options;
    options.mode = PROFDB_READ;
    PROFDB_TRY(profdb_open(sqlite3_db_filename(db->sqlite, "main"), &options, &statement->db));
    if (profdb_extension_add_functions(statement->db->sqlite, statement->db) != SQLITE_OK)
        return profdb_sql_error(statement->db);
    sqlite3_progress_handler(statement->db->sqlite, STEPS_PER_CALLBACK, is_cancelled,
                             statement->db);
    PROFDB_TRY(prepare(statement, sql ? sql : ""));
    PROFDB_TRY(make_result(statement->stmt, result));
    profdb_result_set_origin(*result, statement->db);
    profdb_result_set_locked(*result, statement->db);
    profdb_result_stream(*result, (struct profdb_stream){next_row, free_statement,
                                                         .context = PROFDB_MOVE(statement)});
    return NULL;
}
