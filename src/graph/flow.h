/* Follows part of a network's cost through a region of it, toward callees or toward callers. This
 * finds where the cost of one edge into a library leaves the library:
 *
 *     profdb_flow_send(&flow, edge, profdb_whole_portion(edge));
 *     PROFDB_TRY(profdb_flow_run(&flow, is_in_library, &library));
 *     struct profdb_portion leaving = profdb_flow_portion(&flow, another_edge);
 *     profdb_flow_clear(&flow);
 *
 * A vertex that receives a third of its cost passes on a third of each of its edges. That assumes
 * that all its calls are alike, so it is an estimate. It is exact only if the vertex is "whole": it
 * received all of every edge that leads to it.
 *
 * The time that a run takes depends on the vertices that it reaches, not on the network's size.
 */
#pragma once

#include "graph/network.h"

/* The part of an edge's cost and calls that a flow carries. */
struct profdb_portion {
    double cost, calls;
    bool whole; /* it is certainly the entire edge */
};

/* What a flow has brought to one vertex. */
struct profdb_flow_vertex {
    struct profdb_portion received; /* and passed on; of a whole vertex, only `whole` is set */
    struct profdb_portion pending;  /* not yet passed on */
    uint32_t whole_edges;           /* how many edges have brought it a whole portion */
    bool reached;
};

/* Whether a flow goes on into a vertex. It is never asked about the outside. */
typedef bool profdb_region(const void *context, uint32_t vertex);

struct profdb_flow {
    const struct profdb_network *network;
    bool upward;                           /* it runs toward callers */
    const struct profdb_adjacency *onward; /* the edges by which the flow leaves a vertex */
    struct profdb_flow_vertex *vertices;   /* one for each vertex of the network */
    uint32_t *reached; /* the vertices that it reached, in the flow's order after a run */
    size_t reached_count;
    uint32_t *stack;
    profdb_region *contains; /* the region of the current run */
    const void *context;
    int64_t steps; /* edges followed so far, for callers that keep a budget */
};

/* The head of a loop over the edges by which a flow leaves a vertex. */
#define PROFDB_ONWARD_EDGES(edge, flow, vertex) \
    PROFDB_EDGES_ON(edge, (flow)->network, (flow)->onward, vertex)

static inline struct profdb_portion profdb_whole_portion(const struct profdb_edge *edge)
{
    return (struct profdb_portion){(double)edge->cost, (double)profdb_edge_call_weight(edge), true};
}

/* The end of an edge at which the flow arrives. The source is the other end. */
static inline uint32_t profdb_flow_target(const struct profdb_flow *flow,
                                          const struct profdb_edge *edge)
{
    return flow->upward ? edge->from : edge->to;
}

static inline uint32_t profdb_flow_source(const struct profdb_flow *flow,
                                          const struct profdb_edge *edge)
{
    return flow->upward ? edge->to : edge->from;
}

/* The network must stay as it is while the flow is in use. */
profdb_error *profdb_flow_init(struct profdb_flow *flow, const struct profdb_network *network,
                               bool upward);
void profdb_flow_cleanup(struct profdb_flow *flow);

/* Sends a portion to the edge's target, whether that is in the region or not. Send on an edge only
 * once, and on none that the run will follow. */
void profdb_flow_send(struct profdb_flow *flow, const struct profdb_edge *edge,
                      struct profdb_portion portion);

/* Starts the flow with all the cost of a vertex, which must be outside the region. */
void profdb_flow_start_at(struct profdb_flow *flow, uint32_t vertex);

/* Passes on what was sent, as far as the region goes. A NULL region is the entire network. */
profdb_error *profdb_flow_run(struct profdb_flow *flow, profdb_region *contains,
                              const void *context);

/* After a run: what the edge's source passes along it. That is nothing if the source was not
 * reached. */
struct profdb_portion profdb_flow_portion(const struct profdb_flow *flow,
                                          const struct profdb_edge *edge);

/* Forgets everything but `steps`, ready for another run. */
void profdb_flow_clear(struct profdb_flow *flow);
