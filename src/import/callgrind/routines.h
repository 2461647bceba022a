/* What a callgrind file says of each vertex, added up over its blocks. Most files give no totals
 * and mark no roots, so both are worked out from these sums at the end. */
#ifndef PROFDB_IMPORT_CALLGRIND_ROUTINES_H
#define PROFDB_IMPORT_CALLGRIND_ROUTINES_H

#include "import/callgrind/events.h"
#include "store/run/graph.h"

struct profdb_callgrind_routine {
    uint32_t vertex;
    bool nested, has_block, called, root;
    int64_t calls;     /* unknown until it is called */
    int64_t outermost; /* unknown unless one of our own exports states it, with the totals */
    int64_t lines;     /* that its sums were added from, each of which may be rounded */
};

struct profdb_callgrind_sums {
    int64_t self, in, out, total;
};

struct profdb_callgrind_routines {
    PROFDB_ARRAY(struct profdb_callgrind_routine) all;
    PROFDB_ARRAY(struct profdb_callgrind_sums)
    sums[PROFDB_MAX_METRICS]; /* by metric, then routine */
    bool marks_recursion;     /* nested calls go by another name */
    bool lists_roots;         /* as our own exports do */
};

/* Gives every routine its sums for the events in force. */
PROFDB_MUST_CHECK profdb_error *
profdb_callgrind_routines_widen(struct profdb_callgrind_routines *routines,
                                const struct profdb_callgrind_events *events);

/* Adds each routine's costs to its vertex. */
PROFDB_MUST_CHECK profdb_error *
profdb_callgrind_routines_finish(struct profdb_callgrind_routines *routines,
                                 const struct profdb_callgrind_events *events,
                                 struct profdb_graph *graph);

void profdb_callgrind_routines_cleanup(struct profdb_callgrind_routines *routines);

#endif
