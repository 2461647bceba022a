/* Gives the sink what a trace event's phase means: a call, an async span, a name or a sample.
 *
 *     while (profdb_trace_event_read(&event, json))
 *         PROFDB_TRY(profdb_trace_add(&trace, &event));
 *     PROFDB_TRY(profdb_trace_finish(&trace));
 */
#pragma once

#include "import/trace_events/chunks.h"
#include "import/trace_events/samples.h"

#define PROFDB_ROUTINE_INSTANT "instant event: not a call"
#define PROFDB_ROUTINE_COUNTER "counter event: not a call"
#define PROFDB_ROUTINE_KERNEL_EVENT "kernel event: not a call"

struct profdb_trace {
    struct profdb_trace_names names; /* its sink is the trace's */
    struct profdb_trace_samples samples;
    struct profdb_trace_chunks chunks;
    bool has_calls;
    /* Hermes opens a file of samples with calls of no length, so those are kept back
     * until another call shows that the run is one of calls. */
    PROFDB_ARRAY(struct profdb_event) empty_calls;
    bool has_source; /* clang's "Source" begin waits for its end, which it writes next */
    struct profdb_event source;
    struct profdb_buffer source_attrs;
    struct profdb_buffer async_id;
    /* The latest begin, until an end comes that is later than it by more than rounding. */
    bool has_begin;
    uint32_t begin_thread;
    int64_t begin_time;
    struct profdb_buffer begin_ts_text;
};

profdb_error *profdb_trace_add(struct profdb_trace *trace, const struct profdb_trace_event *event);

/* Call this before giving the sink a call that is not from a trace event. */
profdb_error *profdb_trace_expect_calls(struct profdb_trace *trace);

/* Adds the samples, which wait until it is known whether they lie beside calls. */
profdb_error *profdb_trace_finish(struct profdb_trace *trace);
void profdb_trace_cleanup(struct profdb_trace *trace);
