#include "store/run/graph.h"

#include "base/number.h"
#include "graph/infer.h"
#include "graph/totals.h"
#include "sql/graph.h"
#include "store/run/storing.h"

enum {
    VERTEX_COLUMNS = 10,
    EDGE_COLUMNS = 11,
};

struct vertex_key {
    uint32_t thread, function, context;
};

struct vertex {
    uint32_t key; /* the number of its vertex_key in the graph's `keys` */
    struct profdb_vertex_costs costs;
};

struct edge {
    uint32_t caller, callee; /* indexes into the layer's vertices */
    struct profdb_edge_costs costs;
};

/* The vertices and edges of one metric, since a run's files need not all have the same metrics. */
struct layer {
    PROFDB_ARRAY(struct vertex) vertices;
    PROFDB_ARRAY(struct edge) edges;
    struct profdb_map vertex_by_key; /* gives an index into `vertices` */
    struct profdb_map edge_by_keys;  /* gives an index into `edges` for the keys of both ends */
};

struct profdb_graph {
    struct profdb_intern keys;
    struct layer layers[PROFDB_MAX_METRICS];
};

profdb_error *profdb_graph_new(struct profdb_graph **graph)
{
    return PROFDB_NEW(*graph);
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
    return profdb_intern_add(&graph->keys, PROFDB_BYTES(key), vertex);
}

static struct vertex_key key_of(const struct profdb_graph *graph, const struct vertex *vertex)
{
    struct vertex_key key;
    memcpy(&key, profdb_intern_text(&graph->keys, vertex->key).data, sizeof key);
    return key;
}

static profdb_error *add_cost(int64_t *sum, int64_t term)
{
    if (term < 0 && term != PROFDB_UNKNOWN)
        return PROFDB_BAD_INPUT("a cost or a count of calls is negative");
    return profdb_number_add(sum, term);
}

static profdb_error *find_or_add_vertex(struct layer *layer, uint32_t key, uint32_t *index)
{
    struct vertex vertex = {
        key, {PROFDB_UNKNOWN, PROFDB_UNKNOWN, PROFDB_UNKNOWN, PROFDB_UNKNOWN, false, false}};
    return PROFDB_FIND_OR_PUSH(&layer->vertex_by_key, key, &layer->vertices, index, vertex);
}

profdb_error *profdb_graph_add_to_vertex(struct profdb_graph *graph, uint32_t vertex,
                                         uint32_t metric, const struct profdb_vertex_costs *costs)
{
    struct layer *layer = &graph->layers[metric];
    uint32_t index;
    PROFDB_TRY(find_or_add_vertex(layer, vertex, &index));
    struct profdb_vertex_costs *sums = &layer->vertices.items[index].costs;
    sums->root |= costs->root;
    sums->flat |= costs->flat;
    PROFDB_TRY(add_cost(&sums->calls, costs->calls));
    PROFDB_TRY(add_cost(&sums->outermost, costs->outermost));
    PROFDB_TRY(add_cost(&sums->self, costs->self));
    return add_cost(&sums->total, costs->total);
}

profdb_error *profdb_graph_add_to_edge(struct profdb_graph *graph, uint32_t caller, uint32_t callee,
                                       uint32_t metric, const struct profdb_edge_costs *costs)
{
    struct layer *layer = &graph->layers[metric];
    uint32_t index;
    PROFDB_TRY(profdb_map_number(&layer->edge_by_keys, profdb_map_pair(caller, callee), &index));
    if (index == layer->edges.count) {
        struct edge edge = {
            .costs = {PROFDB_UNKNOWN, PROFDB_UNKNOWN, PROFDB_UNKNOWN, PROFDB_UNKNOWN}};
        PROFDB_TRY(find_or_add_vertex(layer, caller, &edge.caller));
        PROFDB_TRY(find_or_add_vertex(layer, callee, &edge.callee));
        PROFDB_TRY(PROFDB_PUSH(&layer->edges, edge));
    }
    struct profdb_edge_costs *sums = &layer->edges.items[index].costs;
    PROFDB_TRY(add_cost(&sums->calls, costs->calls));
    PROFDB_TRY(add_cost(&sums->self, costs->self));
    PROFDB_TRY(add_cost(&sums->total, costs->total));
    return add_cost(&sums->summed, costs->summed);
}

/* The columns of a row of table `vertex` or `edge`, which start with those of the table's key. */
struct row {
    int64_t columns[EDGE_COLUMNS];
};

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    for (size_t i = 2; i < EDGE_COLUMNS; i++) /* all the rows have the same run and metric */
        if (a->columns[i] != b->columns[i])
            return PROFDB_ORDER(a->columns[i], b->columns[i]);
    return 0;
}

/* SQLite inserts rows faster in the order of their keys. */
static profdb_error *insert_sorted(struct profdb_storing *storing, const char *sql,
                                   struct row *rows, size_t count, size_t columns)
{
    PROFDB_AUTO(bulk) struct profdb_bulk bulk = {.db = storing->db, .sql = sql};
    qsort(rows, count, sizeof *rows, compare_rows);
    for (size_t i = 0; i < count; i++) {
        PROFDB_TRY(profdb_task_poll(storing->task));
        PROFDB_TRY(profdb_bulk_add_integers(&bulk, rows[i].columns, columns));
    }
    return profdb_bulk_flush(&bulk);
}

