#include "store/run/graph.h"

#include "base/number.h"
#include "graph/totals.h"
#include "sql/graph.h"
#include "store/bulk.h"
#include "store/run/storing.h"

struct vertex_key {
    uint32_t thread, function, context;
};

struct vertex {
    uint32_t key;
    struct profdb_vertex_costs costs;
};

struct edge {
    uint32_t caller, callee; /* places in the layer's vertices */
    struct profdb_edge_costs costs;
};

/* One metric's graph. A run's files need not all have the same metrics. */
struct layer {
    PROFDB_ARRAY(struct vertex) vertices;
    PROFDB_ARRAY(struct edge) edges;
    struct profdb_map vertex_by_key;
    struct profdb_map edge_by_keys;
};

struct profdb_graph {
    struct profdb_intern keys;
    struct layer layers[PROFDB_MAX_METRICS];
};

profdb_error *profdb_graph_new(struct profdb_graph **graph)
{
    struct profdb_graph *made = calloc(1, sizeof *made);
    if (!made)
        return profdb_error_no_memory();
    *graph = made;
    return NULL;
}

void profdb_graph_free(struct profdb_graph *graph)
{
    if (!graph)
        return;
    for (struct layer *layer = graph->layers; layer < graph->layers + PROFDB_MAX_METRICS; layer++) {
        free(layer->vertices.items);
        free(layer->edges.items);
        profdb_map_cleanup(&layer->vertex_by_key);
        profdb_map_cleanup(&layer->edge_by_keys);
    }
    profdb_intern_cleanup(&graph->keys);
    free(graph);
}

profdb_error *profdb_graph_vertex(struct profdb_graph *graph, uint32_t thread, uint32_t function,
                                  uint32_t context, uint32_t *vertex)
{
    struct vertex_key key = {thread, function, context};
    return profdb_intern_add(&graph->keys, (struct profdb_text){(const char *)&key, sizeof key},
                             vertex);
}

static struct vertex_key key_of(const struct profdb_graph *graph, const struct vertex *vertex)
{
    struct vertex_key key;
    memcpy(&key, profdb_intern_text(&graph->keys, vertex->key).data, sizeof key);
    return key;
}

static profdb_error *add_figure(int64_t *sum, int64_t term)
{
    if (term < 0 && term != PROFDB_UNKNOWN)
        return profdb_error_new(PROFDB_ERROR_INPUT, "a cost or a count of calls is negative");
    return profdb_number_add(sum, term);
}

static profdb_error *place_vertex(struct layer *layer, uint32_t key, uint32_t *place)
{
    *place = profdb_map_get(&layer->vertex_by_key, key);
    if (*place != PROFDB_NONE)
        return NULL;
    *place = (uint32_t)layer->vertices.count;
    struct vertex vertex = {
        key, {PROFDB_UNKNOWN, PROFDB_UNKNOWN, PROFDB_UNKNOWN, PROFDB_UNKNOWN, false, false}};
    PROFDB_TRY(PROFDB_PUSH(&layer->vertices, vertex));
    return profdb_map_put(&layer->vertex_by_key, key, *place);
}

profdb_error *profdb_graph_add_to_vertex(struct profdb_graph *graph, uint32_t vertex,
                                         uint32_t metric, const struct profdb_vertex_costs *costs)
{
    struct layer *layer = &graph->layers[metric];
    uint32_t place;
    PROFDB_TRY(place_vertex(layer, vertex, &place));
    struct profdb_vertex_costs *sums = &layer->vertices.items[place].costs;
    sums->root |= costs->root;
    sums->flat |= costs->flat;
    PROFDB_TRY(add_figure(&sums->calls, costs->calls));
    PROFDB_TRY(add_figure(&sums->outermost, costs->outermost));
    PROFDB_TRY(add_figure(&sums->self, costs->self));
    return add_figure(&sums->total, costs->total);
}

profdb_error *profdb_graph_add_to_edge(struct profdb_graph *graph, uint32_t caller, uint32_t callee,
                                       uint32_t metric, const struct profdb_edge_costs *costs)
{
    struct layer *layer = &graph->layers[metric];
    uint32_t place = profdb_map_get(&layer->edge_by_keys, profdb_map_pair(caller, callee));
    if (place == PROFDB_NONE) {
        struct edge edge = {
            .costs = {PROFDB_UNKNOWN, PROFDB_UNKNOWN, PROFDB_UNKNOWN, PROFDB_UNKNOWN}};
        place = (uint32_t)layer->edges.count;
        PROFDB_TRY(place_vertex(layer, caller, &edge.caller));
        PROFDB_TRY(place_vertex(layer, callee, &edge.callee));
        PROFDB_TRY(PROFDB_PUSH(&layer->edges, edge));
        PROFDB_TRY(profdb_map_put(&layer->edge_by_keys, profdb_map_pair(caller, callee), place));
    }
    struct profdb_edge_costs *sums = &layer->edges.items[place].costs;
    PROFDB_TRY(add_figure(&sums->calls, costs->calls));
    PROFDB_TRY(add_figure(&sums->self, costs->self));
    PROFDB_TRY(add_figure(&sums->total, costs->total));
    return add_figure(&sums->summed, costs->summed);
}

