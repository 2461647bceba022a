/* Finding the calls of some functions in table `_call_index`, a block at a time. */
#pragma once

#include "query/data/id_cursor.h"
#include "query/data/snapshot.h"

struct profdb_call_index {
    const struct profdb_snapshot *snapshot;
    const bool *sought;
    PROFDB_ARRAY(int64_t) ids; /* of the sought functions */
    sqlite3_stmt *entries;
    int64_t block;
    uint64_t marks[(1 << PROFDB_BLOCK_BITS) / 64]; /* a bit for each call in `block` */
    struct profdb_id_cursor calls;                 /* over the rows of those calls */
    struct profdb_buffer list;                     /* their offsets, as JSON */
};

/* Fills a zeroed index. `sought` has a flag for each function, and is borrowed. */
profdb_error *profdb_call_index_open(struct profdb_call_index *index,
                                     const struct profdb_snapshot *snapshot, const bool *sought);
void profdb_call_index_cleanup(struct profdb_call_index *index);

/* Advances `*id` to the first sought call from there on, or else past `last`. */
profdb_error *profdb_call_index_seek(struct profdb_call_index *index, int64_t *id, int64_t last);

/* Moves `calls` to the call that the last seek gave. */
profdb_error *profdb_call_index_fetch(struct profdb_call_index *index, int64_t id);
