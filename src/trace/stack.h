/* A thread's open calls, and the test of whether they are still open.
 *
 *     size_t still_open = profdb_trace_stack_locate(stack, site, registers, &call);
 *
 * longjmp leaves a function without calling its exit hook, and under clang so does an exception.
 * So each call remembers the slot of the machine stack that holds its return address. The call is
 * over once that address is no longer there, above whatever is running now.
 *
 * A call on another stack, such as sigaltstack's or a coroutine's, has no slot, and is over once
 * the thread is back on its own. No other stack is read, since it may have been freed.
 */
#pragma once

#include "trace/sites.h"

struct profdb_trace_call {
    struct profdb_trace_site_key key;
    profdb_trace_slot pointer; /* the stack pointer as the call began */
    profdb_trace_slot slot;    /* holds key.caller; NULL if unmeasured or on another stack */
    uint64_t scope;            /* what profdb_trace_begin returned; 0 for a hook */
    uint32_t site;             /* an id */
    uint32_t module;           /* an index into the modules */
    bool inlined;              /* it shares its parent's stack frame */
    bool on_other_stack;
};

struct profdb_trace_stack {
    struct profdb_trace_call *calls;
    size_t depth;
    size_t capacity;
    profdb_trace_slot bottom; /* the bounds of the thread's machine stack */
    profdb_trace_slot top;
};

/* Fills in a call that is beginning at a site, and gives how many open calls are still running. */
size_t profdb_trace_stack_locate(const struct profdb_trace_stack *stack,
                                 struct profdb_trace_site *site,
                                 struct profdb_trace_registers registers,
                                 struct profdb_trace_call *call);

/* The depth of the call that an exit hook ends, counted from 1; 0 if it is not open. `frame_gone`
 * says that the function has popped its frame, and then jumped to the hook. */
size_t profdb_trace_stack_find_exit(const struct profdb_trace_stack *stack, const void *function,
                                    bool frame_gone, profdb_trace_slot pointer);

/* Whether the function at `pointer`, which returns to `caller`, runs in a signal handler that
 * interrupted the code at `earlier`. If not, that code has been jumped out of. */
bool profdb_trace_stack_interrupts(const struct profdb_trace_stack *stack,
                                   profdb_trace_slot earlier, profdb_trace_slot pointer,
                                   const void *caller);
