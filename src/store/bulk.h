/* Inserts many rows with each statement, which takes less than half the time of one at a time.
 *
 *     PROFDB_AUTO(bulk) struct profdb_bulk bulk = {.db = db, .sql = profdb_sql_store_insert_path};
 *     PROFDB_TRY(PROFDB_BULK_ADD_INTEGERS(&bulk, id, parent, function, depth));
 *     return profdb_bulk_flush(&bulk);
 */
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "store/sql.h"

struct profdb_bulk {
    profdb *db;
    const char *sql; /* inserts one row, and ends with its parenthesised parameters */
    sqlite3_stmt *stmt;
    size_t stmt_rows; /* how many rows `stmt` inserts */
    PROFDB_ARRAY(struct profdb_sql_value) values;
    struct profdb_buffer bytes; /* of the texts and blobs among `values`, end to end */
    size_t rows;
};

/* Copies the row. It is in the table only after a flush. */
#define PROFDB_BULK_ADD(bulk, ...) profdb_bulk_add(bulk, PROFDB_SQL_VALUES(__VA_ARGS__))

/* The same for a row of integers, in which PROFDB_UNKNOWN is NULL. */
#define PROFDB_BULK_ADD_INTEGERS(bulk, ...)                        \
    profdb_bulk_add_integers(bulk, (const int64_t[]){__VA_ARGS__}, \
                             PROFDB_COUNT(((const int64_t[]){__VA_ARGS__})))

profdb_error *profdb_bulk_add_integers(struct profdb_bulk *bulk, const int64_t *values,
                                       size_t count);
profdb_error *profdb_bulk_add(struct profdb_bulk *bulk, const struct profdb_sql_value *values,
                              size_t count);
profdb_error *profdb_bulk_flush(struct profdb_bulk *bulk);
void profdb_bulk_cleanup(struct profdb_bulk *bulk);
