/* Follows some of a network's cost through a region of it, toward callees or toward callers.
 *
 *     profdb_flow_feed(&flow, arc, profdb_load_of(arc));
 *     profdb_flow_run(&flow, is_in_library, &library);
 *     struct profdb_load leaving = profdb_flow_load(&flow, another_arc);
 *     profdb_flow_clear(&flow);
 *
 * A vertex that receives a share of its cost passes on that share of each arc. That is an estimate
 * unless the vertex is whole: it received all of every arc into it. Work follows the arcs of the
 * vertices reached, not the size of the network.
 */
#pragma once

#include "graph/network.h"

/* The part of an arc that a flow holds. */
struct profdb_load {
    double cost, calls;
    bool whole; /* certainly all of it */
};

struct profdb_share {
    struct profdb_load received, pending;
    uint32_t whole_arcs;
    bool reached;
};

struct profdb_flow {
    const struct profdb_network *network;
    bool upward;                           /* toward callers */
    const struct profdb_adjacency *onward; /* the arcs by which the flow leaves a vertex */
    struct profdb_share *shares;           /* of each vertex */
    uint32_t *reached;                     /* those vertices, in the flow's order after a run */
    size_t reached_count;
    uint32_t *stack;
    int64_t work; /* arcs followed so far, for callers that keep a budget */
};

/* Whether a flow goes on into a vertex. Never asked about the outside. */
typedef bool profdb_region(const void *context, uint32_t vertex);

static inline struct profdb_load profdb_load_of(const struct profdb_arc *arc)
{
    return (struct profdb_load){(double)arc->cost, (double)profdb_arc_weight(arc), true};
}

static inline uint32_t profdb_flow_target(const struct profdb_flow *flow,
                                          const struct profdb_arc *arc)
{
    return flow->upward ? arc->from : arc->to;
}

static inline uint32_t profdb_flow_source(const struct profdb_flow *flow,
                                          const struct profdb_arc *arc)
{
    return flow->upward ? arc->to : arc->from;
}

/* The network must stay as it is while the flow is in use. */
PROFDB_MUST_CHECK profdb_error *profdb_flow_init(struct profdb_flow *flow,
                                                 const struct profdb_network *network, bool upward);
void profdb_flow_cleanup(struct profdb_flow *flow);

/* Hands a load to the arc's target, in the region or not. Feed an arc once, and none that the run
 * will follow. */
void profdb_flow_feed(struct profdb_flow *flow, const struct profdb_arc *arc,
                      struct profdb_load load);

/* Feeds all of every arc into a vertex, which must be outside the region. */
void profdb_flow_fill(struct profdb_flow *flow, uint32_t vertex);

void profdb_flow_run(struct profdb_flow *flow, profdb_region *contains, const void *context);

/* What the arc's source passes along it: nothing, if the flow did not reach that. */
struct profdb_load profdb_flow_load(const struct profdb_flow *flow, const struct profdb_arc *arc);

void profdb_flow_clear(struct profdb_flow *flow);
