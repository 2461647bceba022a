/* The CPU profiles that V8 writes into a trace: a "Profile" event, then "ProfileChunk" events with
 * its pid and id, or one whole "CpuProfile". They are spooled unread, since the chunks of a
 * profile need not come in order.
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

struct profdb_trace_chunk {
    struct profdb_text profile; /* any bytes that tell it from the other profiles */
    bool is_first;              /* it is the "Profile" event */
    uint32_t thread;
    int64_t time;
    struct profdb_text args;
};

profdb_error *profdb_trace_chunks_keep(struct profdb_trace_chunks *chunks,
                                       const struct profdb_trace_chunk *chunk);

/* The same for an event in JSON. */
bool profdb_trace_is_chunk(const struct profdb_trace_event *event, char phase);
profdb_error *profdb_trace_chunks_add(struct profdb_trace_chunks *chunks,
                                      const struct profdb_trace_event *event);

/* Hands the profiles' samples to the sink. A ring buffer may have lost a profile's first chunks,
 * which must not cost the trace its calls: `beside_calls` leaves such a profile out. */
profdb_error *profdb_trace_chunks_finish(struct profdb_trace_chunks *chunks, bool beside_calls);
void profdb_trace_chunks_cleanup(struct profdb_trace_chunks *chunks);
