#include "query/graph/load_network.h"

#include "graph/infer.h"
#include "sql/graph.h"

struct loader {
    const struct profdb_question *question;
    struct profdb_recorded_graph *graph;
    struct profdb_intern keys; /* numbered as the vertices were read */
    uint32_t *vertex_of;       /* for each key, once the vertices are sorted */
};

static void profdb_loader_cleanup(struct loader *loader)
{
    profdb_intern_cleanup(&loader->keys);
    free(loader->vertex_of);
}

struct key {
    int64_t lane, function, context;
};

static struct key key_at(sqlite3_stmt *row, const struct profdb_lane *lane, int column)
{
    return (struct key){lane->id, sqlite3_column_int64(row, column),
                        sqlite3_column_int64(row, column + 1)};
}

static profdb_error *read_figures(const struct loader *loader, sqlite3_stmt *row, int first,
                                  int64_t figures[4])
{
    for (int i = 0; i < 4; i++) {
        figures[i] = profdb_sql_column_integer(row, first + i);
        if (figures[i] < 0 && figures[i] != PROFDB_UNKNOWN)
            return profdb_database_damaged(loader->question->db,
                                           "a call graph has a negative figure");
    }
    return NULL;
}

static profdb_error *load_vertex(struct loader *loader, const struct profdb_lane *lane,
                                 sqlite3_stmt *row)
{
    struct key key = key_at(row, lane, 0);
    int64_t root = profdb_sql_column_integer(row, 2), figures[4] = {0};
    uint32_t function, number;
    PROFDB_TRY(read_figures(loader, row, 3, figures));
    PROFDB_TRY(profdb_snapshot_function(loader->question->snapshot, key.function, &function));
    PROFDB_TRY(profdb_intern_add(&loader->keys, PROFDB_BYTES(key), &number));
    struct profdb_vertex_costs costs = {figures[0],       figures[1],
                                        figures[2],       figures[3],
                                        .root = root > 0, .flat = root == PROFDB_UNKNOWN};
    uint32_t thread = (uint32_t)(lane - loader->question->dataset.lanes.items);
    return PROFDB_PUSH(&loader->graph->vertices,
                       (struct profdb_recorded_vertex){thread, function, number, costs});
}

static profdb_error *load_edge(struct loader *loader, const struct profdb_lane *lane,
                               sqlite3_stmt *row)
{
    struct key from = key_at(row, lane, 0), to = key_at(row, lane, 2);
    uint32_t caller = profdb_intern_find(&loader->keys, PROFDB_BYTES(from));
    uint32_t callee = profdb_intern_find(&loader->keys, PROFDB_BYTES(to));
    if (caller == PROFDB_NONE || callee == PROFDB_NONE)
        return profdb_database_damaged(loader->question->db, "an edge has no vertex");
    int64_t figures[4] = {0};
    PROFDB_TRY(read_figures(loader, row, 4, figures));
    struct profdb_edge_costs costs = {figures[0], figures[1], figures[2], figures[3]};
    return PROFDB_PUSH(
        &loader->graph->edges,
        (struct profdb_recorded_edge){loader->vertex_of[caller], loader->vertex_of[callee], costs});
}

static profdb_error *
load_rows(struct loader *loader, const char *sql,
          profdb_error *(*load_row)(struct loader *, const struct profdb_lane *, sqlite3_stmt *))
{
    profdb *db = loader->question->db;
    PROFDB_AUTO(stmt) sqlite3_stmt *rows = NULL;
    PROFDB_TRY(profdb_sql_prepare(db, sql, &rows));
    for (size_t i = 0; i < loader->question->dataset.lanes.count; i++) {
        const struct profdb_lane *lane = &loader->question->dataset.lanes.items[i];
        PROFDB_TRY(profdb_lane_bind(db, rows, lane));
        while (PROFDB_TRY_ROW(db, rows)) {
            PROFDB_TRY(profdb_task_poll(&db->task));
            PROFDB_TRY(load_row(loader, lane, rows));
        }
    }
    return NULL;
}

static int compare_vertices(const void *left, const void *right, void *functions)
{
    const struct profdb_recorded_vertex *a = left, *b = right;
    return PROFDB_ORDER(a->thread, b->thread)
               ?: profdb_function_table_compare(functions, a->function, b->function)
                      ?: PROFDB_ORDER(a->number, b->number);
}

static int compare_edges(const void *left, const void *right)
{
    const struct profdb_recorded_edge *a = left, *b = right;
    return PROFDB_ORDER(a->caller, b->caller) ?: PROFDB_ORDER(a->callee, b->callee);
}

/* Rows are stored by the ids of their functions, which depend on what else the file holds. The
 * rounding of estimates follows the order, so the rows are put in one that does not. */
profdb_error *profdb_recorded_graph_load(const struct profdb_question *question,
                                         struct profdb_recorded_graph *graph)
{
    PROFDB_AUTO(loader) struct loader loader = {question, .graph = graph};
    PROFDB_TRY(load_rows(&loader, profdb_sql_graph_vertices, load_vertex));
    PROFDB_SORT_WITH(&graph->vertices, compare_vertices, (void *)question->functions);
    PROFDB_TRY(PROFDB_ALLOCATE(loader.vertex_of, graph->vertices.count));
    for (uint32_t i = 0; i < graph->vertices.count; i++)
        loader.vertex_of[graph->vertices.items[i].number] = i;
    PROFDB_TRY(load_rows(&loader, profdb_sql_graph_edges, load_edge));
    PROFDB_SORT(&graph->edges, compare_edges);
    return NULL;
}

void profdb_recorded_graph_cleanup(struct profdb_recorded_graph *graph)
{
    free(graph->vertices.items);
    free(graph->edges.items);
}

static profdb_error *record(const struct profdb_question *question, struct profdb_network *network)
{
    PROFDB_AUTO(recorded_graph) struct profdb_recorded_graph loaded = {0};
    const struct profdb_recorded_graph *graph = question->summed_graph ?: &loaded;
    if (!question->summed_graph)
        PROFDB_TRY(profdb_recorded_graph_load(question, &loaded));
    for (size_t i = 0; i < graph->vertices.count; i++) {
        const struct profdb_recorded_vertex *vertex = &graph->vertices.items[i];
        PROFDB_TRY(profdb_network_record_vertex(network, vertex->thread, vertex->function,
                                                &vertex->costs));
    }
    for (size_t i = 0; i < graph->edges.count; i++) {
        const struct profdb_recorded_edge *edge = &graph->edges.items[i];
        PROFDB_TRY(
            profdb_network_record_edge(network, edge->caller + 1, edge->callee + 1, &edge->costs));
    }
    return NULL;
}

profdb_error *profdb_load_network(const struct profdb_question *question,
                                  struct profdb_network *network)
{
    network->task = &question->db->task;
    PROFDB_TRY(record(question, network));
    return profdb_network_infer(network);
}
