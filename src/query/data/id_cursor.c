#include "query/data/id_cursor.h"

enum {
    STEPS_A_SEEK = 4 /* a seek takes about as long as this many steps */
};

static profdb_error *seek(struct profdb_id_cursor *cursor, int64_t id)
{
    if (!cursor->stmt)
        PROFDB_TRY(profdb_sql_prepare(cursor->db, cursor->sql, &cursor->stmt));
    cursor->on_row = false;
    return PROFDB_BIND(cursor->db, cursor->stmt, profdb_sql_integer(id));
}

profdb_error *profdb_id_cursor_find(struct profdb_id_cursor *cursor, int64_t id)
{
    if (!cursor->on_row || id < cursor->id || (uint64_t)id - (uint64_t)cursor->id > STEPS_A_SEEK)
        PROFDB_TRY(seek(cursor, id));
    return profdb_id_cursor_advance(cursor, id);
}

profdb_error *profdb_id_cursor_advance(struct profdb_id_cursor *cursor, int64_t id)
{
    while (!cursor->on_row || cursor->id < id) {
        PROFDB_TRY(profdb_task_poll(&cursor->db->task));
        cursor->on_row = PROFDB_TRY_ROW(cursor->db, cursor->stmt);
        if (!cursor->on_row)
            break;
        cursor->id = sqlite3_column_int64(cursor->stmt, 0);
    }
    if (!cursor->on_row || cursor->id != id)
        return profdb_database_damaged(cursor->db, "a call, path or function is missing");
    return NULL;
}

void profdb_id_cursor_cleanup(struct profdb_id_cursor *cursor)
{
    sqlite3_finalize(cursor->stmt);
}
