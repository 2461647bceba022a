/* Sources give the stored frames of a dataset in pre-order, for a walk to rewrite. plan.h chooses
 * among the four.
 *
 * A frame is never more than one deeper than the frame before it, whatever the file holds.
 */
#pragma once

#include "query/question/question.h"
#include "query/scan/filter.h"

/* Which frames beneath the last one the walk needs. A source may give more. */
enum profdb_descent {
    PROFDB_DESCEND_NONE,
    PROFDB_DESCEND_SOUGHT, /* those that the question's selectors can match */
    PROFDB_DESCEND_ALL,
};

struct profdb_frame_source {
    /* Gives NULL at the end. The frame lasts until the next call. */
    profdb_error *(*next)(struct profdb_frame_source *source, enum profdb_descent descent,
                          const struct profdb_frame **frame);
    void (*free)(struct profdb_frame_source *source);
};

/* Each of these sets `*source` as soon as there is something to free, even if it then fails. */

/* One frame for each distinct stack, with no attributes. Its work follows the runs' paths. */
profdb_error *profdb_path_source_open(const struct profdb_question *question,
                                      struct profdb_frame_source **source);

/* The stacks of runs of kind `stacks`, with their labels. */
profdb_error *profdb_sample_source_open(const struct profdb_question *question,
                                        struct profdb_frame_source **source);

struct profdb_aggregate_plan {
    bool only_scope; /* a frame within the scope need not match the selector where its calls do */
    bool above;      /* the callers of selected calls are shown */
};

/* Single calls, added up as far as the question allows. */
profdb_error *profdb_aggregate_source_open(const struct profdb_question *question,
                                           struct profdb_aggregate_plan plan,
                                           struct profdb_frame_source **source);

/* Which single calls to give, and how. */
struct profdb_call_plan {
    const struct profdb_floor *floor; /* borrowed; may be NULL */
    const bool *functions;            /* NULL, or more functions whose calls are sought */
    bool by_duration, only_sought;    /* as in struct profdb_plan */
    bool above;                       /* the callers of selected calls are shown */
    bool with_callers;                /* also give frames for the stack between the calls */
    bool in_full;                     /* with their starts, and attributes that are not templates */
};

profdb_error *profdb_call_source_open(const struct profdb_question *question,
                                      const struct profdb_call_plan *plan,
                                      struct profdb_frame_source **source);
