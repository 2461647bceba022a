/* The virtual table _new_calls, through which SQLite reads a batch's rows in place. That
 * takes a fifth fewer instructions than binding them to an INSERT of many rows.
 */
#pragma once

#include "store/calls/batch.h"

/* Each scan of the table takes the rows from `row` to `end`. */
struct profdb_call_range {
    const struct profdb_batch_call *row, *end;
    const char *bytes;
    const int64_t *path_ids;
};

/* Adds the table to the connection. It reads the range that the handle's `new_calls` points to. */
profdb_error *profdb_batch_table_create(profdb *db);
