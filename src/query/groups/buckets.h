/* Numeric ranges with round bounds that cover the values of a question's key.
 *
 * They are of equal width, unless most values are far smaller than the largest, as sizes and
 * durations tend to be: then they widen, as in 1, 2, 5, 10. Bounds are decimal, and compared
 * exactly.
 */
#pragma once

#include "query/groups/group_value.h"
#include "query/groups/value_range.h"

struct profdb_buckets {
    /* They rise, and there are at least two, unless no value is a number. Range i holds the values
     * from bound i up to, but not including, bound i + 1. */
    struct profdb_intern bounds;
    PROFDB_ARRAY(int64_t) below; /* for each bound, the greatest integer that is less */
};

/* Fills a zeroed struct with at most `most` ranges. */
profdb_error *profdb_buckets_choose(const struct profdb_value_range *values, int64_t most,
                                    struct profdb_buckets *buckets);
void profdb_buckets_cleanup(struct profdb_buckets *buckets);

/* The range of a value; PROFDB_NONE if it is not a number. */
uint32_t profdb_buckets_find(const struct profdb_buckets *buckets, struct profdb_group_value value);
