#include "query/source/call_reader.h"

#include "sql/calls.h"

enum column {
    ID,
    PATH,
    SELF,
    DESCENDANTS,
    START,
    DURATION,
    CPU,
    SELF_CPU,
    PARENT_OFFSET,
    ATTRS
};

struct profdb_id_cursor profdb_call_cursor(profdb *db)
{
    return (struct profdb_id_cursor){.db = db, .sql = profdb_sql_calls_from};
}

profdb_error *profdb_call_read(struct profdb_id_cursor *cursor, const struct profdb_lane *lane,
                               int64_t id, struct profdb_call *call)
{
    PROFDB_TRY(profdb_id_cursor_find(cursor, id));
    return profdb_call_decode(cursor, lane, call);
}

profdb_error *profdb_call_decode(const struct profdb_id_cursor *cursor,
                                 const struct profdb_lane *lane, struct profdb_call *call)
{
    sqlite3_stmt *row = cursor->stmt;
    int64_t id = cursor->id, descendants = sqlite3_column_int64(row, DESCENDANTS);
    call->id = id;
    call->path = sqlite3_column_int64(row, PATH);
    call->start = sqlite3_column_int64(row, START);
    call->duration = sqlite3_column_int64(row, DURATION);
    call->self = sqlite3_column_int64(row, SELF);
    call->cpu = profdb_sql_column_integer(row, CPU);
    call->self_cpu =
        call->cpu == PROFDB_UNKNOWN ? PROFDB_UNKNOWN : profdb_sql_column_integer(row, SELF_CPU);
    call->attrs = profdb_sql_column_text(row, ATTRS);
    if (id < lane->first_call || descendants < 0 || descendants > lane->last_call - id)
        return profdb_database_damaged(cursor->db, "a call reaches outside its thread");
    if (call->start < 0 || call->duration < 0 || call->duration > INT64_MAX - call->start)
        return profdb_database_damaged(cursor->db, "a call has impossible times");
    call->last = id + descendants;
    return NULL;
}

profdb_error *profdb_call_parent(struct profdb_id_cursor *cursor, const struct profdb_lane *lane,
                                 int64_t id, int64_t *parent)
{
    PROFDB_TRY(profdb_id_cursor_find(cursor, id));
    int64_t offset = profdb_sql_column_integer(cursor->stmt, PARENT_OFFSET);
    if (offset != PROFDB_UNKNOWN && (offset <= 0 || offset > id - lane->first_call))
        return profdb_database_damaged(cursor->db, "a call's caller is outside its thread");
    *parent = offset == PROFDB_UNKNOWN ? PROFDB_UNKNOWN : id - offset;
    return NULL;
}
