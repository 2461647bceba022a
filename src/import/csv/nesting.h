/* Nests the rows of our own exports by their depth. Times alone cannot say where a call of no
 * length belongs, or which of two calls with the same times is the parent.
 *
 * Rows may have been sorted or deleted since: they are put in order here, and a row is never nested
 * in one whose times do not hold it.
 */
#pragma once

#include "base/spool.h"
#include "store/sink.h"

struct profdb_csv_nesting {
    struct profdb_sink *sink;
    struct profdb_spool *calls; /* made by the first add; the owner frees it */
};

/* `call` is a whole event, whose end is in range. */
profdb_error *profdb_csv_nesting_add(struct profdb_csv_nesting *nesting,
                                     const struct profdb_event *call, int64_t id, int64_t depth);

/* Hands all the calls to the sink. */
profdb_error *profdb_csv_nesting_finish(struct profdb_csv_nesting *nesting);
