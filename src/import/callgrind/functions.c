#include "import/callgrind/functions.h"

#include "base/number.h"
#include "import/format.h"

profdb_error *profdb_callgrind_functions_extend_sums(struct profdb_callgrind_functions *functions,
                                                     const struct profdb_callgrind_events *events)
{
    for (size_t i = 0; i < events->count; i++)
        PROFDB_TRY(PROFDB_EXTEND(&functions->sums[events->items[i].metric], functions->all.count));
    return NULL;
}

profdb_error *profdb_callgrind_functions_add_edge(struct profdb_callgrind_functions *functions,
                                                  const struct profdb_callgrind_edge *edge)
{
    struct profdb_map *known = &functions->edge_by_ends[edge->metric];
    uint64_t ends = profdb_map_pair(edge->caller, edge->callee);
    uint32_t place = profdb_map_get(known, ends);
    if (place == PROFDB_NONE) {
        PROFDB_TRY(profdb_map_put(known, ends, (uint32_t)functions->edges.count));
        return PROFDB_PUSH(&functions->edges, *edge);
    }
    PROFDB_TRY(profdb_number_add(&functions->edges.items[place].calls, edge->calls));
    return profdb_number_add(&functions->edges.items[place].cost, edge->cost);
}

/* A function is a root if it spent more than the calls of it cost, rounding aside. */
static bool is_root(const struct profdb_callgrind_functions *functions,
                    const struct profdb_callgrind_events *events, size_t number)
{
    const struct profdb_callgrind_function *function = &functions->all.items[number];
    const struct profdb_callgrind_sums *sums = &functions->sums[events->first_metric].items[number];
    int64_t tick = events->scales[events->first_metric], surplus;
    if (!function->called || function->root ||
        __builtin_add_overflow(sums->self - sums->in, sums->out, &surplus))
        return true;
    if (functions->lists_roots)
        return false;
    return tick > 1 ? surplus / tick > function->lines : surplus > 0;
}

bool profdb_callgrind_functions_have_one_root(const struct profdb_callgrind_functions *functions,
                                              const struct profdb_callgrind_events *events)
{
    size_t roots = 0;
    for (size_t i = 0; i < functions->all.count; i++)
        roots += functions->all.items[i].has_block && is_root(functions, events, i);
    return roots == 1 && functions->edges.count;
}

/* ---- Callees that have no entry ---- */

#define SEVERAL (PROFDB_NONE - 1)

/* Maps a name and a file, and a name and PROFDB_NONE, to the entry that lacks callers, or SEVERAL.
 */
static profdb_error *list_candidates(const struct profdb_callgrind_functions *functions,
                                     const struct profdb_callgrind_events *events,
                                     struct profdb_map *candidates)
{
    for (uint32_t i = 0; i < functions->all.count; i++) {
        const struct profdb_callgrind_function *function = &functions->all.items[i];
        if (!function->has_block || !is_root(functions, events, i))
            continue;
        for (int with_file = 0; with_file < 2; with_file++) {
            uint64_t key =
                profdb_map_pair(function->name, with_file ? function->file : PROFDB_NONE);
            bool first = profdb_map_get(candidates, key) == PROFDB_NONE;
            PROFDB_TRY(profdb_map_put(candidates, key, first ? i : SEVERAL));
        }
    }
    return NULL;
}

static profdb_error *move_calls(struct profdb_callgrind_functions *functions, uint32_t from,
                                uint32_t to)
{
    struct profdb_callgrind_function *entry = &functions->all.items[to];
    functions->all.items[from].entry = to;
    entry->called = true;
    entry->lines += functions->all.items[from].lines;
    for (size_t metric = 0; metric < PROFDB_MAX_METRICS; metric++) {
        if (from >= functions->sums[metric].count)
            continue;
        PROFDB_TRY(PROFDB_EXTEND(&functions->sums[metric], (size_t)to + 1));
        struct profdb_callgrind_sums *sums = functions->sums[metric].items;
        PROFDB_TRY(profdb_number_add(&sums[to].in, sums[from].in));
    }
    return profdb_number_add(&entry->calls, functions->all.items[from].calls);
}

