/* The calls beneath one call, added up by path.
 *
 * Where a report needs only their stacks and costs, the walk then rewrites one frame for each path
 * instead of one for each call.
 */
#pragma once

#include "query/data/snapshot.h"
#include "query/source/call_reader.h"

struct profdb_path_sum {
    uint32_t path;
    int64_t calls;
    int64_t self; /* wall time */
};

struct profdb_subtree_sums {
    PROFDB_ARRAY(struct profdb_path_sum) entries; /* in order of first call */
    /* An index into `entries` for each path. It is stale unless that entry names the same path,
     * so it need not be cleared between calls. */
    PROFDB_ARRAY(uint32_t) entry_of_path;
    sqlite3_stmt *rows;
};

/* Replaces the entries, which start zeroed, with those beneath this call. */
profdb_error *profdb_subtree_sums_read(struct profdb_subtree_sums *sums,
                                       struct profdb_path_reader *paths,
                                       const struct profdb_call *call);
void profdb_subtree_sums_cleanup(struct profdb_subtree_sums *sums);
