/* A call graph in memory, as a flow network: cost enters at the roots, runs along the edges from
 * caller to callee, and leaves as self cost. If main spends 10 itself and 90 in f, the edges are:
 *
 *     outside -100-> main -90-> f -90-> outside
 *                    main -10-> outside
 *
 * Vertex 0 is "the outside". It calls the roots and receives all self cost, so the cost that enters
 * any other vertex also leaves it. A question about callers is then a question about callees with
 * the edges reversed. infer.h builds a network from a profile, and this reads one:
 *
 *     const struct profdb_edge *edge;
 *     for (PROFDB_EDGES(edge, network, in, vertex))
 *         cost += edge->cost;
 *
 * Every figure has a flag that says whether it is exact or an estimate. The costs of all edges add
 * up to less than 2^62, as do their calls, so no partial sum can overflow.
 */
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "base/task.h"

#include <profdb/database.h>

enum {
    PROFDB_OUTSIDE = 0
};

struct profdb_edge {
    uint32_t from, to;
    int64_t calls; /* PROFDB_UNKNOWN for roots that were not counted, and for self cost */
    int64_t cost;  /* the totals of those calls, added up even where one is beneath another */
    int64_t recorded_total; /* the same with nested calls counted once; PROFDB_UNKNOWN if not
                               recorded */
    int64_t self; /* the callee's self cost in those calls; PROFDB_UNKNOWN if not recorded */
    bool calls_exact, cost_exact;
};

/* Whether a vertex's calls have a call of the same function above them. */
enum profdb_nesting {
    PROFDB_NESTING_UNKNOWN,
    PROFDB_NESTING_NEVER,
    PROFDB_NESTING_ALWAYS,
};

/* A function in one thread, or some of its calls that the input or a rewrite keeps apart. */
struct profdb_vertex {
    uint32_t function; /* in any dense numbering */
    uint32_t thread;   /* in any numbering; the vertices of a thread are consecutive */
    enum profdb_nesting nesting;
    /* As recorded, or PROFDB_UNKNOWN. Only their sums over a function's vertices have a meaning. */
    int64_t outermost, total;
    bool flat;          /* it is from a flat profile, which names no callers or callees */
    bool recorded_root; /* the input shows that some of its calls have no caller */
    bool self_unknown;  /* the input has no self cost for it, so `self` is 0 */
    bool unbalanced;    /* cost in and cost out may differ, so no edge follows from the others */
    bool selected;      /* the question's selector chooses its calls */
    bool beneath;       /* it is at or beneath a match of the last profdb_network_split */

    /* profdb_network_index sets the rest. A component is a strongly connected one: a cycle of
     * recursion, or else a single vertex. Its vertices have consecutive ranks. */
    bool self_exact;
    uint32_t rank;      /* topological: callers come before callees, except within a component */
    uint32_t component; /* the lowest rank in its component */
    int64_t calls, self, cost_in, cost_out;
    int64_t call_weight; /* the sum of profdb_edge_call_weight over the edges into it */
};

/* The edges of vertex v are edges[starts[v]] up to edges[starts[v + 1]]. */
struct profdb_adjacency {
    uint32_t *starts;
    uint32_t *edges;
};

struct profdb_network {
    PROFDB_ARRAY(struct profdb_vertex) vertices;
    PROFDB_ARRAY(struct profdb_edge) edges;
    struct profdb_adjacency in, out;
    uint32_t *by_rank;     /* the vertex that has each rank */
    size_t function_count; /* more than any vertex's function */
    int64_t total;         /* of the run, before any rewrite; unknown if no self cost is recorded */
    struct profdb_task *task; /* polled by every long loop over the network; may be NULL */
};

/* The head of a loop over a vertex's edges: for (PROFDB_EDGES(edge, network, in, vertex)). */
#define PROFDB_EDGES(edge, network, side, vertex) \
    PROFDB_EDGES_ON(edge, network, &(network)->side, vertex)

#define PROFDB_EDGES_ON(edge, network, side, vertex)                            \
    uint32_t at_ = (side)->starts[vertex], end_ = (side)->starts[(vertex) + 1]; \
    at_ < end_ && ((edge) = &(network)->edges.items[(side)->edges[at_]], true); \
    at_++

/* An empty network for the same run and the same task as another. */
static inline struct profdb_network profdb_network_like(const struct profdb_network *other)
{
    return (struct profdb_network){
        .function_count = other->function_count, .total = other->total, .task = other->task};
}

/* Appends a copy of `model`, and gives its number. The first is number 1. */
profdb_error *profdb_network_add_vertex(struct profdb_network *network,
                                        const struct profdb_vertex *model, uint32_t *vertex);

/* An edge with no recorded total or self cost. */
static inline struct profdb_edge profdb_edge_of(uint32_t from, uint32_t to, int64_t calls,
                                                int64_t cost, bool exact)
{
    return (struct profdb_edge){from,           to,    calls, cost, PROFDB_UNKNOWN,
                                PROFDB_UNKNOWN, exact, exact};
}

/* The edge's calls, for dividing something in proportion to calls. A root whose calls were not
 * counted weighs one call, and self cost none. */
static inline int64_t profdb_edge_call_weight(const struct profdb_edge *edge)
{
    return edge->calls == PROFDB_UNKNOWN ? edge->to != PROFDB_OUTSIDE : edge->calls;
}

/* Adds to a figure that may be unknown. The network's own limit rules out overflow. */
static inline void profdb_figure_add(int64_t *sum, int64_t term)
{
    if (term != PROFDB_UNKNOWN)
        *sum = *sum == PROFDB_UNKNOWN ? term : *sum + term;
}

/* The nearest integer from 0 to `most`. */
static inline int64_t profdb_figure_round(double value, int64_t most)
{
    return value >= (double)most ? most : value > 0 ? (int64_t)(value + 0.5) : 0;
}

/* Where the two bounds conflict, `most` wins. */
static inline int64_t profdb_figure_clamp(int64_t value, int64_t least, int64_t most)
{
    return value > most ? most : value < least ? (least < most ? least : most) : value;
}

/* Lists the edges of each vertex, adds up its figures and ranks it. Call this after any change,
 * before reading the network. */
profdb_error *profdb_network_index(struct profdb_network *network);

/* Merges each group of vertices into one, which shows what groups form cycles with each other.
 * Vertex g + 1 of the zeroed network `merged` becomes group g, and its last vertex stands for those
 * whose group is PROFDB_NONE. Its edges have no costs. */
profdb_error *profdb_network_merge(const struct profdb_network *network, const uint32_t *group_of,
                                   size_t group_count, struct profdb_network *merged);

/* Whether the vertex shares its component with another. */
bool profdb_network_in_cycle(const struct profdb_network *network, uint32_t vertex);

/* The rank after the last vertex of the component that starts at rank `first`. */
uint32_t profdb_network_component_end(const struct profdb_network *network, uint32_t first);

/* The part of an edge's cost that is its callee's self cost, or PROFDB_UNKNOWN. */
int64_t profdb_network_edge_self(const struct profdb_network *network,
                                 const struct profdb_edge *edge, bool *exact);

/* Frees everything, and leaves the network empty. */
void profdb_network_cleanup(struct profdb_network *network);
