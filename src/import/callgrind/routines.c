#include "import/callgrind/routines.h"

#include "base/number.h"

profdb_error *profdb_callgrind_routines_widen(struct profdb_callgrind_routines *routines,
                                              const struct profdb_callgrind_events *events)
{
    for (size_t i = 0; i < events->count; i++)
        PROFDB_TRY(PROFDB_EXTEND(&routines->sums[events->items[i].metric], routines->all.count));
    return NULL;
}

/* A routine is a root if it spent more than its callers were charged, rounding aside. */
static bool is_root(const struct profdb_callgrind_routines *routines,
                    const struct profdb_callgrind_events *events, size_t number)
{
    const struct profdb_callgrind_routine *routine = &routines->all.items[number];
    const struct profdb_callgrind_sums *sums = &routines->sums[events->first_metric].items[number];
    int64_t tick = events->scales[events->first_metric], surplus;
    if (!routine->called || routine->root ||
        __builtin_add_overflow(sums->self - sums->in, sums->out, &surplus))
        return true;
    if (routines->lists_roots)
        return false;
    return tick > 1 ? surplus / tick > routine->lines : surplus > 0;
}

static profdb_error *add_vertices(struct profdb_callgrind_routines *routines,
                                  const struct profdb_callgrind_events *events,
                                  struct profdb_graph *graph, uint32_t metric)
{
    PROFDB_TRY(PROFDB_EXTEND(&routines->sums[events->first_metric], routines->all.count));
    for (size_t i = 0; i < routines->sums[metric].count; i++) {
        const struct profdb_callgrind_routine *routine = &routines->all.items[i];
        const struct profdb_callgrind_sums *sums = &routines->sums[metric].items[i];
        struct profdb_vertex_costs costs = {routine->calls, PROFDB_UNKNOWN,
                                            routine->has_block || !sums->in ? sums->self
                                                                            : PROFDB_UNKNOWN,
                                            PROFDB_UNKNOWN, .root = is_root(routines, events, i)};
        /* Where nested calls go by another name, the plain name's calls are the outermost. */
        if (routines->marks_recursion) {
            int64_t spent = sums->self;
            PROFDB_TRY(profdb_number_add(&spent, sums->out));
            costs.outermost = routine->nested ? 0 : routine->calls;
            costs.total = routine->nested ? 0 : costs.root && spent > sums->in ? spent : sums->in;
        } else if (routine->outermost != PROFDB_UNKNOWN) {
            costs.outermost = routine->outermost;
            costs.total = sums->total;
        }
        PROFDB_TRY(profdb_graph_add_to_vertex(graph, routine->vertex, metric, &costs));
    }
    return NULL;
}

profdb_error *profdb_callgrind_routines_finish(struct profdb_callgrind_routines *routines,
                                               const struct profdb_callgrind_events *events,
                                               struct profdb_graph *graph)
{
    for (uint32_t metric = 0; metric < PROFDB_MAX_METRICS; metric++)
        if (events->scales[metric])
            PROFDB_TRY(add_vertices(routines, events, graph, metric));
    return NULL;
}

void profdb_callgrind_routines_cleanup(struct profdb_callgrind_routines *routines)
{
    free(routines->all.items);
    for (size_t metric = 0; metric < PROFDB_MAX_METRICS; metric++)
        free(routines->sums[metric].items);
}