/* A vertex's key as the file numbers it. Rows go in in the order of their keys, which is faster. */
struct stored_key {
    int64_t thread, function, context;
    uint32_t place; /* in the layer's vertices */
};

static int compare_keys(const void *left, const void *right)
{
    const struct stored_key *a = left, *b = right;
    if (a->thread != b->thread)
        return a->thread < b->thread ? -1 : 1;
    if (a->function != b->function)
        return a->function < b->function ? -1 : 1;
    return (a->context > b->context) - (a->context < b->context);
}

static profdb_error *sort_keys(const struct profdb_graph *graph, const struct layer *layer,
                               struct profdb_storing *storing, struct stored_key *keys)
{
    for (uint32_t i = 0; i < layer->vertices.count; i++) {
        struct vertex_key key = key_of(graph, &layer->vertices.items[i]);
        keys[i] = (struct stored_key){.context = key.context, .place = i};
        PROFDB_TRY(profdb_storing_thread(storing, key.thread, &keys[i].thread));
        PROFDB_TRY(profdb_storing_function(storing, key.function, &keys[i].function));
    }
    qsort(keys, layer->vertices.count, sizeof *keys, compare_keys);
    return NULL;
}

static profdb_error *store_vertices(const struct layer *layer, uint32_t metric,
                                    struct profdb_storing *storing, const struct stored_key *keys)
{
    PROFDB_AUTO(bulk)
    struct profdb_bulk bulk = {.db = storing->db, .sql = profdb_sql_graph_insert_vertex};
    for (const struct stored_key *key = keys; key < keys + layer->vertices.count; key++) {
        const struct profdb_vertex_costs *costs = &layer->vertices.items[key->place].costs;
        PROFDB_TRY(PROFDB_BULK_ADD(
            &bulk, profdb_sql_integer(storing->run),
            profdb_sql_integer(storing->first_metric + metric), profdb_sql_integer(key->thread),
            profdb_sql_integer(key->function), profdb_sql_integer(key->context),
            profdb_sql_integer(costs->flat ? PROFDB_UNKNOWN : costs->root),
            profdb_sql_integer(costs->calls), profdb_sql_integer(costs->outermost),
            profdb_sql_integer(costs->self), profdb_sql_integer(costs->total)));
    }
    return profdb_bulk_flush(&bulk);
}

struct stored_edge {
    uint32_t caller, callee; /* among the sorted keys */
    uint32_t place;
};

static int compare_edges(const void *left, const void *right)
{
    const struct stored_edge *a = left, *b = right;
    return profdb_map_pair(a->caller, a->callee) < profdb_map_pair(b->caller, b->callee) ? -1 : 1;
}

static profdb_error *sort_edges(const struct layer *layer, const struct stored_key *keys,
                                struct stored_edge *edges)
{
    PROFDB_AUTO(heap) uint32_t *ranks = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(ranks, layer->vertices.count));
    for (uint32_t i = 0; i < layer->vertices.count; i++)
        ranks[keys[i].place] = i;
    for (uint32_t i = 0; i < layer->edges.count; i++)
        edges[i] = (struct stored_edge){ranks[layer->edges.items[i].caller],
                                        ranks[layer->edges.items[i].callee], i};
    qsort(edges, layer->edges.count, sizeof *edges, compare_edges);
    return NULL;
}

static profdb_error *store_edges(const struct layer *layer, uint32_t metric,
                                 struct profdb_storing *storing, const struct stored_key *keys)
{
    PROFDB_AUTO(heap) struct stored_edge *edges = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(edges, layer->edges.count));
    PROFDB_TRY(sort_edges(layer, keys, edges));
    PROFDB_AUTO(bulk)
    struct profdb_bulk bulk = {.db = storing->db, .sql = profdb_sql_graph_insert_edge};
    for (const struct stored_edge *edge = edges; edge < edges + layer->edges.count; edge++) {
        const struct profdb_edge_costs *costs = &layer->edges.items[edge->place].costs;
        const struct stored_key *caller = &keys[edge->caller], *callee = &keys[edge->callee];
        PROFDB_TRY(PROFDB_BULK_ADD(
            &bulk, profdb_sql_integer(storing->run),
            profdb_sql_integer(storing->first_metric + metric), profdb_sql_integer(caller->thread),
            profdb_sql_integer(caller->function), profdb_sql_integer(caller->context),
            profdb_sql_integer(callee->function), profdb_sql_integer(callee->context),
            profdb_sql_integer(costs->calls), profdb_sql_integer(costs->self),
            profdb_sql_integer(costs->total), profdb_sql_integer(costs->summed)));
    }
    return profdb_bulk_flush(&bulk);
}

