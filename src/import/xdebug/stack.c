#include "import/xdebug/stack.h"

#include "import/format.h"

#include <inttypes.h>

static profdb_error *release_exit(struct profdb_xdebug_stack *stack, struct profdb_text attrs)
{
    if (!stack->holds_exit)
        return NULL;
    stack->holds_exit = false;
    stack->exit.attrs = attrs;
    return profdb_sink_event(stack->sink, &stack->exit);
}

profdb_error *profdb_xdebug_stack_enter(struct profdb_xdebug_stack *stack,
                                        struct profdb_xdebug_call call, struct profdb_text attrs)
{
    PROFDB_TRY(release_exit(stack, (struct profdb_text){0}));
    PROFDB_TRY(PROFDB_PUSH(&stack->calls, call));
    if (stack->first_number < 0)
        stack->first_number = call.number;
    struct profdb_event event = {.type = PROFDB_EVENT_BEGIN,
                                 .thread = stack->thread,
                                 .function = call.function,
                                 .time = stack->time,
                                 .attrs = attrs};
    return profdb_sink_event(stack->sink, &event);
}

/* Ends all but the outermost `kept` calls. */
static profdb_error *pop_to(struct profdb_xdebug_stack *stack, size_t kept)
{
    while (stack->calls.count > kept) {
        PROFDB_TRY(release_exit(stack, (struct profdb_text){0}));
        struct profdb_xdebug_call call = stack->calls.items[--stack->calls.count];
        stack->holds_exit = true;
        stack->exit_number = call.number;
        stack->exit = (struct profdb_event){.type = PROFDB_EVENT_END,
                                            .thread = stack->thread,
                                            .function = call.function,
                                            .time = stack->time};
    }
    return NULL;
}

/* Saves the calls from `start` on as a suspended fiber. */
static profdb_error *suspend(struct profdb_xdebug_stack *stack, size_t start)
{
    PROFDB_TRY(PROFDB_EXTEND(&stack->fibers, stack->fibers.count + 1));
    struct profdb_xdebug_fiber *fiber = &PROFDB_LAST(&stack->fibers);
    fiber->count = stack->calls.count - start;
    PROFDB_TRY(PROFDB_ALLOCATE(fiber->calls, fiber->count));
    memcpy(fiber->calls, stack->calls.items + start, fiber->count * sizeof *fiber->calls);
    return profdb_map_put(&stack->suspended, (uint64_t)PROFDB_LAST(&stack->calls).number,
                          (uint32_t)stack->fibers.count - 1);
}

/* If a fiber is suspended in the call with that number, starts its calls again. */
static profdb_error *resume(struct profdb_xdebug_stack *stack, int64_t number)
{
    uint32_t index = profdb_map_get(&stack->suspended, (uint64_t)number);
    if (index == PROFDB_NONE)
        return NULL;
    PROFDB_AUTO(memory)
    struct profdb_xdebug_call *calls = PROFDB_MOVE(stack->fibers.items[index].calls);
    for (size_t i = 0; calls && i < stack->fibers.items[index].count; i++, stack->resumed++)
        PROFDB_TRY(profdb_xdebug_stack_enter(stack, calls[i], (struct profdb_text){0}));
    return NULL;
}

profdb_error *profdb_xdebug_stack_exit(struct profdb_xdebug_stack *stack, int64_t number)
{
    if (stack->first_number < 0 || number < stack->first_number) {
        stack->earlier++;
        return NULL;
    }
    PROFDB_TRY(resume(stack, number));
    size_t depth = stack->calls.count;
    while (depth && stack->calls.items[depth - 1].number != number)
        depth--;
    if (!depth)
        return PROFDB_BAD_INPUT("call %" PRId64 " exits, but is not open; the trace is damaged, or "
                                "several processes wrote to it",
                                number);
    if (depth < stack->calls.count && PROFDB_LAST(&stack->calls).suspends)
        PROFDB_TRY(suspend(stack, depth));
    else
        stack->unclosed += (int64_t)(stack->calls.count - depth);
    return pop_to(stack, depth - 1);
}

profdb_error *profdb_xdebug_stack_return(struct profdb_xdebug_stack *stack, int64_t number,
                                         struct profdb_text attrs)
{
    if (stack->holds_exit && stack->exit_number == number)
        return release_exit(stack, attrs);
    if (stack->first_number < 0 || number < stack->first_number)
        return NULL;
    return profdb_sink_repair(stack->sink, "return value that does not follow its call: left out",
                              1);
}

static void forget_fibers(struct profdb_xdebug_stack *stack)
{
    for (size_t i = 0; i < stack->fibers.count; i++)
        free(stack->fibers.items[i].calls);
    stack->fibers.count = 0;
    profdb_map_cleanup(&stack->suspended);
}

profdb_error *profdb_xdebug_stack_finish(struct profdb_xdebug_stack *stack, bool closes)
{
    if (closes)
        PROFDB_TRY(pop_to(stack, 0));
    forget_fibers(stack);
    stack->calls.count = 0;
    stack->first_number = -1;
    return release_exit(stack, (struct profdb_text){0});
}

void profdb_xdebug_stack_cleanup(struct profdb_xdebug_stack *stack)
{
    forget_fibers(stack);
    free(stack->fibers.items);
    free(stack->calls.items);
}
