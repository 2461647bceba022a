/* The CPU profiles that V8 writes into a trace: a "Profile" event, then "ProfileChunk" events with
 * its pid and id, or one whole "CpuProfile". They are spooled unread, since a trace that turns out
 * to have calls has no use for them.
 */
#pragma once

#include "base/spool.h"
#include "import/trace_events/names.h"

struct profdb_trace_chunks {
    struct profdb_trace_names *names;
    int64_t count;
    struct profdb_intern ids;       /* of the profiles */
    PROFDB_ARRAY(uint32_t) threads; /* the thread that each profile sampled */
    struct profdb_spool *spool;     /* each event's args, by profile and time */
};

bool profdb_trace_is_chunk(const struct profdb_trace_event *event, char phase);
profdb_error *profdb_trace_chunks_add(struct profdb_trace_chunks *chunks,
                                      const struct profdb_trace_event *event);

/* Hands the profiles' samples to the sink. */
profdb_error *profdb_trace_chunks_finish(struct profdb_trace_chunks *chunks);
void profdb_trace_chunks_cleanup(struct profdb_trace_chunks *chunks);
