/* The marks among a trace's kernel events, which are how Android records calls.
 *
 * Each processor's events come in bundles of their own, and the list of processes may come last. So
 * the marks wait in a spool, which puts them in order of time.
 */
#pragma once

#include "import/perfetto/tracks.h"
#include "import/trace_events/marks.h"

struct profdb_perfetto_task {
    int64_t pid;
    uint32_t name; /* in `names`, or PROFDB_NONE */
};

/* Set `tracks` and the trace of `marks`, and zero the rest. */
struct profdb_perfetto_ftrace {
    struct profdb_perfetto_tracks *tracks;
    struct profdb_trace_marks marks;
    struct profdb_spool *spool;
    struct profdb_map by_tid;
    PROFDB_ARRAY(struct profdb_perfetto_task) tasks;
    struct profdb_intern names;
    struct profdb_buffer ids;
};

/* Each reads the message of that name. */
profdb_error *profdb_perfetto_ftrace_bundle(struct profdb_perfetto_ftrace *ftrace,
                                            struct profdb_text bytes);
profdb_error *profdb_perfetto_process_tree(struct profdb_perfetto_ftrace *ftrace,
                                           struct profdb_text bytes);

profdb_error *profdb_perfetto_ftrace_finish(struct profdb_perfetto_ftrace *ftrace);
void profdb_perfetto_ftrace_cleanup(struct profdb_perfetto_ftrace *ftrace);
