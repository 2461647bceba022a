/* Matches one thread's begins and ends, in order of time and then of the file.
 *
 * A nameless end closes the innermost call. One that names an outer call closes those inside it
 * too, and one that names no open call is skipped. A function's library is no part of its name.
 */
#pragma once

#include "store/calls/events.h"

struct profdb_open_call {
    uint32_t function;
    int64_t start;
    int64_t cpu_clock;
    int64_t ordinal;
    size_t attrs_offset;
};

struct profdb_pairing {
    struct profdb_events *events;
    struct profdb_sink *sink;
    PROFDB_ARRAY(struct profdb_open_call) stack;
    PROFDB_ARRAY(uint32_t) open_counts; /* by signature, so that a stray end costs no search */
    struct profdb_buffer attrs;         /* of the open calls, end to end */
    struct profdb_buffer merged;
};

/* Where the calls go: to `numbering` as they open and close, or else to `spool` as spans, which
 * then come back in pre-order. */
struct profdb_numbering;
PROFDB_MUST_CHECK profdb_error *profdb_pairing_run(struct profdb_pairing *pairing, uint32_t lane,
                                                   struct profdb_numbering *numbering,
                                                   struct profdb_spool *spool);
void profdb_pairing_cleanup(struct profdb_pairing *pairing);