profdb_error *profdb_callgrind_functions_match(struct profdb_callgrind_functions *functions,
                                               const struct profdb_callgrind_events *events,
                                               struct profdb_sink *sink)
{
    PROFDB_AUTO(map) struct profdb_map candidates = {0};
    PROFDB_TRY(PROFDB_EXTEND(&functions->sums[events->first_metric], functions->all.count));
    PROFDB_TRY(list_candidates(functions, events, &candidates));
    int64_t matched = 0, missing = 0;
    for (uint32_t i = 0; i < functions->all.count; i++) {
        const struct profdb_callgrind_function *function = &functions->all.items[i];
        if (function->has_block || !function->called)
            continue;
        uint32_t entry =
            profdb_map_get(&candidates, profdb_map_pair(function->name, function->file));
        if (entry >= SEVERAL)
            entry = profdb_map_get(&candidates, profdb_map_pair(function->name, PROFDB_NONE));
        if (entry < SEVERAL)
            PROFDB_TRY(move_calls(functions, i, entry));
        matched += entry < SEVERAL;
        missing += entry >= SEVERAL && functions->sums[events->first_metric].items[i].in;
    }
    PROFDB_TRY(profdb_sink_repair(
        sink, "callee whose entry has another file or suffix: took the two for one function",
        matched));
    return profdb_sink_repair(sink, PROFDB_REPAIR_NO_ENTRY, missing);
}

/* ---- Filling the graph ---- */

static profdb_error *add_vertices(struct profdb_callgrind_functions *functions,
                                  const struct profdb_callgrind_events *events,
                                  struct profdb_graph *graph, uint32_t metric)
{
    for (size_t i = 0; i < functions->sums[metric].count; i++) {
        const struct profdb_callgrind_function *function = &functions->all.items[i];
        if (function->entry != i)
            continue;
        const struct profdb_callgrind_sums *sums = &functions->sums[metric].items[i];
        struct profdb_vertex_costs costs = {function->calls, PROFDB_UNKNOWN,
                                            function->has_block || !sums->in ? sums->self
                                                                             : PROFDB_UNKNOWN,
                                            PROFDB_UNKNOWN, .root = is_root(functions, events, i)};
        /* Where nested calls go by another name, the plain name's calls are the outermost. */
        if (functions->marks_recursion) {
            int64_t spent = sums->self;
            PROFDB_TRY(profdb_number_add(&spent, sums->out));
            costs.outermost = function->nested ? 0 : function->calls;
            costs.total = function->nested ? 0 : costs.root && spent > sums->in ? spent : sums->in;
        } else if (function->outermost != PROFDB_UNKNOWN) {
            costs.outermost = function->outermost;
            costs.total = sums->total;
        }
        PROFDB_TRY(profdb_graph_add_to_vertex(graph, function->vertex, metric, &costs));
    }
    return NULL;
}

profdb_error *profdb_callgrind_functions_finish(struct profdb_callgrind_functions *functions,
                                                const struct profdb_callgrind_events *events,
                                                struct profdb_graph *graph)
{
    for (uint32_t metric = 0; metric < PROFDB_MAX_METRICS; metric++)
        if (events->scales[metric])
            PROFDB_TRY(add_vertices(functions, events, graph, metric));
    const struct profdb_callgrind_function *all = functions->all.items;
    for (size_t i = 0; i < functions->edges.count; i++) {
        const struct profdb_callgrind_edge *edge = &functions->edges.items[i];
        struct profdb_edge_costs costs = {edge->calls, PROFDB_UNKNOWN, PROFDB_UNKNOWN, edge->cost};
        PROFDB_TRY(profdb_graph_add_to_edge(graph, all[edge->caller].vertex,
                                            all[all[edge->callee].entry].vertex, edge->metric,
                                            &costs));
    }
    return NULL;
}

void profdb_callgrind_functions_cleanup(struct profdb_callgrind_functions *functions)
{
    free(functions->all.items);
    for (size_t metric = 0; metric < PROFDB_MAX_METRICS; metric++) {
        free(functions->sums[metric].items);
        profdb_map_cleanup(&functions->edge_by_ends[metric]);
    }
    free(functions->edges.items);
}
