/* A new run of kind `graph`: costs for each function, and for each caller and callee. */
#ifndef PROFDB_STORE_GRAPH_H
#define PROFDB_STORE_GRAPH_H

#include "base/error.h"

struct profdb_graph;
struct profdb_storing;

PROFDB_MUST_CHECK profdb_error *profdb_graph_new(struct profdb_graph **graph);
void profdb_graph_free(struct profdb_graph *graph);

/* Writes the vertices, the edges and the flat profiles, and sets the metrics' totals. */
PROFDB_MUST_CHECK profdb_error *profdb_graph_store(struct profdb_graph *graph,
                                                   struct profdb_storing *storing);

#endif
