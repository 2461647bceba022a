/* Operations on the database's file that SQL cannot do: reading its header, locking, removing.
 *
 * All of it goes through SQLite's own descriptor, because closing a second one would drop this
 * process's locks on the file. Only opening allocates, so the rest can clean up after memory ran
 * out.
 */
#pragma once

#include "store/handle.h"

/* With its NUL, the first bytes of every SQLite file. */
#define PROFDB_SQLITE_MARK "SQLite format 3"

struct profdb_file_header {
    bool empty;
    bool is_sqlite;
    int64_t application; /* 0 unless it is an SQLite file */
    int64_t version;
    int64_t commits;
};

/* sqlite3_open_v2, taking the path as a plain file's even if it is ":memory:" or "file:...". */
int profdb_file_open(const char *path, int flags, sqlite3 **sqlite);

/* Takes no lock and replays no journal. A failure leaves errno set. */
bool profdb_file_read_header(sqlite3 *sqlite, struct profdb_file_header *header);

/* Whether the connection's path no longer leads to its file. */
bool profdb_file_has_moved(sqlite3 *sqlite);

bool profdb_file_has_journal(sqlite3 *sqlite);

/* Whether some connection has begun a change, and so waits or will wait for the readers. */
bool profdb_file_has_writer(sqlite3 *sqlite);

/* A process that is killed before it touches the file leaves a journal that SQLite ignores, and so
 * never deletes. This does, where it may write. The caller holds a read lock, and no more. */
void profdb_file_remove_stale_journal(sqlite3 *sqlite);

/* Removes the file if nothing but our schema was ever committed to it, and nobody is using it.
 * `sqlite` is NULL if it could not be opened, and otherwise can then only be closed. */
void profdb_file_remove_if_unused(sqlite3 *sqlite, const char *path);