static profdb_error *store_vertices(const struct profdb_graph *graph, uint32_t metric,
                                    struct profdb_storing *storing)
{
    const struct layer *layer = &graph->layers[metric];
    PROFDB_AUTO(memory) struct row *rows = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(rows, layer->vertices.count));
    for (size_t i = 0; i < layer->vertices.count; i++) {
        struct vertex_key key = key_of(graph, &layer->vertices.items[i]);
        struct profdb_vertex_costs costs = layer->vertices.items[i].costs;
        int64_t thread = profdb_storing_thread(storing, key.thread), function;
        PROFDB_TRY(profdb_storing_function(storing, key.function, &function));
        rows[i] = (struct row){{storing->run, profdb_storing_metric(storing, metric), thread,
                                function, key.context, costs.flat ? PROFDB_UNKNOWN : costs.root,
                                costs.calls, costs.outermost, costs.self, costs.total}};
    }
    return insert_sorted(storing, profdb_sql_graph_insert_vertex, rows, layer->vertices.count,
                         VERTEX_COLUMNS);
}

/* The vertices were stored first, so all their functions have rows. */
static profdb_error *store_edges(const struct profdb_graph *graph, uint32_t metric,
                                 struct profdb_storing *storing)
{
    const struct layer *layer = &graph->layers[metric];
    PROFDB_AUTO(memory) struct row *rows = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(rows, layer->edges.count));
    for (size_t i = 0; i < layer->edges.count; i++) {
        struct edge edge = layer->edges.items[i];
        struct vertex_key caller = key_of(graph, &layer->vertices.items[edge.caller]);
        struct vertex_key callee = key_of(graph, &layer->vertices.items[edge.callee]);
        rows[i] = (struct row){
            {storing->run, profdb_storing_metric(storing, metric),
             profdb_storing_thread(storing, caller.thread), storing->function_rows[caller.function],
             caller.context, storing->function_rows[callee.function], callee.context,
             edge.costs.calls, edge.costs.self, edge.costs.total, edge.costs.summed}};
    }
    return insert_sorted(storing, profdb_sql_graph_insert_edge, rows, layer->edges.count,
                         EDGE_COLUMNS);
}

static profdb_error *build_network(const struct profdb_graph *graph, const struct layer *layer,
                                   struct profdb_network *network)
{
    for (size_t i = 0; i < layer->vertices.count; i++) {
        const struct vertex *vertex = &layer->vertices.items[i];
        struct vertex_key key = key_of(graph, vertex);
        PROFDB_TRY(profdb_network_record_vertex(network, key.thread, key.function, &vertex->costs));
    }
    for (size_t i = 0; i < layer->edges.count; i++) {
        const struct edge *edge = &layer->edges.items[i];
        PROFDB_TRY(
            profdb_network_record_edge(network, edge->caller + 1, edge->callee + 1, &edge->costs));
    }
    return profdb_network_infer(network);
}

/* Stores the totals by function, file or library, so that a plain `top` need not build a
 * network. */
static profdb_error *store_flat_profile(const struct profdb_network *network, uint32_t metric,
                                        enum profdb_level level, struct profdb_storing *storing)
{
    const struct profdb_catalog *catalog = storing->catalog;
    PROFDB_AUTO(totals)
    struct profdb_totals totals = {.count = profdb_catalog_group_count(catalog, level)};
    PROFDB_TRY(PROFDB_ALLOCATE(totals.group_of, network->vertices.count));
    for (size_t v = 1; v < network->vertices.count; v++)
        totals.group_of[v] =
            profdb_catalog_group(catalog, level, network->vertices.items[v].function);
    PROFDB_TRY(profdb_totals_compute(&totals, network));
    for (uint32_t group = 0; group < totals.count; group++) {
        const struct profdb_group_total *row = &totals.rows[group];
        struct profdb_rollup rollup = {level == PROFDB_BY_FUNCTION ? row->calls : row->entries,
                                       row->outermost, row->self, row->total, !row->total_exact};
        if (row->present)
            PROFDB_TRY(profdb_storing_rollup(storing, metric, level, group, &rollup));
    }
    return NULL;
}

/* Counts the recorded totals that exceed the run's, which reports will cut to it. A difference
 * within a thousandth is only rounding. */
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
    PROFDB_TRY(store_vertices(graph, metric, storing));
    PROFDB_TRY(store_edges(graph, metric, storing));
    PROFDB_AUTO(network) struct profdb_network network = {.task = storing->task};
    PROFDB_TRY(build_network(graph, &graph->layers[metric], &network));
    storing->totals[metric] = network.total;
    PROFDB_TRY(profdb_repairs_add(&storing->catalog->repairs,
                                  "total above the whole run's: cut to that",
                                  count_excessive_totals(&network)));
    for (enum profdb_level level = PROFDB_BY_FUNCTION; level <= PROFDB_BY_LIBRARY; level++)
        PROFDB_TRY(store_flat_profile(&network, metric, level, storing));
    return NULL;
}

profdb_error *profdb_graph_store(struct profdb_graph *graph, struct profdb_storing *storing)
{
    storing->task->progress.total = (int64_t)storing->catalog->metrics.count;
    for (uint32_t metric = 0; metric < storing->catalog->metrics.count; metric++) {
        storing->task->progress.done = metric;
        PROFDB_TRY(profdb_task_report(storing->task));
        PROFDB_TRY(store_layer(graph, metric, storing));
    }
    return NULL;
}
