/* What an input records of a call graph's vertices and edges; the rest is PROFDB_UNKNOWN. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The columns of table `vertex`, which sql/schema/graph.sql explains. */
struct profdb_vertex_costs {
    int64_t calls;
    int64_t outermost;
    int64_t self;
    int64_t total;
    bool root; /* the input shows that some of its calls have no caller */
    bool flat; /* the input says nothing of its callers and callees */
};

/* The columns of table `edge`. If neither `total` nor `summed` is known, the callee's cost is
 * divided among its callers by their numbers of calls. */
struct profdb_edge_costs {
    int64_t calls;
    int64_t self;
    int64_t total;
    int64_t summed;
};
