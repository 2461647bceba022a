/* Sources: the stored frames of a dataset, in pre-order, for a walk to rewrite.
 *
 * A frame is never more than one deeper than the frame before it, whatever the file holds.
 */
#pragma once

#include "query/question/question.h"

/* One frame. Its figures are unknown if it only leads to others. */
struct profdb_visit {
    uint32_t depth;
    uint32_t function; /* in the question's table */
    int64_t calls;
    int64_t self;
    struct profdb_text attrs;
    int64_t full_duration; /* as recorded; unknown unless it is a single call, read in detail */

    /* Set only where `full_duration` is known. Times and costs are clipped to the window. */
    int64_t id;
    int64_t thread; /* the row of table `thread` */
    int64_t start;
    int64_t duration;
    int64_t cpu; /* PROFDB_UNKNOWN if not recorded; in proportion where the call was clipped */
};

/* Makes `visit` a frame that only leads to others. */
static inline void profdb_visit_reset(struct profdb_visit *visit, uint32_t depth, uint32_t function)
{
    visit->depth = depth;
    visit->function = function;
    visit->calls = visit->self = visit->full_duration = PROFDB_UNKNOWN;
    visit->attrs = (struct profdb_text){0};
}

/* Which frames beneath the last one are needed. A source may give more. */
enum profdb_descent {
    PROFDB_DESCEND_NONE,
    PROFDB_DESCEND_SOUGHT,
    PROFDB_DESCEND_ALL,
};

struct profdb_frame_source {
    /* Gives NULL at the end. The frame lasts until the next call. */
    profdb_error *(*next)(struct profdb_frame_source *source, enum profdb_descent descent,
                          const struct profdb_visit **visit);
    void (*free)(struct profdb_frame_source *source);
};

static inline void profdb_source_cleanup(struct profdb_frame_source **source)
{
    if (*source)
        (*source)->free(*source);
}

/* One frame for each distinct stack, with no attributes. Its work follows the runs' paths. */
PROFDB_MUST_CHECK profdb_error *profdb_source_paths(const struct profdb_question *question,
                                                    struct profdb_frame_source **source);

/* The stacks of runs of kind `stacks`, with their labels. */
PROFDB_MUST_CHECK profdb_error *profdb_source_samples(const struct profdb_question *question,
                                                      struct profdb_frame_source **source);

/* Which single calls to read. The arrays hold a flag for each function, and are borrowed. */
struct profdb_call_plan {
    const bool *sought;   /* found through the index wherever they are; NULL for every call */
    const bool *detailed; /* need times and attributes even when not found so; NULL for all */
    bool with_callers;    /* fill the stack between the calls that are read */
    bool digested;        /* where all beneath a call is wanted, one frame for each stack will do */
};

PROFDB_MUST_CHECK profdb_error *profdb_source_calls(const struct profdb_question *question,
                                                    const struct profdb_call_plan *plan,
                                                    struct profdb_frame_source **source);
