/* Finds the calls that pass any of several filters, a batch at a time, in as few packs as it can.
 *
 *     PROFDB_TRY(profdb_matcher_add(&matcher, selector, NULL, SELECTED));
 *     PROFDB_TRY(profdb_matcher_fill(&matcher, id, SELECTED));
 *     for (size_t i = 0; i < matcher.matches.count; i++) ...
 *
 * Each filter has a mark, a bit that the caller chooses and that its matches carry. A batch is the
 * rest of a stripe where the lists of functions hold all that could match, and else of a block.
 */
#pragma once

#include "query/scan/filter.h"
#include "query/scan/stripe_cursor.h"

enum {
    PROFDB_MOST_LISTED = 64 /* functions; for more, reading the blocks takes less time */
};

struct profdb_match {
    int64_t id;
    struct profdb_call_list *list;
    uint32_t index; /* in that list */
    uint32_t marks;
};

/* An array, by rising id. */
struct profdb_matches {
    struct profdb_match *items;
    size_t count;
    size_t capacity;
};

struct profdb_marked_filter {
    struct profdb_filter filter;
    uint32_t mark;
    struct profdb_selector *owned; /* may be NULL */
};

/* A function that some filters admit, and its list in the current stripe. */
struct profdb_listed_function {
    uint32_t function;
    uint32_t marks;
    bool looked_for; /* if so, and the list is closed, the stripe has no call of it */
    struct profdb_call_list list;
};

/* Set `cursor`, and zero the rest. */
struct profdb_matcher {
    struct profdb_stripe_cursor cursor;
    PROFDB_ARRAY(struct profdb_marked_filter) filters;
    PROFDB_ARRAY(struct profdb_listed_function) functions;
    uint32_t marks;    /* of all the filters */
    uint32_t unlisted; /* of those that admit too many functions to be in `functions` */

    /* The batch. */
    int64_t first, last;
    uint32_t wanted;
    struct profdb_matches matches;

    struct profdb_matches merged; /* scratch */
    struct profdb_indexes indexes;
};

void profdb_matcher_cleanup(struct profdb_matcher *matcher);

/* Adds a selector's filters, before the first batch. Filters may share a mark. See filter.h for the
 * rest. */
profdb_error *profdb_matcher_add(struct profdb_matcher *matcher, struct profdb_selector *selector,
                                 const struct profdb_floor *floor, uint32_t mark);

/* The same for all the calls of some functions, of which there is a flag for each. */
profdb_error *profdb_matcher_add_functions(struct profdb_matcher *matcher, const bool *functions,
                                           uint32_t mark);

/* Makes the batch that starts at this call, for the filters with the wanted marks. */
profdb_error *profdb_matcher_fill(struct profdb_matcher *matcher, int64_t first, uint32_t wanted);

/* The marks of the filters whose selectors match one frame, or could by what it inherits. */
uint32_t profdb_matcher_marks_of(const struct profdb_matcher *matcher,
                                 const struct profdb_frame *frame);
