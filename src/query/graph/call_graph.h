/* The figures of the `graph` report: those of each label, and of each pair of caller and callee.
 *
 *     PROFDB_AUTO(call_graph) struct profdb_call_graph graph = {0};
 *     PROFDB_TRY(profdb_call_graph_from_stacks(&graph, question));
 *
 * It can be filled from stacks or from a network, so the report has one form for every kind of run.
 * Every total counts recursion once.
 */
#pragma once

#include "query/graph/network_scope.h"

struct profdb_call_graph_entry {
    bool present; /* the label occurs in the scope */
    struct profdb_marked_figures marked;
};

struct profdb_call_graph_edge {
    uint32_t caller, callee; /* labels */
    bool from_outside;       /* the caller is above the scope */
    struct profdb_marked_figures marked;
    int64_t summed; /* the calls' totals, added up even where one is beneath another */
};

struct profdb_call_graph {
    struct profdb_scope scope; /* from stacks, only its question, labels and total are set */
    PROFDB_ARRAY(struct profdb_call_graph_entry) entries; /* by label */
    PROFDB_ARRAY(struct profdb_call_graph_edge) edges;
    struct profdb_map edge_by_labels[2]; /* indexed by `from_outside` */
};

/* Each fills a zeroed call graph, and gives the question's cut its total. */
profdb_error *profdb_call_graph_from_stacks(struct profdb_call_graph *graph,
                                            struct profdb_question *question);
profdb_error *profdb_call_graph_from_network(struct profdb_call_graph *graph,
                                             struct profdb_question *question);
void profdb_call_graph_cleanup(struct profdb_call_graph *graph);

/* Gives the number of an edge, which is added with no figures if it is new. */
profdb_error *profdb_call_graph_edge(struct profdb_call_graph *graph, uint32_t caller,
                                     uint32_t callee, bool from_outside, uint32_t *edge);
