/* Reads tables `vertex` and `edge` into a network, for a question's runs, threads and metric.
 *
 * Each thread of each run keeps vertices of its own, because merging them would turn exact figures
 * into estimates.
 */
#pragma once

#include "graph/costs.h"
#include "graph/network.h"
#include "query/question/question.h"

struct profdb_recorded_vertex {
    uint32_t thread, function;
    uint32_t number; /* of its row, which orders the contexts of one function */
    struct profdb_vertex_costs costs;
};

struct profdb_recorded_edge {
    uint32_t caller, callee; /* indexes of vertices */
    struct profdb_edge_costs costs;
};

/* The rows of the two tables, before anything is inferred from them. */
struct profdb_recorded_graph {
    PROFDB_ARRAY(struct profdb_recorded_vertex) vertices;
    PROFDB_ARRAY(struct profdb_recorded_edge) edges;
};

/* Fills a zeroed graph. Its threads are numbered from 0. */
profdb_error *profdb_recorded_graph_load(const struct profdb_question *question,
                                         struct profdb_recorded_graph *graph);
void profdb_recorded_graph_cleanup(struct profdb_recorded_graph *graph);

/* Fills a zeroed network, and leaves it indexed. It polls the question's task from then on. */
profdb_error *profdb_load_network(const struct profdb_question *question,
                                  struct profdb_network *network);
