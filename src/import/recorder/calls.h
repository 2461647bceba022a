/* The open calls of one machine stack of a recording, which become the sink's events.
 *
 * The recorder notices when an exception or longjmp leaves a stack frame. It cannot notice when one
 * leaves an inlined call or a scope whose frame lives on, and learns of that only when the caller
 * ends. So for each open call, this notes when the program was first seen running outside the
 * call's block of code. If the call then ends in the ordinary way, the note is dropped, because
 * debug information is not exact. Otherwise the call ends at the noted time, which is possible
 * because the sink takes events in any order.
 *
 * Times are true on every stack. While another stack runs, the innermost call gets a child named
 * "(suspended)", which has no net time and no CPU time.
 */
#pragma once

#include "import/recorder/sites.h"

/* Some 146 years, which leaves room to add to. */
#define PROFDB_LATEST_TIME (INT64_C(1) << 62)

struct profdb_moment {
    int64_t time; /* 0 for never */
    int64_t cpu;
    int64_t overhead; /* the recorder's own time so far */
};

static inline void profdb_moment_raise(struct profdb_moment *moment, struct profdb_moment later)
{
    moment->time = MAX(later.time, moment->time);
    moment->cpu = MAX(later.cpu, moment->cpu);
    moment->overhead = MAX(later.overhead, moment->overhead);
}

enum profdb_recorded_action {
    PROFDB_STEP_PASS, /* only time passes */
    PROFDB_STEP_ENTER,
    PROFDB_STEP_INHERIT, /* enters a call that began before a fork */
    PROFDB_STEP_FORK,
    PROFDB_STEP_ANNOTATE,
    PROFDB_STEP_LEAVE,
    PROFDB_STEP_UNWIND,    /* the calls above `depth` were jumped out of */
    PROFDB_STEP_LATE_END,  /* a scope that was taken to be over ends only now */
    PROFDB_STEP_BREAK_OFF, /* the open calls never ended; the innermost gets `attrs` */
};

/* What happened next on a stack. */
struct profdb_recorded_step {
    enum profdb_recorded_action action;
    uint32_t site; /* an index into the sites */
    uint32_t depth;
    uint32_t fork;   /* an id, or 0 */
    uint32_t thread; /* the sink's id of the thread that ran it */
    bool inlined;    /* the site is in the stack frame of the innermost open call */
    bool has_cpu;
    int64_t time;
    struct profdb_moment elapsed; /* on this stack, since its last step */
    struct profdb_text attrs;
};

/* Set `sites` and `lane`, and zero the rest. */
struct profdb_recorded_calls {
    struct profdb_recorded_sites *sites;
    uint32_t lane;     /* the sink's id */
    bool lane_is_used; /* by an earlier process with the same ids */
    bool has_cpu;
    struct profdb_moment clock;
    struct profdb_moment now; /* the clock, or just ahead of it to keep events in order */
    PROFDB_ARRAY(struct profdb_recorded_call) open;
    size_t begun;               /* how many of those the sink has been told of, or is never to be */
    struct profdb_buffer attrs; /* of the open calls, end to end, in case the process forks */
};

/* Frees the memory. Steps may still follow, if no call was open. */
void profdb_recorded_calls_cleanup(struct profdb_recorded_calls *calls);

profdb_error *profdb_recorded_calls_apply(struct profdb_recorded_calls *calls,
                                          const struct profdb_recorded_step *step);

/* Ends the open calls in the ordinary way, because their thread or process has ended. */
profdb_error *profdb_recorded_calls_end(struct profdb_recorded_calls *calls);
