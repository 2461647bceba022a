/* Comparing the open calls with the machine stack. */
#include "trace/stack.h"

enum {
    /* After a jump, an outer call's slot may be overwritten while the inner ones look intact. */
    CALLS_TO_CHECK = 32,
    /* More than this lies between a signal handler and the code that it interrupts, even where a
     * sanitiser calls the handler and not the kernel. */
    SIGNAL_FRAME_WORDS = 128 / sizeof(void *),
};

#ifdef __aarch64__
#define FRAMES_ARE_CHAINED true
#else
#define FRAMES_ARE_CHAINED false
#endif

void profdb_trace_stack_free(const struct profdb_trace_stack *stack)
{
    profdb_trace_free(stack->calls, stack->capacity * sizeof *stack->calls);
}

static bool on_stack(const struct profdb_trace_stack *stack, profdb_trace_slot pointer)
{
    return profdb_trace_within(stack->bounds, pointer);
}

/* Whether an open call's slot still holds its return address, as far as can be seen. */
PROFDB_TRACE_READS_FRAMES static inline bool is_intact(const struct profdb_trace_stack *stack,
                                                       const struct profdb_trace_call *open,
                                                       const struct profdb_trace_call *running)
{
    if (stack->fiber)
        return open->slot != running->slot || open->key.caller == running->key.caller;
    return *(open->slot - open->below) == open->key.caller;
}

PROFDB_TRACE_READS_FRAMES static inline profdb_trace_slot
find_slot(const struct profdb_trace_stack *stack, const struct profdb_trace_site *site,
          struct profdb_trace_registers registers)
{
    profdb_trace_slot slot = profdb_trace_site_slot(site, registers);
    bool found = site->frame.base != PROFDB_TRACE_UNMEASURED && on_stack(stack, slot) &&
                 slot >= registers.stack && *(slot - site->frame.below) == site->key.caller;
    return found ? slot : NULL;
}

static profdb_trace_slot frame_pointer(const struct profdb_trace_call *call)
{
    return call->slot && call->linked ? call->slot - call->below - 1 : NULL;
}

/* On aarch64 a call overwrites nothing of a frame that was jumped out of. But there each frame
 * points to its caller's, so an open call that this chain passes over has ended. `*link` is how far
 * the chain has been followed, or NULL once it has left the stack. */
PROFDB_TRACE_READS_FRAMES static bool is_passed_over(const struct profdb_trace_stack *stack,
                                                     const struct profdb_trace_call *open,
                                                     profdb_trace_slot *link)
{
    profdb_trace_slot wanted = frame_pointer(open);
    while (*link && wanted && *link < wanted) {
        profdb_trace_slot next = **link;
        *link =
            on_stack(stack, next) && next > *link && !((uintptr_t)next % sizeof next) ? next : NULL;
    }
    return *link && wanted && *link != wanted && open->slot < *link;
}

/* Gives how many open calls are still running, given the function that is running now. */
static size_t count_running(const struct profdb_trace_stack *stack,
                            const struct profdb_trace_call *running)
{
    size_t depth = stack->depth;
    profdb_trace_slot link = FRAMES_ARE_CHAINED && !stack->fiber ? frame_pointer(running) : NULL;
    for (size_t index = depth; index-- && depth - index <= CALLS_TO_CHECK;) {
        const struct profdb_trace_call *call = &stack->calls[index];
        if (call->on_other_stack || is_passed_over(stack, call, &link) ||
            (call->slot && (call->slot < running->slot || !is_intact(stack, call, running))))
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
    *call = (struct profdb_trace_call){site->key,
                                       registers.stack,
                                       .site = site->id,
                                       .module = site->module,
                                       .below = site->frame.below,
                                       .linked = site->frame.base == PROFDB_TRACE_FROM_FRAME,
                                       .on_other_stack = !on_stack(stack, registers.stack)};
    if (!call->on_other_stack)
        call->slot = find_slot(stack, site, registers);
    size_t depth = stack->depth;
    if (!depth)
        return 0;

    const struct profdb_trace_call *parent = &stack->calls[depth - 1];
    if (call->slot && (call->slot != parent->slot || !is_intact(stack, parent, call)))
        depth = count_running(stack, call);
    struct profdb_trace_bounds signal_stack;
    if (depth < stack->depth && profdb_trace_on_signal_stack(&signal_stack)) {
        call->slot = NULL;
        call->on_other_stack = true;
    }
    if (!call->slot) {
        call->inlined = call->pointer == parent->pointer && call->key.caller == parent->key.caller;
        return stack->depth;
    }

    depth = drop_replaced_calls(stack, depth, call, site->frame.code == call->key.callee);
    call->inlined = depth && stack->calls[depth - 1].slot == call->slot;
    /* Untraced code may happen to call from where an ended parent's frame was. So a parent is
     * trusted only once it has passed the full test. */
    if (depth == stack->depth && (call->inlined || call->slot + 1 == parent->pointer)) {
        site->parent = parent->key.address;
        site->inlined = call->inlined;
    }
    return depth;
}

size_t profdb_trace_stack_find_exit(const struct profdb_trace_stack *stack, const void *function,
                                    bool frame_gone, profdb_trace_slot pointer)
{
    size_t below = 0; /* the outermost match that lies below the stack pointer */
    for (size_t depth = stack->depth; depth; depth--) {
        const struct profdb_trace_call *call = &stack->calls[depth - 1];
        bool matches = call->key.callee == function;
        if (!call->on_other_stack && !on_stack(stack, pointer - 1))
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

PROFDB_TRACE_READS_FRAMES bool profdb_trace_stack_interrupts(struct profdb_trace_bounds own,
                                                             profdb_trace_slot earlier,
                                                             profdb_trace_slot pointer,
                                                             const void *caller)
{
    struct profdb_trace_bounds bounds = own;
    bool on_signal_stack = profdb_trace_on_signal_stack(&bounds);
    if (!profdb_trace_within(bounds, pointer))
        return true;
    if (!profdb_trace_within(bounds, earlier))
        return on_signal_stack;
    for (profdb_trace_slot slot = pointer - 1; slot < earlier - SIGNAL_FRAME_WORDS; slot++)
        if (!caller || *slot == caller)
            return true;
    return false;
}
