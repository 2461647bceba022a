#include "import/callgrind/routines.h"

#include "base/number.h"
#include "import/format.h"

profdb_error *profdb_callgrind_routines_widen(struct profdb_callgrind_routines *routines,
                                              const struct profdb_callgrind_events *events)
{
    for (size_t i = 0; i < events->count; i++)
        PROFDB_TRY(PROFDB_EXTEND(&routines->sums[events->items[i].metric], routines->all.count));
    return NULL;
}

profdb_error *profdb_callgrind_routines_add_edge(struct profdb_callgrind_routines *routines,
                                                 const struct profdb_callgrind_edge *edge)
{
    struct profdb_map *known = &routines->edge_by_ends[edge->metric];
    uint64_t ends = profdb_map_pair(edge->caller, edge->callee);
    uint32_t place = profdb_map_get(known, ends);
    if (place == PROFDB_NONE) {
        PROFDB_TRY(profdb_map_put(known, ends, (uint32_t)routines->edges.count));
        return PROFDB_PUSH(&routines->edges, *edge);
    }
    PROFDB_TRY(profdb_number_add(&routines->edges.items[place].calls, edge->calls));
    return profdb_number_add(&routines->edges.items[place].cost, edge->cost);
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

bool profdb_callgrind_routines_have_one_root(const struct profdb_callgrind_routines *routines,
                                             const struct profdb_callgrind_events *events)
{
    size_t roots = 0;
    for (size_t i = 0; i < routines->all.count; i++)
        roots += routines->all.items[i].has_block && is_root(routines, events, i);
    return roots == 1 && routines->edges.count;
}

/* ---- Callees that have no entry ---- */

/* The entries that lack callers, by name and file, and by name alone. */
struct candidates {
    struct profdb_intern keys;
    PROFDB_ARRAY(uint32_t) routines; /* for each key; PROFDB_NONE where several have it */
};

static void profdb_candidates_cleanup(struct candidates *candidates)
{
    profdb_intern_cleanup(&candidates->keys);
    free(candidates->routines.items);
}

/* Gives the place of the routine's key among the candidates. A new key starts with `first`. */
static profdb_error *find_key(struct candidates *candidates,
                              const struct profdb_callgrind_routine *routine, bool with_file,
                              uint32_t first, uint32_t *place)
{
    uint32_t key[] = {routine->thread, routine->stem, with_file ? routine->file : PROFDB_NONE};
    PROFDB_TRY(profdb_intern_add(&candidates->keys,
                                 (struct profdb_text){(const char *)key, sizeof key}, place));
    return *place < candidates->routines.count ? NULL : PROFDB_PUSH(&candidates->routines, first);
}

static profdb_error *list_candidates(const struct profdb_callgrind_routines *routines,
                                     const struct profdb_callgrind_events *events,
                                     struct candidates *candidates)
{
    for (uint32_t i = 0, place; i < routines->all.count; i++) {
        if (!routines->all.items[i].has_block || !is_root(routines, events, i))
            continue;
        for (int with_file = 0; with_file < 2; with_file++) {
            PROFDB_TRY(find_key(candidates, &routines->all.items[i], with_file, i, &place));
            if (candidates->routines.items[place] != i)
                candidates->routines.items[place] = PROFDB_NONE;
        }
    }
    return NULL;
}

static profdb_error *move_calls(struct profdb_callgrind_routines *routines, uint32_t from,
                                uint32_t to)
{
    struct profdb_callgrind_routine *entry = &routines->all.items[to];
    routines->all.items[from].entry = to;
    entry->called = true;
    entry->lines += routines->all.items[from].lines;
    for (size_t metric = 0; metric < PROFDB_MAX_METRICS; metric++) {
        if (from >= routines->sums[metric].count)
            continue;
        PROFDB_TRY(PROFDB_EXTEND(&routines->sums[metric], (size_t)to + 1));
        struct profdb_callgrind_sums *sums = routines->sums[metric].items;
        PROFDB_TRY(profdb_number_add(&sums[to].in, sums[from].in));
    }
    return profdb_number_add(&entry->calls, routines->all.items[from].calls);
}

profdb_error *profdb_callgrind_routines_match(struct profdb_callgrind_routines *routines,
                                              const struct profdb_callgrind_events *events,
                                              struct profdb_sink *sink)
{
    PROFDB_AUTO(candidates) struct candidates candidates = {0};
    PROFDB_TRY(PROFDB_EXTEND(&routines->sums[events->first_metric], routines->all.count));
    PROFDB_TRY(list_candidates(routines, events, &candidates));
    int64_t matched = 0, missing = 0;
    for (uint32_t i = 0; i < routines->all.count; i++) {
        const struct profdb_callgrind_routine *routine = &routines->all.items[i];
        if (routine->has_block || !routine->called)
            continue;
        uint32_t entry = PROFDB_NONE, place;
        for (int with_file = 1; with_file >= 0 && entry == PROFDB_NONE; with_file--) {
            PROFDB_TRY(find_key(&candidates, routine, with_file, PROFDB_NONE, &place));
            entry = candidates.routines.items[place];
        }
        if (entry != PROFDB_NONE)
            PROFDB_TRY(move_calls(routines, i, entry));
        matched += entry != PROFDB_NONE;
        missing += entry == PROFDB_NONE && routines->sums[events->first_metric].items[i].in;
    }
    PROFDB_TRY(profdb_sink_repair(
        sink, "callee whose entry has another file or suffix: took the two for one function",
        matched));
    return profdb_sink_repair(sink, PROFDB_REPAIR_NO_ENTRY, missing);
}

/* ---- Handing over ---- */

static profdb_error *add_vertices(struct profdb_callgrind_routines *routines,
                                  const struct profdb_callgrind_events *events,
                                  struct profdb_graph *graph, uint32_t metric)
{
    for (size_t i = 0; i < routines->sums[metric].count; i++) {
        const struct profdb_callgrind_routine *routine = &routines->all.items[i];
        if (routine->entry != i)
            continue;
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
    const struct profdb_callgrind_routine *all = routines->all.items;
    for (size_t i = 0; i < routines->edges.count; i++) {
        const struct profdb_callgrind_edge *edge = &routines->edges.items[i];
        struct profdb_edge_costs costs = {edge->calls, PROFDB_UNKNOWN, PROFDB_UNKNOWN, edge->cost};
        PROFDB_TRY(profdb_graph_add_to_edge(graph, all[edge->caller].vertex,
                                            all[all[edge->callee].entry].vertex, edge->metric,
                                            &costs));
    }
    return NULL;
}

void profdb_callgrind_routines_cleanup(struct profdb_callgrind_routines *routines)
{
    free(routines->all.items);
    for (size_t metric = 0; metric < PROFDB_MAX_METRICS; metric++) {
        free(routines->sums[metric].items);
        profdb_map_cleanup(&routines->edge_by_ends[metric]);
    }
    free(routines->edges.items);
}
