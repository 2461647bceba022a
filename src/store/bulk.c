#include "store/bulk.h"

enum {
    MAX_ROWS = 64,
    MAX_BYTES = 1 << 20,
};

/* Replaces the statement by one for as many rows as are waiting. */
static profdb_error *prepare(struct profdb_bulk *bulk)
{
    PROFDB_AUTO(buffer) struct profdb_buffer sql = {0};
    profdb_buffer_puts(&sql, bulk->sql);
    for (size_t row = 1; row < bulk->rows; row++)
        profdb_buffer_printf(&sql, ",%s", strrchr(bulk->sql, '('));
    PROFDB_TRY(profdb_buffer_check(&sql));
    sqlite3_finalize(PROFDB_MOVE(bulk->stmt));
    bulk->stmt_rows = bulk->rows;
    return profdb_sql_prepare(bulk->db, sql.data, &bulk->stmt);
}

static profdb_error *end_row(struct profdb_bulk *bulk)
{
    bool full = ++bulk->rows == MAX_ROWS || bulk->bytes.length > MAX_BYTES;
    return full ? profdb_bulk_flush(bulk) : NULL;
}

profdb_error *profdb_bulk_add(struct profdb_bulk *bulk, const struct profdb_sql_value *values,
                              size_t count)
{
    for (size_t i = 0; i < count; i++) {
        PROFDB_TRY(PROFDB_PUSH(&bulk->values, values[i]));
        if (values[i].bytes.length)
            profdb_buffer_append(&bulk->bytes, values[i].bytes);
    }
    return end_row(bulk);
}

profdb_error *profdb_bulk_add_integers(struct profdb_bulk *bulk, const int64_t *values,
                                       size_t count)
{
    PROFDB_TRY(PROFDB_RESERVE(&bulk->values, count * MAX_ROWS));
    struct profdb_sql_value *row = &bulk->values.items[bulk->values.count];
    for (size_t i = 0; i < count; i++)
        row[i] = profdb_sql_integer(values[i]);
    bulk->values.count += count;
    return end_row(bulk);
}

profdb_error *profdb_bulk_flush(struct profdb_bulk *bulk)
{
    if (!bulk->rows)
        return NULL;
    PROFDB_TRY(profdb_buffer_check(&bulk->bytes));
    const char *bytes = profdb_buffer_string(&bulk->bytes);
    for (size_t i = 0; i < bulk->values.count; i++) {
        bulk->values.items[i].bytes.data = bytes;
        bytes += bulk->values.items[i].bytes.length;
    }
    if (bulk->rows != bulk->stmt_rows)
        PROFDB_TRY(prepare(bulk));
    PROFDB_TRY(profdb_sql_run(bulk->db, bulk->stmt, bulk->values.items, bulk->values.count));
    bulk->rows = bulk->values.count = 0;
    profdb_buffer_clear(&bulk->bytes);
    return NULL;
}

void profdb_bulk_cleanup(struct profdb_bulk *bulk)
{
    sqlite3_finalize(bulk->stmt);
    free(bulk->values.items);
    profdb_buffer_cleanup(&bulk->bytes);
}