static profdb_error *build_network(const struct profdb_graph *graph, const struct layer *layer,
                                   struct profdb_network *network)
{
    for (size_t i = 0; i < layer->vertices.count; i++) {
        const struct vertex *vertex = &layer->vertices.items[i];
        struct vertex_key key = key_of(graph, vertex);
        uint32_t number;
        PROFDB_TRY(profdb_network_record_vertex(network, key.thread, key.function, &vertex->costs,
                                                &number));
    }
    for (size_t i = 0; i < layer->edges.count; i++) {
        const struct edge *edge = &layer->edges.items[i];
        PROFDB_TRY(
            profdb_network_record_edge(network, edge->caller + 1, edge->callee + 1, &edge->costs));
    }
    return profdb_network_infer(network);
}

static profdb_error *store_function_totals(const struct profdb_network *network, uint32_t metric,
                                           struct profdb_storing *storing)
{
    PROFDB_AUTO(totals) struct profdb_totals totals = {.count = network->function_count};
    PROFDB_TRY(PROFDB_ALLOCATE(totals.group_of, network->vertices.count));
    for (size_t v = 1; v < network->vertices.count; v++)
        totals.group_of[v] = network->vertices.items[v].function;
    PROFDB_TRY(profdb_totals_compute(&totals, network));
    for (uint32_t function = 0; function < totals.count; function++) {
        const struct profdb_group_total *row = &totals.rows[function];
        struct profdb_rollup rollup = {row->calls, row->outermost, row->self, row->total,
                                       !row->total_exact};
        if (row->present)
            PROFDB_TRY(profdb_storing_function_total(storing, metric, function, &rollup));
    }
    return NULL;
}

static profdb_error *store_group_totals(const struct profdb_network *network, uint32_t metric,
                                        struct profdb_storing *storing, bool by_file)
{
    PROFDB_AUTO(intern) struct profdb_intern names = {0};
    PROFDB_AUTO(totals) struct profdb_totals totals = {0};
    PROFDB_TRY(PROFDB_ALLOCATE(totals.group_of, network->vertices.count));
    for (size_t v = 1; v < network->vertices.count; v++) {
        struct profdb_identity frame =
            profdb_catalog_frame(storing->catalog, network->vertices.items[v].function);
        PROFDB_TRY(
            profdb_intern_add(&names, by_file ? frame.file : frame.library, &totals.group_of[v]));
    }
    totals.count = profdb_intern_count(&names);
    PROFDB_TRY(profdb_totals_compute(&totals, network));
    for (uint32_t group = 0; group < profdb_intern_count(&names); group++) {
        const struct profdb_group_total *row = &totals.rows[group];
        struct profdb_rollup rollup = {row->entries, PROFDB_UNKNOWN, row->self, row->total,
                                       !row->total_exact};
        PROFDB_TRY(profdb_storing_group_total(storing, metric, by_file ? "file" : "library",
                                              profdb_intern_text(&names, group), &rollup));
    }
    return NULL;
}

/* Reports cut every total to the run's. A difference within a thousandth is only rounding. */
static int64_t count_excessive_totals(const struct profdb_network *network)
{
    int64_t count = 0;
    for (size_t v = 1; network->total != PROFDB_UNKNOWN && v < network->vertices.count; v++)
        count += network->vertices.items[v].total > network->total + network->total / 1000 + 1;
    return count;
}

static profdb_error *store_layer(const struct profdb_graph *graph, uint32_t metric,
                                 struct profdb_storing *storing)
{
    const struct layer *layer = &graph->layers[metric];
    PROFDB_AUTO(heap) struct stored_key *stored = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(stored, layer->vertices.count));
    PROFDB_TRY(sort_keys(graph, layer, storing, stored));
    PROFDB_TRY(store_vertices(layer, metric, storing, stored));
    PROFDB_TRY(store_edges(layer, metric, storing, stored));

    PROFDB_AUTO(network) struct profdb_network network = {0};
    PROFDB_TRY(build_network(graph, layer, &network));
    storing->totals[metric] = network.total;
    PROFDB_TRY(profdb_sink_repair(storing->sink, "total above the whole run's: cut to that",
                                  count_excessive_totals(&network)));
    PROFDB_TRY(store_function_totals(&network, metric, storing));
    PROFDB_TRY(store_group_totals(&network, metric, storing, true));
    return store_group_totals(&network, metric, storing, false);
}

profdb_error *profdb_graph_store(struct profdb_graph *graph, struct profdb_storing *storing)
{
    for (uint32_t metric = 0; metric < storing->metric_count; metric++) {
        struct profdb_progress progress = {PROFDB_STAGE_STORING, .done = metric,
                                           .total = (int64_t)storing->metric_count};
        PROFDB_TRY(profdb_sink_progress(storing->sink, &progress));
        PROFDB_TRY(store_layer(graph, metric, storing));
    }
    return NULL;
}
