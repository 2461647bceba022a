/* A call graph in memory, as a network through which cost flows.
 *
 *     PROFDB_AUTO(network) struct profdb_network network = {0};
 *     PROFDB_TRY(profdb_network_record_vertex(&network, thread, function, &costs, &callee));
 *     PROFDB_TRY(profdb_network_record_edge(&network, caller, callee, &edge_costs));
 *     PROFDB_TRY(profdb_network_infer(&network));
 *
 * Vertex 0 is the world outside. A root's cost comes in on an arc from there, and self cost leaves
 * on an arc to there, so what enters a vertex also leaves it, and questions about callers are
 * questions about callees with the arcs turned round. Every figure says whether it is exact.
 * The costs of all arcs add up to less than 2^62, so no partial sum needs checking.
 */
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "graph/costs.h"

#include <profdb/database.h>

enum {
    PROFDB_OUTSIDE = 0
};

struct profdb_arc {
    uint32_t from, to;
    int64_t calls; /* PROFDB_UNKNOWN for roots that were not counted, and for self cost */
    int64_t cost;  /* of those calls, added up even where they nest */
    int64_t once;  /* the same with nested calls counted once, if recorded */
    int64_t self;  /* the callee's own part, if recorded */
    bool calls_exact, cost_exact;
};

/* Whether a vertex's calls have a call of the same function above them. */
enum profdb_nesting {
    PROFDB_NESTING_UNKNOWN,
    PROFDB_NESTING_NEVER,
    PROFDB_NESTING_ALWAYS,
};

/* A function in one thread, or a part of it that the input or a rewrite keeps apart. */
struct profdb_vertex {
    uint32_t function; /* in any dense numbering */
    uint32_t thread;   /* in any numbering; a thread's vertices come together */
    enum profdb_nesting nesting;
    int64_t outermost, total; /* if recorded; they hold only as sums over the function */
    bool flat;                /* nothing is known of its callers and callees */
    bool recorded_root;       /* the input shows that some of its calls have no caller */
    bool self_unknown;
    bool unbalanced; /* the input's figures do not add up here, so none follows from the others */
    bool selected, beneath; /* marks for graph/rewrite.h */

    /* Set by profdb_network_index. */
    bool self_exact;
    uint32_t component; /* of vertices that reach each other: the rank of its first */
    uint32_t rank;      /* callers rank before callees, except within a component */
    int64_t calls, self, cost_in, cost_out;
    int64_t call_weight; /* calls, with each uncounted root as one */
};

/* The arcs of vertex v are arcs[starts[v]] up to arcs[starts[v + 1]]. */
struct profdb_adjacency {
    uint32_t *starts;
    uint32_t *arcs;
};

struct profdb_network {
    PROFDB_ARRAY(struct profdb_vertex) vertices;
    PROFDB_ARRAY(struct profdb_arc) arcs;
    struct profdb_adjacency in, out;
    uint32_t *by_rank;
    size_t function_count; /* more than any vertex's function */
    int64_t total;         /* of the run, before any rewrite; unknown if no self cost is recorded */
};

/* The head of a loop over a vertex's arcs: for (PROFDB_ARCS(arc, network, in, vertex)). */
#define PROFDB_ARCS(arc, network, side, vertex) \
    PROFDB_ARCS_ON(arc, network, &(network)->side, vertex)

#define PROFDB_ARCS_ON(arc, network, side, vertex)                              \
    uint32_t at_ = (side)->starts[vertex], end_ = (side)->starts[(vertex) + 1]; \
    at_ < end_ && ((arc) = &(network)->arcs.items[(side)->arcs[at_]], true);    \
    at_++

/* ---- From what an input records: infer.c ---- */

/* Vertices are numbered from 1. Edges come after all vertices. */
PROFDB_MUST_CHECK profdb_error *
profdb_network_record_vertex(struct profdb_network *network, uint32_t thread, uint32_t function,
                             const struct profdb_vertex_costs *costs, uint32_t *vertex);
PROFDB_MUST_CHECK profdb_error *profdb_network_record_edge(struct profdb_network *network,
                                                           uint32_t caller, uint32_t callee,
                                                           const struct profdb_edge_costs *costs);

/* Works out the roots, and the costs that were not recorded. Leaves the network indexed. */
PROFDB_MUST_CHECK profdb_error *profdb_network_infer(struct profdb_network *network);

/* Makes exact each estimate that is the only one at its vertex. Indexes before and after. */
PROFDB_MUST_CHECK profdb_error *profdb_network_settle(struct profdb_network *network);

/* ---- Building and reading: network.c ---- */

PROFDB_MUST_CHECK profdb_error *profdb_network_add_vertex(struct profdb_network *network,
                                                          const struct profdb_vertex *model,
                                                          uint32_t *vertex);

/* An arc with no recorded figures beside these. */
static inline struct profdb_arc profdb_arc_of(uint32_t from, uint32_t to, int64_t calls,
                                              int64_t cost, bool exact)
{
    return (struct profdb_arc){from, to, calls, cost, PROFDB_UNKNOWN, PROFDB_UNKNOWN, exact, exact};
}

static inline int64_t profdb_arc_weight(const struct profdb_arc *arc)
{
    return arc->calls == PROFDB_UNKNOWN ? arc->to != PROFDB_OUTSIDE : arc->calls;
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

static inline int64_t profdb_figure_clamp(int64_t value, int64_t least, int64_t most)
{
    return value > most ? most : value < least ? (least < most ? least : most) : value;
}

/* Call after any change, before reading. */
PROFDB_MUST_CHECK profdb_error *profdb_network_index(struct profdb_network *network);

/* Fills an empty network with the calls between groups, to tell which lead back to each other. Its
 * vertex g + 1 is group g, and its last is for the vertices whose group is PROFDB_NONE. */
PROFDB_MUST_CHECK profdb_error *profdb_network_merge(const struct profdb_network *network,
                                                     const uint32_t *group_of, size_t group_count,
                                                     struct profdb_network *merged);

/* Whether the vertex shares its component with another. */
bool profdb_network_in_cycle(const struct profdb_network *network, uint32_t vertex);

/* The callee's own part of an arc's cost. */
int64_t profdb_network_arc_self(const struct profdb_network *network, const struct profdb_arc *arc,
                                bool *exact);

/* Frees everything, and leaves the network empty. */
void profdb_network_cleanup(struct profdb_network *network);
