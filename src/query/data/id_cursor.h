/* Looks up rows by id, cheaply when the ids come in order and close together.
 *
 *     struct profdb_cursor cursor = {.db = db, .sql = "SELECT id, ... WHERE id >= ?1 ORDER BY id"};
 *     PROFDB_TRY(profdb_cursor_find(&cursor, id));
 *     name = profdb_sql_column_text(cursor.stmt, 1);
 */
#pragma once

#include "store/database.h"

struct profdb_cursor {
    profdb *db;
    const char *sql;
    sqlite3_stmt *stmt;
    bool on_row;
    int64_t id; /* of that row */
};

/* Moves to a row that stored data refers to, so that its absence is damage. */
PROFDB_MUST_CHECK profdb_error *profdb_cursor_find(struct profdb_cursor *cursor, int64_t id);

/* The same by stepping alone, for a statement that the caller has bound. */
PROFDB_MUST_CHECK profdb_error *profdb_cursor_advance(struct profdb_cursor *cursor, int64_t id);

void profdb_cursor_cleanup(struct profdb_cursor *cursor);
