/* Turns estimates into exact costs, by the rule that the cost that enters a vertex also leaves it.
 *
 * If exactly 100 enters f and its self cost is exactly 30, then its only callee costs exactly 70,
 * whatever was estimated. In general, an estimate is solved if it is the only one at either end.
 */
#pragma once

#include "graph/network.h"

/* Also sets `unbalanced` on the vertices whose exact edges do not add up. The network need not be
 * indexed, and is left indexed. */
profdb_error *profdb_network_balance(struct profdb_network *network);
