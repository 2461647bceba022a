#include "query/scan/call_reader.h"

#include "sql/calls.h"

enum column {
    ID,
    THREAD,
    PATH,
    PARENT_OFFSET,
    DESCENDANTS,
    START,
    DURATION,
    SELF,
    CPU,
    SELF_CPU,
    ATTRS,
    NET,
    SELF_NET,
};

struct profdb_id_cursor profdb_call_cursor(profdb *db)
{
    return (struct profdb_id_cursor){.db = db, .sql = profdb_sql_calls_from};
}

profdb_error *profdb_call_read(struct profdb_id_cursor *cursor, const struct profdb_lane *lane,
                               int64_t id, struct profdb_call *call)
{
    PROFDB_TRY(profdb_id_cursor_find(cursor, id));
    sqlite3_stmt *row = cursor->stmt;
    call->id = id;
    call->path = sqlite3_column_int64(row, PATH);
    call->start = sqlite3_column_int64(row, START);
    call->duration = sqlite3_column_int64(row, DURATION);
    call->self = sqlite3_column_int64(row, SELF);
    call->cpu = profdb_sql_column_integer(row, CPU);
    call->self_cpu =
        call->cpu == PROFDB_UNKNOWN ? PROFDB_UNKNOWN : profdb_sql_column_integer(row, SELF_CPU);
    bool has_net = cursor->db->format > 1;
    call->net = has_net ? sqlite3_column_int64(row, NET) : 0;
    call->self_net = has_net ? sqlite3_column_int64(row, SELF_NET) : 0;
    call->attrs = profdb_sql_column_text(row, ATTRS);
    int64_t offset = profdb_sql_column_integer(row, PARENT_OFFSET);
    PROFDB_TRY(profdb_call_last(cursor->db, lane, id, sqlite3_column_int64(row, DESCENDANTS),
                                &call->last));
    if (offset != PROFDB_UNKNOWN && (offset <= 0 || offset > id - lane->first_call))
        return profdb_database_damaged(cursor->db, "a call's caller is outside its thread");
    call->parent = offset == PROFDB_UNKNOWN ? PROFDB_UNKNOWN : id - offset;
    return profdb_call_check_times(cursor->db, call->start, call->duration);
}

profdb_error *profdb_call_read_parent(struct profdb_id_cursor *cursor, int64_t id, int64_t *parent)
{
    PROFDB_TRY(profdb_id_cursor_find(cursor, id));
    int64_t offset = sqlite3_column_int64(cursor->stmt, PARENT_OFFSET);
    if (offset <= 0 || offset > id)
        return profdb_database_damaged(cursor->db, "a call's caller is outside its thread");
    *parent = id - offset;
    return NULL;
}

profdb_error *profdb_call_read_attrs(struct profdb_id_cursor *cursor, int64_t id,
                                     struct profdb_text *attrs)
{
    PROFDB_TRY(profdb_id_cursor_find(cursor, id));
    *attrs = profdb_sql_column_text(cursor->stmt, ATTRS);
    return NULL;
}
