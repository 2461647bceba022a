/* Sources give the stored frames of a dataset in pre-order, for a walk to rewrite. plan.h chooses
 * among the three.
 *
 * A frame is never more than one deeper than the frame before it, whatever the file holds.
 */
#pragma once

#include "query/question/question.h"

/* Which frames beneath the last one the walk needs. A source may give more. */
enum profdb_descent {
    PROFDB_DESCEND_NONE,
    PROFDB_DESCEND_SOUGHT, /* those of the functions that the plan seeks */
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

/* Which single calls to read, and how much of each. The arrays hold a flag for each function, and
 * are borrowed. */
struct profdb_call_plan {
    const bool *sought; /* their calls are found through the index; NULL reads every call */
    const bool
        *detailed;     /* their calls need times and attributes even if not sought; NULL is all */
    bool with_callers; /* also give frames for the stack between the calls that are read */
    bool sums_suffice; /* the calls beneath a selected call may come added up by path */
};

profdb_error *profdb_call_source_open(const struct profdb_question *question,
                                      const struct profdb_call_plan *plan,
                                      struct profdb_frame_source **source);
