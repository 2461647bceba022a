/* Turns the rows of a table into calls, and gives them to the sink.
 *
 *     parse,10,40.5,4096    ->    parse, from 10 ms to 50.5 ms, with {"size":4096}
 */
#pragma once

#include "import/csv/decimals.h"
#include "import/csv/nesting.h"
#include "import/csv/totals.h"

struct profdb_csv_calls {
    struct profdb_sink *sink;
    const struct profdb_csv_header *header;
    const struct profdb_csv_row *row;
    const struct profdb_csv_decimals *decimals;
    struct profdb_csv_nesting nesting;
    struct profdb_buffer attrs, scratch;
    struct profdb_intern thread_keys; /* the cells that identify each thread */
    PROFDB_ARRAY(uint32_t) threads;   /* the sink's id for each key */
    struct profdb_csv_totals totals;
    int64_t not_utf8;
};

/* Adds the call in `row`, whose decimal marks must have been decided. */
profdb_error *profdb_csv_calls_add(struct profdb_csv_calls *calls, bool is_last_row);
profdb_error *profdb_csv_calls_finish(struct profdb_csv_calls *calls);
void profdb_csv_calls_cleanup(struct profdb_csv_calls *calls);
