#include "import/csv/nesting.h"

#include "base/array.h"

/* The start of a record's payload, which the attributes follow. */
struct call {
    int64_t end;
    int64_t cpu; /* PROFDB_UNKNOWN if there is none */
    int64_t depth;
};

struct stack {
    struct profdb_sink *sink;
    uint32_t thread;
    PROFDB_ARRAY(struct call) calls;
};

static void profdb_stack_cleanup(struct stack *stack)
{
    free(stack->calls.items);
}

profdb_error *profdb_csv_nesting_add(struct profdb_csv_nesting *nesting,
                                     const struct profdb_event *call, int64_t id, int64_t depth)
{
    if (!nesting->calls)
        PROFDB_TRY(profdb_spool_new(profdb_sink_folder(nesting->sink), &nesting->calls));
    struct call fixed = {call->time + call->duration, call->has_cpu ? call->cpu : PROFDB_UNKNOWN,
                         depth};
    profdb_spool_prefix(nesting->calls, PROFDB_BYTES(fixed));
    struct profdb_record record = {.group = call->thread,
                                   .tag = call->function,
                                   .key = call->time,
                                   .rank = id,
                                   .payload = call->attrs};
    return profdb_spool_add(nesting->calls, &record);
}

static profdb_error *pop(struct stack *stack)
{
    struct call call = stack->calls.items[--stack->calls.count];
    struct profdb_event event = {.type = PROFDB_EVENT_END,
                                 .thread = stack->thread,
                                 .function = PROFDB_NONE,
                                 .time = call.end,
                                 .has_cpu = call.cpu != PROFDB_UNKNOWN};
    event.cpu = event.has_cpu ? call.cpu : 0;
    return profdb_sink_event(stack->sink, &event);
}

static profdb_error *push(struct stack *stack, const struct profdb_record *record)
{
    struct call call;
    struct profdb_text attrs = profdb_record_split(record, &call, sizeof call);
    while (stack->calls.count) {
        const struct call *top = &PROFDB_LAST(&stack->calls);
        bool holds = top->end > record->key || (top->end == call.end && top->depth < call.depth);
        if (holds && stack->thread == record->group)
            break;
        PROFDB_TRY(pop(stack));
    }
    stack->thread = record->group;
    struct profdb_event event = {
        .type = PROFDB_EVENT_BEGIN,
        .thread = record->group,
        .function = record->tag,
        .time = record->key,
        .has_cpu = call.cpu != PROFDB_UNKNOWN,
        .attrs = attrs,
    };
    if (stack->calls.count && call.end > PROFDB_LAST(&stack->calls).end) {
        /* It overlaps an open call without nesting in it, so the sink must find it a lane. */
        event.type = PROFDB_EVENT_WHOLE;
        event.duration = call.end - record->key;
        event.cpu = event.has_cpu ? call.cpu : 0;
    } else {
        PROFDB_TRY(PROFDB_PUSH(&stack->calls, call));
    }
    return profdb_sink_event(stack->sink, &event);
}

profdb_error *profdb_csv_nesting_finish(struct profdb_csv_nesting *nesting)
{
    if (!nesting->calls)
        return NULL;
    PROFDB_AUTO(stack) struct stack stack = {.sink = nesting->sink};
    for (PROFDB_EACH_RECORD(record, nesting->calls))
        PROFDB_TRY(push(&stack, record));
    while (stack.calls.count)
        PROFDB_TRY(pop(&stack));
    return NULL;
}
