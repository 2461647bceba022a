/* The open database, and its transactions.
 *
 *     PROFDB_AUTO(transaction) struct profdb_transaction change = {0};
 *     PROFDB_TRY(profdb_transaction_write(db, &change));
 *     ...
 *     return profdb_transaction_commit(&change);
 */
#pragma once

#include "base/task.h"
#include "store/sql.h"

enum {
    PROFDB_APPLICATION_ID = 0x70726f66, /* "prof" */
    PROFDB_FORMAT_VERSION = 1,
    PROFDB_BLOCK_BITS = 13, /* of a call's id, within a block of _call_index */
};

struct profdb {
    sqlite3 *sqlite;
    char *path;   /* as it was given, for messages */
    char *folder; /* where spools go: the database's own if it can be written, as /tmp may be RAM */
    struct profdb_open_options options;
    struct profdb_task task; /* the question being answered */
    /* What questions keep between them, and how to free it: see query/data/snapshot.h. */
    struct profdb_snapshot_cache *snapshots;
    void (*free_snapshots)(struct profdb_snapshot_cache *snapshots);
    const struct profdb_feed *feed; /* the calls being stored */
    bool has_feed_table;
    bool borrowed;  /* the connection is someone else's */
    bool created;   /* this handle made the file */
    bool run_begun; /* so a file that still has no run is what a failed import left */
    bool gave_up;   /* on_wait asked to stop */
};

PROFDB_DEFINE_CLEANUP(database, profdb *, profdb_close)

/* A read-only handle on a connection that the caller keeps open and closes, as an extension has. */
PROFDB_MUST_CHECK profdb_error *profdb_database_borrow(sqlite3 *sqlite, profdb **db);

/* "PATH is damaged: WHAT; ...", for stored data that breaks one of our invariants. */
PROFDB_NEVER_NULL profdb_error *profdb_database_damaged(const profdb *db, const char *what);

/* Fails unless the handle was opened for writing. */
PROFDB_MUST_CHECK profdb_error *profdb_database_require_write(const profdb *db);

/* Fails while a result of the calling thread is still reading the file. */
PROFDB_MUST_CHECK profdb_error *profdb_database_require_idle(const profdb *db);

struct profdb_transaction {
    profdb *db;             /* set while a write is under way */
    sqlite3_stmt *hold;     /* an unfinished query, which keeps the read lock */
    sqlite3_stmt *rollback; /* prepared ahead, as it may be needed when no memory is left */
};

/* Keeps every query on one state of the file until the cleanup. Any number may be held at once. */
PROFDB_MUST_CHECK profdb_error *profdb_transaction_read(profdb *db,
                                                        struct profdb_transaction *transaction);

/* Takes the write lock, waiting for other connections. Prepare statements only afterwards: the
 * connection is replaced if another process has removed the still empty file. */
PROFDB_MUST_CHECK profdb_error *profdb_transaction_write(profdb *db,
                                                         struct profdb_transaction *transaction);
PROFDB_MUST_CHECK profdb_error *profdb_transaction_commit(struct profdb_transaction *transaction);

/* Ends a read, or rolls back a write that was not committed. */
void profdb_transaction_cleanup(struct profdb_transaction *transaction);
