/* Counts the attribute keys of each function in a new run, for table `attribute`.
 *
 * Counts are kept in a table of bounded size that overflows into a spool, so memory stays flat
 * even if every call has keys of its own. Counting runs no SQL, so a worker thread may do it.
 */
#pragma once

#include "base/spool.h"
#include "store/run/storing.h"

struct profdb_key_count {
    int64_t all, numeric;
};

struct profdb_keys {
    struct profdb_spool *spool; /* set by the owner, and freed here */
    struct profdb_intern seen;  /* a function's number, then a key */
    PROFDB_ARRAY(struct profdb_key_count) counts;
    uint32_t function; /* whose attributes are being counted */
    struct profdb_buffer key, entry;
};

profdb_error *profdb_keys_count(struct profdb_keys *keys, uint32_t function,
                                struct profdb_text attrs);
profdb_error *profdb_keys_store(struct profdb_keys *keys, struct profdb_storing *storing);
void profdb_keys_cleanup(struct profdb_keys *keys);
