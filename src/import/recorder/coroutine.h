/* What is known of the calls of C++ coroutines, and the attributes that wait on that knowledge.
 *
 *     if (profdb_coroutines_is_alone(coroutines, function))
 *         PROFDB_TRY(profdb_coroutines_hold(coroutines, sink, function, lane, time, attrs));
 *     PROFDB_TRY(profdb_coroutines_release(coroutines, sink));
 *
 * A coroutine is suspended by returning, and nothing is recorded then or when it is resumed. So
 * between any two events one of its calls may have taken the place of another, in the same stack
 * frame, even before the first has left the function that made it, by a symmetric transfer. An
 * attribute is a call's for certain only if no other call could have set it.
 *
 * Threads are not read in order of time, so counts of calls hold only if all began on one lane.
 * That is known at the end of the file, and an attribute that relies on a count is held until then.
 */
#pragma once

#include "store/sink.h"

#define PROFDB_REPAIR_NO_OWNER \
    "attribute that a coroutine may have set, where it is not known for which call: skipped"

/* The calls that one scope macro has begun, or those of all coroutines. */
struct profdb_scope_calls {
    int64_t live;      /* begun, and not ended by the program */
    int64_t suspended; /* those of them that are no longer open */
    uint32_t lane;     /* on which the first began */
    bool has_lane, has_several_lanes;
};

/* The call of a coroutine's machine code that was last found suspended. */
struct profdb_suspended_call {
    int64_t time; /* when it was innermost; 0 if it is to get no attribute */
    uint32_t function;
    bool is_set;
};

/* A zeroed one is ready. */
struct profdb_coroutines {
    PROFDB_ARRAY(struct profdb_scope_calls) scopes; /* by the sink's function */
    struct profdb_scope_calls all;
    PROFDB_ARRAY(struct profdb_suspended_call) last_suspended; /* by a site's `code` */
    struct profdb_spool *held;                                 /* NULL until the first */
};

void profdb_coroutines_cleanup(struct profdb_coroutines *coroutines);

/* Each counts what has become of a call. `scopes` must have an entry for its function. */
void profdb_coroutines_begin(struct profdb_coroutines *coroutines, uint32_t function,
                             uint32_t lane);
void profdb_coroutines_suspend(struct profdb_coroutines *coroutines, uint32_t function);
void profdb_coroutines_end_open(struct profdb_coroutines *coroutines, uint32_t function);
void profdb_coroutines_end_suspended(struct profdb_coroutines *coroutines, uint32_t function,
                                     uint32_t lane);

static inline bool profdb_coroutines_is_alone(const struct profdb_coroutines *coroutines,
                                              uint32_t function)
{
    return coroutines->scopes.items[function].live == 1;
}

/* Keeps attributes for the lane's innermost call at `time`, which no begin or end may follow within
 * that ns. They rely on the count of `function`, or with PROFDB_NONE on that of all. */
profdb_error *profdb_coroutines_hold(struct profdb_coroutines *coroutines, struct profdb_sink *sink,
                                     uint32_t function, uint32_t lane, int64_t time,
                                     struct profdb_text attrs);

/* Gives the sink those whose counts held, and counts the rest as a repair. */
profdb_error *profdb_coroutines_release(struct profdb_coroutines *coroutines,
                                        struct profdb_sink *sink);
