/* Finds the callers of calls that a scan has picked out, which packs do not store.
 *
 * A caller is the latest earlier call whose stack is one frame shorter. Once a block is open, it is
 * far quicker to look for that there than to read a row of table `call`.
 */
#pragma once

#include "query/scan/stripe_cursor.h"

/* Set `cursor`, and zero the rest. */
struct profdb_parent_finder {
    struct profdb_stripe_cursor cursor;
    int64_t block; /* of the latest call, plus one */
};

/* The call must not be a root. */
profdb_error *profdb_parent_find(struct profdb_parent_finder *finder, int64_t id, int64_t *parent);
