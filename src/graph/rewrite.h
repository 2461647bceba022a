/* Applies a selector, `under`, `exclude` or `hide` to a network. This is `exclude`:
 *
 *     PROFDB_TRY(profdb_network_split(&network, matches));
 *     PROFDB_TRY(profdb_network_drop_beneath(&network));
 *
 * Each function takes an indexed network and leaves one, with its vertices renumbered. `matches`
 * has an item for each vertex. After a failure the network can only be cleaned up.
 */
#pragma once

#include "graph/network.h"

/* Sets `beneath` on what is at or beneath a match. A vertex that is also called from elsewhere
 * becomes two, which share its costs in proportion. */
profdb_error *profdb_network_split(struct profdb_network *network, const bool *matches);

/* Removes the vertices marked `beneath`, and takes their cost off their ancestors. */
profdb_error *profdb_network_drop_beneath(struct profdb_network *network);

/* Removes the matches, and gives their self costs and callees to their callers. `lost` is set if a
 * hidden root had self cost, which no caller can take. */
profdb_error *profdb_network_hide(struct profdb_network *network, const bool *matches, bool *lost);
