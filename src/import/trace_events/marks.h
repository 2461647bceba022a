/* The marks that programs write to the kernel's ftrace buffer, as Android's atrace does.
 *
 *     B|PID|NAME       begins a call of the thread that wrote it
 *     E                ends one, whatever follows the letter
 *     S|PID|NAME|ID    begins an async span, which F ends
 */
#pragma once

#include "import/trace_events/phases.h"

struct profdb_trace_mark {
    struct profdb_text task, pid; /* the thread's name and its process, where they are known */
    struct profdb_text tid;
    int64_t time;
    struct profdb_text text;
};

/* Set the trace, and zero the rest. */
struct profdb_trace_marks {
    struct profdb_trace *trace;
    struct profdb_intern tids;
    PROFDB_ARRAY(uint32_t) threads; /* for each of those, since an end need not give its pid */
    struct profdb_buffer attrs;
    bool has_calls; /* on threads */
};

/* Each thread's marks must come in order of time. */
profdb_error *profdb_trace_marks_add(struct profdb_trace_marks *marks,
                                     const struct profdb_trace_mark *mark);
void profdb_trace_marks_cleanup(struct profdb_trace_marks *marks);
