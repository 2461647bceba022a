/* The samples of a trace event file: its "samples" and events of phase P, which refer to the
 * "stackFrames" that may come after them.
 */
#pragma once

#include "base/spool.h"
#include "import/trace_events/names.h"

struct profdb_trace_node {
    bool defined;
    uint32_t function;
    int64_t line;    /* that was sampled, or 0 */
    uint32_t parent; /* PROFDB_NONE for a root */
    uint32_t path;   /* PROFDB_NONE until it is needed */
};

struct profdb_trace_samples {
    struct profdb_trace_names *names;
    int64_t count;
    struct profdb_intern ids;
    PROFDB_ARRAY(struct profdb_trace_node) frames; /* for each id */
    struct profdb_spool *held;                     /* the samples, until their frames are known */
};

/* An event with a frame, and perhaps a weight and a time. */
profdb_error *profdb_trace_samples_add(struct profdb_trace_samples *samples,
                                       const struct profdb_trace_event *event);

/* Reads the value of "stackFrames". */
profdb_error *profdb_trace_samples_read_frames(struct profdb_trace_samples *samples,
                                               struct profdb_json *json);

/* Hands the samples to the sink. */
profdb_error *profdb_trace_samples_finish(struct profdb_trace_samples *samples);
void profdb_trace_samples_cleanup(struct profdb_trace_samples *samples);
