/* Builds a network from what a profiler recorded, and infers what it left out.
 *
 *     PROFDB_AUTO(network) struct profdb_network network = {.task = task};
 *     PROFDB_TRY(profdb_network_record_vertex(&network, thread, caller, &caller_costs));
 *     PROFDB_TRY(profdb_network_record_vertex(&network, thread, callee, &callee_costs));
 *     PROFDB_TRY(profdb_network_record_edge(&network, 1, 2, &edge_costs));
 *     PROFDB_TRY(profdb_network_infer(&network));
 *
 * Profilers leave out different things: callgrind does not say what the roots cost, and gprof gives
 * its edges only counts of calls. After inference every edge has a cost, exact or estimated.
 */
#pragma once

#include "graph/costs.h"
#include "graph/network.h"

/* Vertices are numbered from 1, in the order of recording. Record them all before any edge. */
profdb_error *profdb_network_record_vertex(struct profdb_network *network, uint32_t thread,
                                           uint32_t function,
                                           const struct profdb_vertex_costs *costs);
profdb_error *profdb_network_record_edge(struct profdb_network *network, uint32_t caller,
                                         uint32_t callee, const struct profdb_edge_costs *costs);

/* Finds the roots, the costs that were not recorded and the run's total. Leaves it indexed. */
profdb_error *profdb_network_infer(struct profdb_network *network);
