/* Comparing the open calls with the machine stack. */
#include "trace/stack.h"

enum {
    /* After a jump, an outer call's slot may be overwritten while the inner ones look intact. */
    CALLS_TO_CHECK = 32,
    /* More than this lies between a signal handler and the code that it interrupts, even where a
     * sanitiser calls the handler and not the kernel. */
    SIGNAL_FRAME_WORDS = 128 / sizeof(void *),
};

static bool on_stack(const struct profdb_trace_stack *stack, profdb_trace_slot pointer)
{
    return (uintptr_t)pointer >= (uintptr_t)stack->bottom &&
           (uintptr_t)pointer < (uintptr_t)stack->top;
}

/* The alternate stack may be an array on the ordinary one. Gives its extent if it is in use. */
static bool on_signal_stack(struct profdb_trace_stack *extent)
{
    stack_t current;
    if (sigaltstack(NULL, &current) || !(current.ss_flags & SS_ONSTACK))
        return false;
    extent->bottom = current.ss_sp;
    extent->top = extent->bottom + current.ss_size / sizeof(void *);
    return true;
}

PROFDB_TRACE_READS_FRAMES static inline bool is_intact(const struct profdb_trace_call *call)
{
    return *call->slot == call->key.caller;
}

static inline void find_slot(const struct profdb_trace_stack *stack,
                             const struct profdb_trace_frame *frame,
                             struct profdb_trace_registers registers,
                             struct profdb_trace_call *call)
{
    profdb_trace_slot base =
        frame->base == PROFDB_TRACE_FROM_FRAME ? registers.frame : registers.stack;
    if (frame->base == PROFDB_TRACE_UNMEASURED || !on_stack(stack, base) ||
        frame->words >= (size_t)(stack->top - base))
        return;
    call->slot = base + frame->words;
    if (!is_intact(call))
        call->slot = NULL;
}

/* Gives how many open calls are still running, if the running function's slot is `floor`. */
static size_t count_running(const struct profdb_trace_stack *stack, profdb_trace_slot floor)
{
    size_t depth = stack->depth;
    for (size_t index = depth; index-- && depth - index <= CALLS_TO_CHECK;) {
        const struct profdb_trace_call *call = &stack->calls[index];
        if (call->on_other_stack || (call->slot && (call->slot < floor || !is_intact(call))))
            depth = index;
    }
    return depth;
}

/* A loop that catches an exception and calls again puts the same return address in the same slot,
 * so the ended call looks open. It has ended if its site is entered again in that frame, or if
 * another function that is not inlined (`own_code`) starts there. Gives the depth that is left. */
static size_t drop_replaced_calls(const struct profdb_trace_stack *stack, size_t depth,
                                  const struct profdb_trace_call *call, bool own_code)
{
    size_t first = depth;
    for (; first && stack->calls[first - 1].slot == call->slot; first--)
        if (stack->calls[first - 1].key.address == call->key.address)
            return first - 1;
    bool other_function = first < depth && stack->calls[first].key.callee != call->key.callee;
    return own_code && other_function ? first : depth;
}

size_t profdb_trace_stack_locate(const struct profdb_trace_stack *stack,
                                 struct profdb_trace_site *site,
                                 struct profdb_trace_registers registers,
                                 struct profdb_trace_call *call)
{
    *call = (struct profdb_trace_call){site->key, registers.stack, .site = site->id,
                                       .module = site->module,
                                       .on_other_stack = !on_stack(stack, registers.stack)};
    if (!call->on_other_stack)
        find_slot(stack, &site->frame, registers, call);
    size_t depth = stack->depth;
    if (!depth)
        return 0;

    /* The usual case is that the parent made this call itself. But untraced code may happen to
     * call from where an ended parent's frame was, so the first time is checked in full. */
    const struct profdb_trace_call *parent = &stack->calls[depth - 1];
    bool direct =
        call->slot && parent->slot && call->slot + 1 == parent->pointer && is_intact(parent);
    if (direct && site->parent == parent->site)
        return depth;
    if (call->slot && (call->slot != parent->slot || !is_intact(parent)))
        depth = count_running(stack, call->slot);
    struct profdb_trace_stack extent;
    if (depth < stack->depth && on_signal_stack(&extent)) {
        call->slot = NULL;
        call->on_other_stack = true;
    }
    if (!call->slot) {
        call->inlined = call->pointer == parent->pointer && call->key.caller == parent->key.caller;
        return stack->depth;
    }

    if (direct && depth == stack->depth)
        site->parent = parent->site;
    depth = drop_replaced_calls(stack, depth, call, site->frame.code == call->key.callee);
    call->inlined = depth && stack->calls[depth - 1].slot == call->slot;
    return depth;
}

size_t profdb_trace_stack_find_exit(const struct profdb_trace_stack *stack, const void *function,
                                    bool frame_gone, profdb_trace_slot pointer)
{
    size_t below = 0; /* the outermost match that lies below the stack pointer */
    for (size_t depth = stack->depth; depth; depth--) {
        const struct profdb_trace_call *call = &stack->calls[depth - 1];
        bool matches = call->key.callee == function;
        if (!call->on_other_stack && !on_stack(stack, pointer))
            break;
        if (call->slot && call->slot < pointer)
            below = matches ? depth : below;
        else if (below && frame_gone)
            break;
        else if (matches)
            return depth;
    }
    return below;
}

PROFDB_TRACE_READS_FRAMES bool profdb_trace_stack_interrupts(const struct profdb_trace_stack *stack,
                                                             profdb_trace_slot earlier,
                                                             profdb_trace_slot pointer,
                                                             const void *caller)
{
    struct profdb_trace_stack extent = *stack;
    on_signal_stack(&extent);
    if (!on_stack(&extent, pointer))
        return true;
    if (!on_stack(&extent, earlier))
        return extent.top != stack->top;
    for (profdb_trace_slot slot = pointer - 1; slot < earlier - SIGNAL_FRAME_WORDS; slot++)
        if (*slot == caller)
            return true;
    return false;
}
