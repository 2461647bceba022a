/* The virtual table _new_calls, through which SQLite reads a batch's rows where they lie. That
 * takes a fifth fewer instructions than binding them to an INSERT of many rows.
 */
#pragma once

#include "store/calls/batch.h"

/* Each scan of the table takes the rows from `row` to `end`. */
struct profdb_feed {
    const struct profdb_call_row *row, *end;
    const char *bytes;
    const int64_t *path_ids;
};

/* The feed must stay until it is detached. */
PROFDB_MUST_CHECK profdb_error *profdb_feed_attach(profdb *db, struct profdb_feed *feed);
void profdb_feed_detach(profdb *db);
