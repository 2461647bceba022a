/* Reading the machine stack. */
#include "trace/stack.h"

/* Other functions' frames have red zones, and words that were never written. */
#define READS_FRAMES __attribute__((no_sanitize("address", "thread")))

enum {
    /* Untraced code may have overwritten an outer call's slot, and spared the inner ones. */
    CALLS_TO_CHECK = 16,
    /* The kernel puts more than this between a signal handler and the code that it interrupts. */
    SIGNAL_FRAME_WORDS = 512 / sizeof(void *),
};

READS_FRAMES static inline profdb_trace_slot search(profdb_trace_slot from, profdb_trace_slot end,
                                                    const void *address)
{
    for (; from < end; from++)
        if (*from == address)
            return from;
    return NULL;
}

READS_FRAMES static inline bool is_intact(const struct profdb_trace_call *call)
{
    return call->slot && *call->slot == call->place.caller;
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

/* Where the search for the slot of the call at `index` ends: at the slot of the frame above. */
static profdb_trace_slot ceiling_of(const struct profdb_trace_stack *stack, size_t index)
{
    while (stack->calls[index].inlined)
        index--;
    const struct profdb_trace_call *call = &stack->calls[index];
    if (!index || !call[-1].slot)
        return stack->top;
    /* An inlined call that began below a variable-length array may have taken a stale copy in the
     * array for a frame of its own. True recursion has its slot right under its parent's frame. */
    bool may_share = call->place.caller == call[-1].place.caller &&
                     call->place.address != call[-1].place.address &&
                     call->slot + 1 != call[-1].pointer;
    return call[-1].slot + may_share;
}

static bool is_running(struct profdb_trace_stack *stack, size_t index, profdb_trace_slot floor)
{
    struct profdb_trace_call *call = &stack->calls[index];
    if (!call->slot)
        return false;
    if (call->slot >= floor && is_intact(call))
        return true;
    profdb_trace_slot slot = search(call->slot > floor ? call->slot : floor,
                                    ceiling_of(stack, index), call->place.caller);
    if (slot)
        call->slot = slot;
    return slot;
}

static size_t count_running(struct profdb_trace_stack *stack, struct profdb_trace_call *call)
{
    size_t depth = stack->depth;
    for (size_t index = depth; index-- && depth - index <= CALLS_TO_CHECK;)
        if (!is_running(stack, index, call->slot))
            depth = index;
    struct profdb_trace_stack extent;
    if (depth == stack->depth || !on_signal_stack(&extent))
        return depth;
    call->slot = NULL;
    return stack->depth;
}

/* A loop that calls again what it was thrown out of makes a frame just like the last. But no place
 * in the code can be open twice in one frame. */
static size_t drop_repeat(const struct profdb_trace_stack *stack, size_t depth,
                          const struct profdb_trace_call *call)
{
    for (size_t index = depth; index-- && stack->calls[index].slot == call->slot;)
        if (stack->calls[index].place.address == call->place.address)
            return index;
    return depth;
}

READS_FRAMES static inline profdb_trace_slot find_slot(const struct profdb_trace_stack *stack,
                                                       const struct profdb_trace_call *call,
                                                       const struct profdb_trace_call *parent,
                                                       size_t *frame_words)
{
    if (parent && parent->pointer == call->pointer && parent->place.caller == call->place.caller &&
        is_intact(parent))
        return parent->slot;
    profdb_trace_slot ceiling = parent && parent->slot ? parent->slot : stack->top;
    if ((ptrdiff_t)*frame_words < ceiling - call->pointer &&
        call->pointer[*frame_words] == call->place.caller)
        return call->pointer + *frame_words;
    profdb_trace_slot slot = search(call->pointer, stack->top, call->place.caller);
    if (slot)
        *frame_words = (size_t)(slot - call->pointer);
    return slot;
}

READS_FRAMES size_t profdb_trace_stack_locate(struct profdb_trace_stack *stack,
                                              struct profdb_trace_call *call, size_t *frame_words)
{
    size_t depth = stack->depth;
    const struct profdb_trace_call *parent = depth ? &stack->calls[depth - 1] : NULL;
    if (profdb_trace_stack_holds(stack, call->pointer))
        call->slot = find_slot(stack, call, parent, frame_words);
    if (!parent || !call->slot)
        return depth;
    if (call->slot + 1 == parent->pointer && is_intact(parent))
        return depth; /* the usual case: the parent made this call itself */

    if (call->slot != parent->slot || call->place.caller != parent->place.caller)
        depth = count_running(stack, call);
    if (!call->slot)
        return depth;
    depth = drop_repeat(stack, depth, call);
    call->inlined = depth && stack->calls[depth - 1].slot == call->slot;
    return depth;
}

size_t profdb_trace_stack_find_exit(const struct profdb_trace_stack *stack,
                                    struct profdb_trace_place place, profdb_trace_slot pointer)
{
    /* A function may give up its frame first, and then jump to the hook. */
    bool frame_gone = place.address == place.caller;
    bool on_stack = profdb_trace_stack_holds(stack, pointer);
    size_t below = 0; /* the outermost match whose frame is gone */
    for (size_t depth = stack->depth; depth; depth--) {
        const struct profdb_trace_call *call = &stack->calls[depth - 1];
        bool matches = call->place.subject == place.subject;
        if (call->slot && !on_stack)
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

bool profdb_trace_stack_interrupts(const struct profdb_trace_stack *stack,
                                   profdb_trace_slot earlier, profdb_trace_slot pointer,
                                   const void *caller)
{
    struct profdb_trace_stack extent = *stack;
    on_signal_stack(&extent);
    if (!profdb_trace_stack_holds(&extent, pointer))
        return true;
    if (!profdb_trace_stack_holds(&extent, earlier))
        return extent.top != stack->top;
    return search(pointer - 1, earlier - SIGNAL_FRAME_WORDS, caller);
}
