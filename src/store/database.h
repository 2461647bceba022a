/* Opening a database, and its transactions. A change that is not committed is rolled back.
 *
 *     PROFDB_AUTO(transaction) struct profdb_transaction change = {0};
 *     PROFDB_TRY(profdb_transaction_write(db, &change));
 *     ...
 *     return profdb_transaction_commit(&change);
 */
#pragma once

#include "store/sql.h"

PROFDB_DEFINE_CLEANUP(database, profdb *, profdb_close)

/* A read-only handle on a connection that the caller keeps open and closes, as an extension has.
 * If `*db` is such a handle already, this only checks the schema again. */
profdb_error *profdb_database_borrow(sqlite3 *sqlite, profdb **db);

/* Another handle on the file, for another thread, that holds a read lock until it is closed. `db`
 * holds one too, so both see the same. Gives NULL if the file has moved, or if a writer in this
 * process is waiting for those locks. */
profdb_error *profdb_database_second_reader(const profdb *db, profdb **second);

/* A handle on an empty database, in a file that has no name and goes when it is closed. */
profdb_error *profdb_database_temporary(profdb **db);

/* The same with our tables in it, and no runs. */
profdb_error *profdb_database_empty(const struct profdb_task *task, profdb **db);

/* Frees what the handle has kept from earlier questions. */
void profdb_database_drop_snapshots(profdb *db);

/* Marks the file as ours and of the current format, inside a write transaction. */
profdb_error *profdb_database_record_format(profdb *db);

/* Fails unless the handle was opened for writing. */
profdb_error *profdb_database_require_write(const profdb *db);

/* Fails while a result of the calling thread is still reading the file. */
profdb_error *profdb_database_require_idle(const profdb *db);

struct profdb_transaction {
    profdb *db;             /* set while a write is under way */
    sqlite3_stmt *hold;     /* an unfinished query, which keeps the read lock */
    sqlite3_stmt *rollback; /* prepared ahead, as it may be needed when no memory is left */
};

/* Keeps every query on one state of the file until the cleanup. Any number may be held at once. */
profdb_error *profdb_transaction_read(profdb *db, struct profdb_transaction *transaction);

/* Takes the write lock, waiting for other connections. Prepare statements only afterwards: the
 * connection is replaced if another process has removed the still empty file. */
profdb_error *profdb_transaction_write(profdb *db, struct profdb_transaction *transaction);
profdb_error *profdb_transaction_commit(struct profdb_transaction *transaction);

/* Ends a read, or rolls back a write that was not committed. */
void profdb_transaction_cleanup(struct profdb_transaction *transaction);
