/* The open calls of a machine stack, and the test of whether they are still open.
 *
 *     size_t still_open = profdb_trace_stack_locate(stack, site, registers, &call);
 *
 * longjmp leaves a function without calling its exit hook, and under clang so does an exception.
 * So each call remembers where the machine stack holds its return address. The call is
 * over once that address is no longer there, above whatever is running now.
 *
 * A fiber's slots are compared but never read, since its memory may have been freed. A call on the
 * signal stack joins the calls that it interrupted, has no slot, and is over once the thread is
 * back.
 */
#pragma once

#include "trace/sites.h"

struct profdb_trace_call {
    struct profdb_trace_site_key key;
    profdb_trace_slot pointer; /* the stack pointer as the call began */
    profdb_trace_slot slot;    /* NULL if unmeasured or on another stack */
    uint64_t scope;            /* what profdb_trace_begin returned; 0 for a hook */
    uint32_t site;             /* an id */
    uint32_t module;           /* an index into the modules */
    uint32_t below;            /* from the slot down to the word that holds key.caller */
    bool linked;               /* it has a frame pointer */
    bool inlined;              /* it shares its parent's stack frame */
    bool on_other_stack;
};

struct profdb_trace_stack {
    struct profdb_trace_call *calls;
    size_t depth;
    size_t capacity;
    struct profdb_trace_bounds bounds;
    profdb_trace_slot suspended_at; /* the stack pointer that last called swapcontext */
    uint32_t fiber;                 /* an id; 0 for a thread's own stack */
    uint32_t turns;                 /* how often it has begun to run */
    uint32_t process;               /* the id of the process in which it last ran */
    bool bounds_stated;             /* by makecontext */
};

void profdb_trace_stack_free(const struct profdb_trace_stack *stack);

/* The slot of a site's function; without unwind tables, its stack pointer. */
PROFDB_TRACE_INLINE profdb_trace_slot profdb_trace_site_slot(
    const struct profdb_trace_site *site, struct profdb_trace_registers registers)
{
    return (site->frame.base == PROFDB_TRACE_FROM_FRAME ? registers.frame : registers.stack) +
           site->frame.words;
}

/* Whether the function with this slot is known to be, or to have been called by, the innermost open
 * call's, and that is still running. It is so for most events, which then need no other test. */
PROFDB_TRACE_READS_FRAMES static inline bool
profdb_trace_stack_continues(const struct profdb_trace_stack *stack,
                             const struct profdb_trace_site *site, profdb_trace_slot slot)
{
    if (!stack->depth)
        return false;
    const struct profdb_trace_call *parent = &stack->calls[stack->depth - 1];
    return site->parent == parent->key.address && parent->slot &&
           (site->inlined ? slot == parent->slot : slot + 1 == parent->pointer) &&
           (stack->fiber || *(parent->slot - parent->below) == parent->key.caller);
}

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
 * interrupted the code at `earlier`. If not, that code has been jumped out of. `caller` is NULL if
 * the function's frame is gone, or its return address is not known. */
bool profdb_trace_stack_interrupts(struct profdb_trace_bounds own, profdb_trace_slot earlier,
                                   profdb_trace_slot pointer, const void *caller);
