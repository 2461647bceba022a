/* Adds up what the blocks of a callgrind file say of each function, and fills the graph from that.
 *
 *     PROFDB_TRY(profdb_callgrind_functions_match(&functions, &events, sink));
 *     PROFDB_TRY(profdb_callgrind_functions_finish(&functions, &events, graph));
 *
 * Most files give no totals and mark no roots, so both are worked out from the sums at the end.
 */
#pragma once

#include "import/callgrind/events.h"
#include "store/run/graph.h"

struct profdb_callgrind_function {
    uint32_t vertex;
    uint32_t name, file; /* for matching; `name` numbers the pair of thread and name without '2 */
    uint32_t entry;      /* the function that holds its costs: itself, unless it was matched */
    bool nested;         /* its name has a depth of recursion, as in f'2 */
    bool has_block, called, root;
    int64_t calls;     /* unknown until it is called */
    int64_t outermost; /* unknown unless one of our own exports states it, with the totals */
    int64_t lines;     /* how many cost lines its sums are from; each may be rounded */
};

struct profdb_callgrind_sums {
    int64_t self, in, out; /* its own cost, and that of the calls to and from it */
    int64_t total;         /* where `outermost` is known */
};

/* The calls from one function to another. */
struct profdb_callgrind_edge {
    uint32_t caller, callee, metric;
    int64_t calls, cost;
};

struct profdb_callgrind_functions {
    PROFDB_ARRAY(struct profdb_callgrind_function) all;
    PROFDB_ARRAY(struct profdb_callgrind_sums)
    sums[PROFDB_MAX_METRICS]; /* by metric, then function */
    PROFDB_ARRAY(struct profdb_callgrind_edge) edges;
    struct profdb_map edge_by_ends[PROFDB_MAX_METRICS];
    bool marks_recursion; /* nested calls go by another name */
    bool lists_roots;     /* as our own exports do */
};

/* Makes room for every function's sums of the events on the latest 'events:' line. */
profdb_error *profdb_callgrind_functions_extend_sums(struct profdb_callgrind_functions *functions,
                                                     const struct profdb_callgrind_events *events);

profdb_error *profdb_callgrind_functions_add_edge(struct profdb_callgrind_functions *functions,
                                                  const struct profdb_callgrind_edge *edge);

/* Gives the calls of a callee that has no entry to the one entry of that name that lacks callers,
 * which would otherwise be a false root. Both the matched callees and those still without an entry
 * are counted as repairs. */
profdb_error *profdb_callgrind_functions_match(struct profdb_callgrind_functions *functions,
                                               const struct profdb_callgrind_events *events,
                                               struct profdb_sink *sink);

/* Whether there are calls, and all of them lead back to one root. */
bool profdb_callgrind_functions_have_one_root(const struct profdb_callgrind_functions *functions,
                                              const struct profdb_callgrind_events *events);

/* Adds the functions and their edges to the graph. */
profdb_error *profdb_callgrind_functions_finish(struct profdb_callgrind_functions *functions,
                                                const struct profdb_callgrind_events *events,
                                                struct profdb_graph *graph);

void profdb_callgrind_functions_cleanup(struct profdb_callgrind_functions *functions);
