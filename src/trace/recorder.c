/* Making and freeing recorders, and the records about a whole stack. */
#include "trace/recorder.h"

PROFDB_TRACE_TLS struct profdb_trace_recorder *profdb_trace_first_recorder;

struct profdb_trace_recorder *profdb_trace_recorder_new(struct profdb_trace_bounds bounds,
                                                        bool has_cpu)
{
    struct profdb_trace_recorder *recorder = profdb_trace_allocate(sizeof *recorder);
    if (!recorder)
        return NULL;
    recorder->stack.bounds = recorder->own.bounds = bounds;
    recorder->stream.has_cpu = has_cpu;
    profdb_trace_read_clocks(&recorder->stream);
    if (profdb_trace_sites_grow(&recorder->sites))
        return recorder;
    profdb_trace_recorder_free(recorder);
    return NULL;
}

void profdb_trace_recorder_free(struct profdb_trace_recorder *recorder)
{
    if (!recorder)
        return;
    const struct profdb_trace_sites *sites = &recorder->sites;
    if (recorder->stream.chunk)
        profdb_trace_free(recorder->stream.chunk, recorder->stream.chunk->size);
    if (recorder->stack.fiber)
        profdb_trace_stack_free(&recorder->own);
    profdb_trace_stack_free(&recorder->stack);
    profdb_trace_free(sites->entries, sites->capacity * sizeof *sites->entries);
    profdb_trace_free(sites->modules.items, sites->modules.capacity * sizeof *sites->modules.items);
    profdb_trace_free(recorder, sizeof *recorder);
}

void profdb_trace_unwind(struct profdb_trace_recorder *recorder, size_t depth)
{
    recorder->stack.depth = depth;
    PROFDB_TRACE_FENCE();
    PROFDB_TRACE_WRITE(&recorder->stream, PROFDB_TRACE_UNWIND, {.number = depth});
}

void profdb_trace_announce_stack(struct profdb_trace_recorder *recorder, uint32_t fork)
{
    struct profdb_trace_stack *stack = &recorder->stack;
    bool inherited = stack->depth && stack->process != recorder->process;
    if (inherited && stack->fiber)
        stack->fiber = profdb_trace_file_next_id();
    stack->process = recorder->process;
    if (recorder->has_switched)
        PROFDB_TRACE_WRITE(&recorder->stream, PROFDB_TRACE_SWITCH, {.number = stack->fiber},
                           {.number = stack->turns++});
    for (size_t i = 0; inherited && i < stack->depth; i++)
        PROFDB_TRACE_WRITE(&recorder->stream, PROFDB_TRACE_INHERIT,
                           {.number = stack->calls[i].site}, {.number = stack->calls[i].inlined},
                           {.number = fork});
}
