/* The calls beneath one call, added up by path: far fewer frames to rewrite than there are calls.
 */
#pragma once

#include "query/source/call.h"
#include "query/source/path_table.h"

struct profdb_digest_entry {
    uint32_t path;
    int64_t calls;
    int64_t self; /* wall time */
};

/* A zeroed digest is empty. */
struct profdb_digest {
    PROFDB_ARRAY(struct profdb_digest_entry) entries; /* in order of first call */
    PROFDB_ARRAY(uint32_t) places;                    /* by path: its entry, if that agrees */
    sqlite3_stmt *rows;
};

/* Replaces the entries. */
PROFDB_MUST_CHECK profdb_error *profdb_digest_make(struct profdb_digest *digest,
                                                   struct profdb_path_table *paths,
                                                   const struct profdb_call *call);
void profdb_digest_cleanup(struct profdb_digest *digest);
