/* Collects and stores a new run of kind `graph`: a vertex for each function, and an edge for each
 * caller and callee.
 *
 *     PROFDB_TRY(profdb_sink_graph(sink, &graph));
 *     PROFDB_TRY(profdb_graph_vertex(graph, thread, function, 0, &callee));
 *     PROFDB_TRY(profdb_graph_add_to_vertex(graph, callee, metric, &vertex_costs));
 *     PROFDB_TRY(profdb_graph_add_to_edge(graph, caller, callee, metric, &edge_costs));
 *
 * Threads, functions and metrics are the sink's. Costs given twice add up, and none may be
 * negative. Set every figure that the input does not record to PROFDB_UNKNOWN.
 */
#pragma once

#include "base/error.h"
#include "graph/costs.h"

struct profdb_graph;
struct profdb_storing;

profdb_error *profdb_graph_new(struct profdb_graph **graph);
void profdb_graph_free(struct profdb_graph *graph);

/* Finds or adds a vertex. Vertices are numbered from 0, in order of arrival. `context` is 0 unless
 * the input keeps some of a function's calls apart, as Valgrind does with f and f'2. */
profdb_error *profdb_graph_vertex(struct profdb_graph *graph, uint32_t thread, uint32_t function,
                                  uint32_t context, uint32_t *vertex);

profdb_error *profdb_graph_add_to_vertex(struct profdb_graph *graph, uint32_t vertex,
                                         uint32_t metric, const struct profdb_vertex_costs *costs);

/* Both vertices must be of one thread. */
profdb_error *profdb_graph_add_to_edge(struct profdb_graph *graph, uint32_t caller, uint32_t callee,
                                       uint32_t metric, const struct profdb_edge_costs *costs);

/* Writes the vertices, the edges and the flat profiles, and sets the metrics' totals. */
profdb_error *profdb_graph_store(struct profdb_graph *graph, struct profdb_storing *storing);
