/* Looks up rows by id, cheaply when the ids come in order and close together.
 *
 *     struct profdb_id_cursor cursor = {.db = db, .sql = "SELECT id, ... WHERE id >= ?1 ORDER BY
 * id"}; PROFDB_TRY(profdb_id_cursor_find(&cursor, id)); name = profdb_sql_column_text(cursor.stmt,
 * 1);
 */
#pragma once

#include "store/database.h"

struct profdb_id_cursor {
    profdb *db;
    const char *sql;
    sqlite3_stmt *stmt;
    bool on_row;
    int64_t id; /* of that row */
};

/* Moves to a row that stored data refers to, so that its absence is damage. */
profdb_error *profdb_id_cursor_find(struct profdb_id_cursor *cursor, int64_t id);

/* The same by stepping alone, for a statement that the caller has bound. */
profdb_error *profdb_id_cursor_advance(struct profdb_id_cursor *cursor, int64_t id);

void profdb_id_cursor_cleanup(struct profdb_id_cursor *cursor);
