/* The records that a spool holds in memory, and their stable radix sort. */
#pragma once

#include "base/array.h"
#include "base/buffer.h"

struct profdb_spool_entry {
    uint32_t group;
    uint32_t tag;
    int64_t key;
    int64_t rank;
    uint32_t offset; /* of the payload */
    uint32_t length;
};

struct profdb_spool_batch {
    PROFDB_ARRAY(struct profdb_spool_entry) entries;
    struct profdb_buffer payloads;
    uint32_t next_offset; /* where the payload of the next entry starts */
};

/* There are at most a million entries. `spare` has room for as many, and `words` for twice as many.
 * Gives whichever of the two holds the entries in order. */
const struct profdb_spool_entry *profdb_spool_batch_sort(struct profdb_spool_batch *batch,
                                                         struct profdb_spool_entry *spare,
                                                         uint64_t *words);
