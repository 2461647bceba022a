#include "query/graph/call_graph.h"

void profdb_call_graph_cleanup(struct profdb_call_graph *graph)
{
    profdb_scope_cleanup(&graph->scope);
    free(graph->entries.items);
    free(graph->edges.items);
    profdb_map_cleanup(&graph->edge_by_labels[0]);
    profdb_map_cleanup(&graph->edge_by_labels[1]);
}

profdb_error *profdb_call_graph_edge(struct profdb_call_graph *graph, uint32_t caller,
                                     uint32_t callee, bool from_outside, uint32_t *edge)
{
    struct profdb_call_graph_edge added = {
        caller, callee, from_outside, {.figures = PROFDB_NO_FIGURES}, PROFDB_UNKNOWN};
    return PROFDB_FIND_OR_PUSH(&graph->edge_by_labels[from_outside],
                               profdb_map_pair(caller, callee), &graph->edges, edge, added);
}
