/* A thread's open calls, and the test of whether they are still open.
 *
 * longjmp leaves a function without calling its exit hook, and under clang so does an exception.
 * So each call remembers the slot of the machine stack that holds its return address. The call is
 * over once that address is no longer there, above whatever is running now.
 *
 * Slots are found by searching upwards, which may stop early at a stale copy of the address. A
 * remembered slot is therefore a lower bound, and is searched for again before a call is given up.
 * Calls on another stack, such as sigaltstack's or a coroutine's, have no slot.
 */
#ifndef PROFDB_TRACE_STACK_H
#define PROFDB_TRACE_STACK_H

#include "trace/sites.h"

typedef const void *const *profdb_trace_slot;

/* The stack pointer of the function that called this one. */
#define PROFDB_TRACE_CALLERS_STACK() ((profdb_trace_slot)__builtin_dwarf_cfa())

struct profdb_trace_call {
    struct profdb_trace_place place;
    profdb_trace_slot pointer; /* the stack pointer as the call began */
    profdb_trace_slot slot;    /* where place.caller is; NULL on another stack */
    uint64_t scope;            /* what profdb_trace_begin returned; 0 for a hook */
    uint32_t site;             /* an id */
    uint32_t module;           /* an index */
    bool inlined;              /* it shares its parent's stack frame */
};

struct profdb_trace_stack {
    struct profdb_trace_call *calls;
    size_t depth;
    size_t capacity;
    profdb_trace_slot bottom; /* the bounds of the thread's machine stack */
    profdb_trace_slot top;
};

PROFDB_TRACE_HOT bool profdb_trace_stack_holds(const struct profdb_trace_stack *stack,
                                               profdb_trace_slot pointer)
{
    return (uintptr_t)pointer >= (uintptr_t)stack->bottom &&
           (uintptr_t)pointer < (uintptr_t)stack->top;
}

/* Sets the slot of a call that is beginning, and whether it is inlined. Gives how many of the open
 * calls are still running. `frame_words` is the site's hint, which this keeps up to date. */
size_t profdb_trace_stack_locate(struct profdb_trace_stack *stack, struct profdb_trace_call *call,
                                 size_t *frame_words);

/* The depth of the call that an exit hook ends, counted from 1; 0 if it is not open. */
size_t profdb_trace_stack_find_exit(const struct profdb_trace_stack *stack,
                                    struct profdb_trace_place place, profdb_trace_slot pointer);

/* Whether the function at `pointer`, which returns to `caller`, runs in a signal handler that
 * interrupted the code at `earlier`. If not, that code has been jumped out of. */
bool profdb_trace_stack_interrupts(const struct profdb_trace_stack *stack,
                                   profdb_trace_slot earlier, profdb_trace_slot pointer,
                                   const void *caller);

#endif
