#include "store/database.h"

#include "base/limits.h"
#include "base/temporary_file.h"
#include "sql/schema.h"
#include "sql/store.h"
#include "store/file.h"
#include "store/open_reads.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    WAIT_STEP_MS = 20
};

const char *profdb_version(void)
{
    return PROFDB_VERSION;
}

static profdb_error *not_ours(const profdb *db)
{
    return profdb_error_new(PROFDB_ERROR_DATABASE,
                            "%s is not a profdb database, and was left as it is; name one that "
                            "profdb made, or import into a new path",
                            db->path);
}

static profdb_error *check_identity(const profdb *db, int64_t application, int64_t version)
{
    if (application != PROFDB_APPLICATION_ID)
        return not_ours(db);
    if (version > PROFDB_FORMAT_VERSION)
        return profdb_error_new(PROFDB_ERROR_DATABASE,
                                "%s is from a newer profdb (format version %lld, and this one "
                                "reads %d); upgrade profdb",
                                db->path, (long long)version, PROFDB_FORMAT_VERSION);
    return version < 1 ? profdb_database_damaged(db, "it has no format version") : NULL;
}

/* Another process may upgrade the file while it is open, so each transaction reads this again. */
static profdb_error *read_format(profdb *db, int64_t application)
{
    int64_t version;
    PROFDB_TRY(profdb_sql_number(db, "PRAGMA main.user_version", &version));
    PROFDB_TRY(check_identity(db, application, version));
    db->format = (int)version;
    return NULL;
}

profdb_error *profdb_database_record_format(profdb *db)
{
    char identity[80];
    snprintf(identity, sizeof identity, "PRAGMA application_id = %d; PRAGMA user_version = %d",
             PROFDB_APPLICATION_ID, PROFDB_FORMAT_VERSION);
    PROFDB_TRY(profdb_sql_script(db, identity));
    db->format = PROFDB_FORMAT_VERSION;
    return NULL;
}

static profdb_error *check_schema(profdb *db)
{
    int64_t application, missing;
    PROFDB_TRY(profdb_sql_number(db, "PRAGMA main.application_id", &application));
    PROFDB_TRY(read_format(db, application));
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(
        PROFDB_SELECT(db, profdb_sql_store_missing_tables, &stmt, profdb_sql_integer(db->format)));
    PROFDB_TRY(profdb_sql_first(db, stmt, &missing));
    return missing ? profdb_database_damaged(db, "a table is missing") : NULL;
}

/* Reads the header before any SQL runs, because SQLite would replay another program's journal. */
static profdb_error *check_header(profdb *db)
{
    struct profdb_file_header header;
    if (!profdb_file_read_header(db->sqlite, &header))
        return profdb_error_from_errno("cannot read %s", db->path);
    return header.empty ? NULL : check_identity(db, header.application, header.version);
}

/* A file that was removed must not be locked again: SQLite would take the journal of the next file
 * at that path for its own, and delete it. */
static int wait_for_lock(void *context, int tries)
{
    profdb *db = context;
    db->gave_up = db->options.on_wait &&
                  !db->options.on_wait(db->options.context, (int64_t)tries * WAIT_STEP_MS);
    if (db->gave_up)
        return false;
    sqlite3_sleep(WAIT_STEP_MS);
    return !profdb_file_has_moved(db->sqlite);
}

