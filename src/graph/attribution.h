/* Attributes the cost of the selected calls to their callers, for the `callers` report.
 *
 *     PROFDB_AUTO(attribution) struct profdb_attribution attribution = {0};
 *     PROFDB_TRY(profdb_attribution_build(&attribution, network, NULL));
 *
 * If main calls f, and f spends 30 of its 100 in the selected function g, then the edge from main
 * to f is attributed 30.
 *
 * A row of `callers` has three figures, and each gets a network of its own, so that one algorithm
 * serves all three. They have the same vertices and edges under the same numbers: the selected
 * vertices and their ancestors. In each, an edge's `cost` is that figure of the selected calls at
 * or beneath it, and only selected vertices have self cost. An edge keeps the original's `calls`,
 * and also its `self` if that is exact.
 */
#pragma once

#include "graph/network.h"

enum profdb_figure {
    PROFDB_FIGURE_TOTAL, /* each cost counts once, for its nearest selected ancestor */
    PROFDB_FIGURE_CALLS,
    PROFDB_FIGURE_SELF,
    PROFDB_FIGURE_COUNT,
};

struct profdb_attribution {
    struct profdb_network of[PROFDB_FIGURE_COUNT];
};

/* `merged_by` is NULL, or gives each vertex's file or library. A call from a selected vertex within
 * the same one is then not counted as a call. */
profdb_error *profdb_attribution_build(struct profdb_attribution *attribution,
                                       const struct profdb_network *network,
                                       const uint32_t *merged_by);
void profdb_attribution_cleanup(struct profdb_attribution *attribution);
