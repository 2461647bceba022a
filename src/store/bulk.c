#include "store/bulk.h"

static profdb_error *prepare_many(profdb *db, const char *sql, sqlite3_stmt **stmt)
{
    PROFDB_AUTO(buffer) struct profdb_buffer repeated = {0};
    profdb_buffer_puts(&repeated, sql);
    for (int row = 1; row < PROFDB_BULK_ROWS; row++)
        profdb_buffer_printf(&repeated, ",%s", strrchr(sql, '('));
    PROFDB_TRY(profdb_buffer_check(&repeated));
    return profdb_sql_prepare(db, repeated.data, stmt);
}

profdb_error *profdb_bulk_add(struct profdb_bulk *bulk, const struct profdb_sql_value *values,
                              size_t count)
{
    PROFDB_TRY(PROFDB_RESERVE(&bulk->values, count * PROFDB_BULK_ROWS));
    for (size_t i = 0; i < count; i++) {
        bulk->values.items[bulk->values.count++] = values[i];
        if (values[i].bytes.length)
            profdb_buffer_append(&bulk->bytes, values[i].bytes);
    }
    bool full = ++bulk->rows == PROFDB_BULK_ROWS || bulk->bytes.length > 1 << 20;
    return full ? profdb_bulk_flush(bulk) : NULL;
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
    if (bulk->rows == PROFDB_BULK_ROWS) {
        if (!bulk->many)
            PROFDB_TRY(prepare_many(bulk->db, bulk->sql, &bulk->many));
        PROFDB_TRY(profdb_sql_run(bulk->db, bulk->many, bulk->values.items, bulk->values.count));
    } else {
        if (!bulk->one)
            PROFDB_TRY(profdb_sql_prepare(bulk->db, bulk->sql, &bulk->one));
        size_t columns = bulk->values.count / bulk->rows;
        for (size_t at = 0; at < bulk->values.count; at += columns)
            PROFDB_TRY(profdb_sql_run(bulk->db, bulk->one, bulk->values.items + at, columns));
    }
    bulk->rows = bulk->values.count = 0;
    profdb_buffer_clear(&bulk->bytes);
    return NULL;
}

void profdb_bulk_cleanup(struct profdb_bulk *bulk)
{
    sqlite3_finalize(bulk->one);
    sqlite3_finalize(bulk->many);
    free(bulk->values.items);
    profdb_buffer_cleanup(&bulk->bytes);
}
