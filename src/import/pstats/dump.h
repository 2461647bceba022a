/* The entries of a pstats dump, and what they mean. Four producers share the layout:
 *
 *     cProfile       counts and times calls, for each function and for each of its callers
 *     profile        the same, but has only a count for a caller
 *     pyinstrument   has -1 for every count, and its totals count recursion repeatedly
 *     Python 3.15    samples: it has an entry for each line, and counts samples in place of calls
 *
 * The last says so only at the end of the file, so a whole dump is kept until then.
 */
#pragma once

#include "store/run/graph.h"
#include "store/sink.h"

struct profdb_pstats_edge {
    uint32_t caller, callee; /* among the entries */
    struct profdb_edge_costs costs;
};

struct profdb_pstats_dump {
    struct profdb_function_table functions;
    /* For each of `functions`. All is unknown for a caller that has no entry of its own. */
    PROFDB_ARRAY(struct profdb_vertex_costs) entries;
    PROFDB_ARRAY(struct profdb_pstats_edge) edges;
    bool sampled_lines; /* it has Python 3.15's mark */
    bool cut;           /* the file ends early */
};

/* Repairs the figures where the producer is known to get them wrong, and adds them to the run. */
profdb_error *profdb_pstats_store(struct profdb_pstats_dump *dump, struct profdb_sink *sink);
void profdb_pstats_cleanup(struct profdb_pstats_dump *dump);