static void configure(sqlite3 *sqlite)
{
    sqlite3_db_config(sqlite, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(sqlite, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(sqlite, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    /* An edited schema can compute a column of any size. */
    sqlite3_limit(sqlite, SQLITE_LIMIT_LENGTH, PROFDB_MAX_VALUE);
}

static profdb_error *connect_to_file(profdb *db)
{
    struct stat status;
    bool exists = stat(db->path, &status) == 0;
    if (!exists && errno != ENOENT)
        return profdb_error_from_errno("cannot open %s", db->path);
    if (!exists && db->options.mode != PROFDB_CREATE)
        return profdb_error_new(PROFDB_ERROR_NOT_FOUND,
                                "there is no database %s; make one with `profdb import %s FILE`",
                                db->path, db->path);
    /* SQLite reports a file of one byte as empty. */
    if (exists && (!S_ISREG(status.st_mode) || status.st_size == 1))
        return not_ours(db);

    /* Even a reader asks for write access, to roll back a killed import. SQLite opens the file
     * read-only if that is refused. */
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX |
                (db->options.mode == PROFDB_CREATE ? SQLITE_OPEN_CREATE : 0);
    db->created = !exists;
    db->has_batch_table = db->has_call_function = false;
    if (profdb_file_open(db->path, flags, &db->sqlite) != SQLITE_OK) {
        profdb_error *err = profdb_sql_error(db);
        sqlite3_close_v2(PROFDB_MOVE(db->sqlite));
        return err;
    }
    PROFDB_TRY(check_header(db));
    sqlite3_busy_handler(db->sqlite, wait_for_lock, db);
    configure(db->sqlite);
    return profdb_sql_script(db, profdb_sql_store_connect);
}

static profdb_error *require_unmoved(const profdb *db)
{
    return profdb_file_has_moved(db->sqlite)
               ? profdb_error_new(PROFDB_ERROR_NOT_FOUND, "%s was moved or removed", db->path)
               : NULL;
}

static profdb_error *begin_write(profdb *db, const char *sql, struct profdb_transaction *change)
{
    PROFDB_TRY(require_unmoved(db));
    PROFDB_TRY(profdb_sql_prepare(db, "ROLLBACK", &change->rollback));
    change->db = db;
    PROFDB_TRY(profdb_sql_script(db, sql));
    return require_unmoved(db);
}

/* Creates our tables in a file that has none. Another process may be doing the same. */
static profdb_error *create_schema(profdb *db)
{
    static const char *const parts[] = {
        profdb_sql_schema_runs,    profdb_sql_schema_paths,   profdb_sql_schema_calls,
        profdb_sql_schema_rollups, profdb_sql_schema_graph,   profdb_sql_schema_views,
        profdb_sql_schema_packs,   profdb_sql_schema_samples,
    };
    PROFDB_AUTO(transaction) struct profdb_transaction change = {0};
    PROFDB_TRY(begin_write(db, profdb_sql_store_create, &change));
    int64_t objects;
    PROFDB_TRY(profdb_sql_number(db, "SELECT count(*) FROM sqlite_schema", &objects));
    if (objects)
        return NULL;
    PROFDB_TRY(profdb_database_record_format(db));
    for (size_t i = 0; i < PROFDB_COUNT(parts); i++)
        PROFDB_TRY(profdb_sql_script(db, parts[i]));
    return profdb_transaction_commit(&change);
}

/* Rolls back any interrupted change, and checks the schema of a file that is not empty. The open
 * statement holds one read lock throughout. */
static profdb_error *recover_and_check(profdb *db, bool *empty)
{
    PROFDB_AUTO(stmt) sqlite3_stmt *pages = NULL;
    PROFDB_TRY(require_unmoved(db));
    PROFDB_TRY(profdb_sql_prepare(db, "PRAGMA page_count", &pages));
    PROFDB_TRY(require_unmoved(db));
    if (!PROFDB_TRY_ROW(db, pages))
        return NULL;
    profdb_file_remove_stale_journal(db->sqlite);
    *empty = sqlite3_column_int64(pages, 0) == 0;
    return *empty ? NULL : check_schema(db);
}

static profdb_error *open_once(profdb *db)
{
    bool empty = false;
    PROFDB_TRY(connect_to_file(db));
    PROFDB_TRY(recover_and_check(db, &empty));
    if (empty && db->options.mode != PROFDB_CREATE)
        return profdb_error_new(PROFDB_ERROR_NOT_FOUND,
                                "%s is empty; add a run with `profdb import %s FILE`", db->path,
                                db->path);
    if (empty) {
        PROFDB_TRY(create_schema(db));
        PROFDB_TRY(recover_and_check(db, &empty));
    }
    return db->options.mode == PROFDB_READ ? profdb_sql_script(db, "PRAGMA query_only = ON") : NULL;
}

/* A failed import removes the file that it made. If that happens while we open it, we start over.
 */
static profdb_error *open_file(profdb *db)
{
    for (;;) {
        sqlite3_close_v2(PROFDB_MOVE(db->sqlite));
        profdb_error *err = open_once(db);
        if (!err || !db->sqlite || !profdb_file_has_moved(db->sqlite))
            return err;
        profdb_error_free(err);
    }
}

void profdb_database_drop_snapshots(profdb *db)
{
    if (db->snapshots)
        db->free_snapshots(PROFDB_MOVE(db->snapshots));
    profdb_close(PROFDB_MOVE(db->temporary_packs));
}

/* A failure leaves the handle with the connection that it had. */
static profdb_error *reopen_file(profdb *db)
{
    profdb_database_drop_snapshots(db);
    sqlite3 *old = PROFDB_MOVE(db->sqlite);
    profdb_error *err = open_file(db);
    if (err && db->created)
        profdb_file_remove_if_unused(db->sqlite, db->path);
    sqlite3_close_v2(err ? db->sqlite : old);
    if (err)
        db->sqlite = old;
    return err;
}

static char *spool_folder(const char *path)
{
    PROFDB_AUTO(memory) char *copy = strdup(path);
    if (!copy)
        return NULL;
    const char *folder = dirname(copy);
    return strdup(*path && access(folder, W_OK) == 0 ? folder : profdb_temporary_folder());
}

static profdb_error *new_handle(const char *path, profdb **db)
{
    *db = calloc(1, sizeof **db);
    if (!*db || !((*db)->path = strdup(path)) || !((*db)->folder = spool_folder(path)))
        return profdb_error_no_memory();
    return NULL;
}

profdb_error *profdb_open(const char *path, const struct profdb_open_options *options, profdb **db)
{
    if (!path || !*path)
        return PROFDB_BAD_USAGE("the database needs a path");
    PROFDB_AUTO(database) profdb *opened = NULL;
    PROFDB_TRY(new_handle(path, &opened));
    PROFDB_TRY(PROFDB_READ_OPTIONS(&opened->options, options));
    opened->task.on_progress = opened->options.on_progress;
    opened->task.context = opened->options.context;
    opened->task.progress.stage = PROFDB_STAGE_ANSWERING;
    profdb_error *err = open_file(opened);
    opened->run_begun = err != NULL;
    if (!err)
        *db = PROFDB_MOVE(opened);
    return err;
}

profdb_error *profdb_database_borrow(sqlite3 *sqlite, profdb **db)
{
    if (*db)
        return check_schema(*db);
    const char *path = sqlite3_db_filename(sqlite, "main");
    PROFDB_AUTO(database) profdb *opened = NULL;
    PROFDB_TRY(new_handle(path && *path ? path : "the main database", &opened));
    opened->sqlite = sqlite;
    opened->borrowed = true;
    PROFDB_TRY(check_schema(opened));
    *db = PROFDB_MOVE(opened);
    return NULL;
}

profdb_error *profdb_database_second_reader(const profdb *db, profdb **second)
{
    PROFDB_AUTO(database) profdb *opened = NULL;
    PROFDB_TRY(new_handle(db->path, &opened));
    int status = profdb_file_open(sqlite3_db_filename(db->sqlite, "main"),
                                  SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, &opened->sqlite);
    if (profdb_file_has_moved(db->sqlite))
        return NULL;
    if (status == SQLITE_OK) {
        configure(opened->sqlite);
        status = sqlite3_exec(opened->sqlite, "BEGIN; PRAGMA schema_version", NULL, NULL, NULL);
    }
    if (status != SQLITE_OK)
        return status == SQLITE_BUSY ? NULL : profdb_sql_error(opened);
    *second = PROFDB_MOVE(opened);
    return NULL;
}

/* The caller closes the handle, also after a failure. */
static profdb_error *open_temporary(profdb **db)
{
    PROFDB_TRY(new_handle("a temporary file in TMPDIR or /var/tmp", db));
    if (sqlite3_open_v2("", &(*db)->sqlite, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, NULL))
        return profdb_sql_error(*db);
    return NULL;
}

profdb_error *profdb_database_temporary(profdb **db)
{
    PROFDB_AUTO(database) profdb *opened = NULL;
    PROFDB_TRY(open_temporary(&opened));
    *db = PROFDB_MOVE(opened);
    return NULL;
}

profdb_error *profdb_database_empty(const struct profdb_task *task, profdb **db)
{
    PROFDB_AUTO(database) profdb *opened = NULL;
    PROFDB_TRY(open_temporary(&opened));
    PROFDB_TRY(create_schema(opened));
    opened->task = *task;
    *db = PROFDB_MOVE(opened);
    return NULL;
}

int profdb_file_format(const profdb *db)
{
    return db->format;
}

void profdb_close(profdb *db)
{
    if (!db)
        return;
    profdb_database_drop_snapshots(db);
    if (db->created && db->run_begun)
        profdb_file_remove_if_unused(db->sqlite, db->path);
    if (!db->borrowed)
        sqlite3_close_v2(db->sqlite);
    free(db->path);
    free(db->folder);
    free(db);
}

profdb_error *profdb_database_require_write(const profdb *db)
{
    if (db->options.mode != PROFDB_READ)
        return NULL;
    return PROFDB_BAD_USAGE("%s is open for reading; open it with PROFDB_WRITE or PROFDB_CREATE",
                            db->path);
}

profdb_error *profdb_database_require_idle(const profdb *db)
{
    if (sqlite3_txn_state(db->sqlite, NULL) == SQLITE_TXN_NONE &&
        !profdb_open_read_exists(sqlite3_db_filename(db->sqlite, "main")))
        return NULL;
    return PROFDB_BAD_USAGE("a result is still reading %s; free it before changing the file",
                            db->path);
}

profdb_error *profdb_transaction_read(profdb *db, struct profdb_transaction *transaction)
{
    PROFDB_TRY(profdb_sql_prepare(db, "SELECT 1 FROM main.sqlite_schema", &transaction->hold));
    PROFDB_TRY_ROW(db, transaction->hold);
    return read_format(db, PROFDB_APPLICATION_ID);
}

profdb_error *profdb_transaction_write(profdb *db, struct profdb_transaction *transaction)
{
    PROFDB_TRY(profdb_database_require_write(db));
    PROFDB_TRY(profdb_database_require_idle(db));
    for (;;) {
        profdb_error *err = begin_write(db, "BEGIN IMMEDIATE", transaction);
        if (!err || !profdb_file_has_moved(db->sqlite))
            return err ?: read_format(db, PROFDB_APPLICATION_ID);
        profdb_error_free(err);
        profdb_transaction_cleanup(transaction);
        PROFDB_TRY(reopen_file(db));
    }
}

profdb_error *profdb_transaction_commit(struct profdb_transaction *transaction)
{
    PROFDB_TRY(profdb_sql_script(transaction->db, "COMMIT"));
    transaction->db = NULL;
    return NULL;
}

static void roll_back(profdb *db, sqlite3_stmt *rollback)
{
    sqlite3_step(rollback);
    sqlite3_reset(rollback);
    if (!sqlite3_get_autocommit(db->sqlite))
        return;
    /* After a failed write SQLite leaves the journal until the next read, so read now. */
    bool empty;
    sqlite3_busy_handler(db->sqlite, NULL, NULL);
    profdb_error_free(recover_and_check(db, &empty));
    sqlite3_busy_handler(db->sqlite, wait_for_lock, db);
}

void profdb_transaction_cleanup(struct profdb_transaction *transaction)
{
    sqlite3_finalize(transaction->hold);
    if (transaction->db)
        roll_back(transaction->db, transaction->rollback);
    sqlite3_finalize(transaction->rollback);
    *transaction = (struct profdb_transaction){0};
}
