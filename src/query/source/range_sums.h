/* Adds ranges of calls to a sum tree, each beneath its own context.
 *
 *     PROFDB_TRY(profdb_range_sums_add(&sums, first, last, context));     in order of id
 *     PROFDB_TRY(profdb_range_sums_flush(&sums));
 *
 * Ranges wait until their stripe is complete. If most of its calls have one context, only the
 * others are read, and that context gets what remains of the stripe's stored sums. So the work
 * follows the edges of a window, or the subtrees that are excluded, and not the number of calls.
 */
#pragma once

#include "query/scan/stripe_cursor.h"
#include "query/source/sum_tree.h"

struct profdb_id_range {
    int64_t first, last;
    uint32_t context; /* PROFDB_NONE for calls that are not wanted */
};

/* An array, by rising id. */
struct profdb_id_ranges {
    struct profdb_id_range *items;
    size_t count;
    size_t capacity;
};

/* Sums wrap around, since a run whose costs overflow is never stored. */
struct profdb_path_tally {
    /* Of the latest calls of the path, which are in one context and not yet in the tree. */
    uint32_t context;
    bool has_self, listed;
    uint64_t calls, self;
    /* The stripe's stored sums, less all the calls that were read. */
    uint64_t other_calls, other_self;
};

/* Set `tree`, `cursor`, `column` and `only_counts`, and zero the rest. */
struct profdb_range_sums {
    struct profdb_sum_tree *tree;
    struct profdb_stripe_cursor cursor;
    enum profdb_pack_column column; /* SELF or SELF_CPU */
    bool only_counts;               /* the calls are added with a cost of 0 */
    struct profdb_id_ranges ranges, complement;
    PROFDB_ARRAY(struct profdb_path_tally) tallies; /* by path */
    PROFDB_ARRAY(uint32_t) listed;                  /* the paths whose tallies are not zero */
};

void profdb_range_sums_cleanup(struct profdb_range_sums *sums);

/* The range may be empty. */
profdb_error *profdb_range_sums_add(struct profdb_range_sums *sums, int64_t first, int64_t last,
                                    uint32_t context);

/* Adds the ranges that are waiting. */
profdb_error *profdb_range_sums_flush(struct profdb_range_sums *sums);
