/* What a callgrind file says of each vertex, added up over its blocks. Most files give no totals
 * and mark no roots, so both are worked out from these sums at the end. */
#pragma once

#include "import/callgrind/events.h"
#include "store/run/graph.h"

struct profdb_callgrind_routine {
    uint32_t vertex;
    uint32_t thread, file, stem; /* to find the entry of a callee that is spelt differently */
    uint32_t entry; /* the routine that holds its costs: itself, unless it was matched */
    bool nested, has_block, called, root;
    int64_t calls;     /* unknown until it is called */
    int64_t outermost; /* unknown unless one of our own exports states it, with the totals */
    int64_t lines;     /* that its sums were added from, each of which may be rounded */
};

struct profdb_callgrind_sums {
    int64_t self, in, out, total;
};

/* The calls from one routine to another. */
struct profdb_callgrind_edge {
    uint32_t caller, callee, metric;
    int64_t calls, cost;
};

struct profdb_callgrind_routines {
    PROFDB_ARRAY(struct profdb_callgrind_routine) all;
    PROFDB_ARRAY(struct profdb_callgrind_sums)
    sums[PROFDB_MAX_METRICS]; /* by metric, then routine */
    PROFDB_ARRAY(struct profdb_callgrind_edge) edges;
    struct profdb_map edge_by_ends[PROFDB_MAX_METRICS];
    bool marks_recursion; /* nested calls go by another name */
    bool lists_roots;     /* as our own exports do */
};

/* Gives every routine its sums for the events in force. */
PROFDB_MUST_CHECK profdb_error *
profdb_callgrind_routines_widen(struct profdb_callgrind_routines *routines,
                                const struct profdb_callgrind_events *events);

PROFDB_MUST_CHECK profdb_error *
profdb_callgrind_routines_add_edge(struct profdb_callgrind_routines *routines,
                                   const struct profdb_callgrind_edge *edge);

/* Gives the calls of a callee that has no entry to the one entry of that name that lacks callers,
 * which would otherwise be a false root. Counts those, and the callees that are left. */
PROFDB_MUST_CHECK profdb_error *
profdb_callgrind_routines_match(struct profdb_callgrind_routines *routines,
                                const struct profdb_callgrind_events *events,
                                struct profdb_sink *sink);

/* Whether there are calls, and all of them lead back to one root. */
bool profdb_callgrind_routines_have_one_root(const struct profdb_callgrind_routines *routines,
                                             const struct profdb_callgrind_events *events);

/* Adds the routines and their edges to the graph. */
PROFDB_MUST_CHECK profdb_error *
profdb_callgrind_routines_finish(struct profdb_callgrind_routines *routines,
                                 const struct profdb_callgrind_events *events,
                                 struct profdb_graph *graph);

void profdb_callgrind_routines_cleanup(struct profdb_callgrind_routines *routines);
