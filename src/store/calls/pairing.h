/* Matches one thread's begins and ends, in order of time and then of the file.
 *
 * A nameless end closes the innermost call. One that names an outer call closes those inside it
 * too, and one that names no open call is skipped. A function's library is no part of its name.
 */
#pragma once

#include "store/calls/events.h"
#include "store/calls/numbering.h"

/* Takes the lane's begins, ends and annotations. The calls go to `numbering` as they open and
 * close, or if that is NULL to `spool` as spans, which then come back in pre-order.
 *
 * `open_counts` has a zero for each function, and has again after a success. It lets an end that
 * names no open call be skipped without a search of the stack. */
profdb_error *profdb_pair_events(struct profdb_events *events, uint32_t lane, uint32_t *open_counts,
                                 struct profdb_numbering *numbering, struct profdb_spool *spool);
