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

/* `spare` has room for as many entries. Gives whichever of the two holds them in order. */
const struct profdb_spool_entry *profdb_spool_batch_sort(struct profdb_spool_batch *batch,
                                                         struct profdb_spool_entry *spare);
