/* The open calls of an Xdebug trace, which its records name by number.
 *
 * Fibers interleave their records. When one suspends, its calls end; when it is resumed they start
 * again under whoever resumed it, as Xdebug itself shows a generator.
 */
#pragma once

#include "base/array.h"
#include "store/sink.h"

struct profdb_xdebug_call {
    int64_t number;
    uint32_t function;
    bool suspends; /* it is Fiber::suspend */
};

struct profdb_xdebug_fiber {
    struct profdb_xdebug_call *calls; /* NULL once it has been resumed */
    size_t count;
};

struct profdb_xdebug_stack {
    struct profdb_sink *sink;
    uint32_t thread;
    int64_t time;         /* of the current record; the reader sets it */
    int64_t first_number; /* of the first call, or -1; lower numbers began before the trace */
    PROFDB_ARRAY(struct profdb_xdebug_call) calls;
    PROFDB_ARRAY(struct profdb_xdebug_fiber) fibers;
    struct profdb_map suspended; /* the number of a fiber's innermost call -> index into `fibers` */

    /* An exit is held back, because the return value comes after it. */
    bool holds_exit;
    struct profdb_event exit;
    int64_t exit_number;

    /* Counts for the reader to report: exits from calls that began before the trace, calls without
     * an exit, and calls that a fiber resumed. */
    int64_t earlier, unclosed, resumed;
};

profdb_error *profdb_xdebug_stack_enter(struct profdb_xdebug_stack *stack,
                                        struct profdb_xdebug_call call, struct profdb_text attrs);
profdb_error *profdb_xdebug_stack_exit(struct profdb_xdebug_stack *stack, int64_t number);

/* Gives the call that has just exited its return value. */
profdb_error *profdb_xdebug_stack_return(struct profdb_xdebug_stack *stack, int64_t number,
                                         struct profdb_text attrs);

/* Ends a trace, and makes ready for another. With `closes`, open calls end now. Otherwise they are
 * left to the sink, which counts them as a repair. */
profdb_error *profdb_xdebug_stack_finish(struct profdb_xdebug_stack *stack, bool closes);
void profdb_xdebug_stack_cleanup(struct profdb_xdebug_stack *stack);
