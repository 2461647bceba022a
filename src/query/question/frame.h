/* A frame of a stack, as sources give it and as selectors and keys look at it. */
#pragma once

#include "base/attrs_template.h"

#include <profdb/database.h>

/* One call's figures before any window clips them. */
struct profdb_recorded {
    int64_t duration, self;
    int64_t cpu;   /* PROFDB_UNKNOWN if it has none */
    int64_t start; /* 0 unless the walk is over single calls, or the question has the key */
};

/* It stands for one call, or for many with the same stack. Its figures are PROFDB_UNKNOWN if it
 * only leads to other frames. */
struct profdb_frame {
    uint32_t depth;
    uint32_t function; /* in the question's snapshot */
    int64_t calls;
    int64_t self;

    /* Whether it has the members below: it is one call, has one as an example, or is of a sample.
     * A source leaves them out only for calls that no condition on them selects. */
    bool described;
    /* Unless the walk is over single calls, this may be a template that `integers` complete. */
    struct profdb_text attrs;
    int64_t integers[PROFDB_TEMPLATE_INTEGERS];
    uint64_t template_id; /* unless 0, frames that share it share the very bytes of `attrs` */
    int64_t thread;       /* the id in table `thread` */

    /* Only of calls. */
    int64_t id;
    int64_t
        total; /* in the metric, as recorded but clipped; PROFDB_UNKNOWN if it must be added up */
    struct profdb_recorded recorded;
    int64_t start, duration; /* clipped to the window */
    /* Only where the walk is over single calls. */
    uint32_t callers; /* how many calls are above it, whether or not the walk gives them */
    int64_t parent;   /* its caller's id, if the source has met that call; else PROFDB_UNKNOWN */
};

/* A number from 0 up to 1 that looks random, and is the same for a call every time. */
static inline double profdb_uniform_hash(int64_t id)
{
    uint64_t hash = (uint64_t)id * 0x9e3779b97f4a7c15U;
    hash = (hash ^ hash >> 30) * 0xbf58476d1ce4e5b9U;
    hash = (hash ^ hash >> 27) * 0x94d049bb133111ebU;
    return (double)((hash ^ hash >> 31) >> 11) * 0x1p-53;
}

/* Makes it a frame that only leads to others. */
static inline void profdb_frame_reset(struct profdb_frame *frame, uint32_t depth, uint32_t function)
{
    frame->depth = depth;
    frame->function = function;
    frame->calls = frame->self = PROFDB_UNKNOWN;
    frame->described = false;
    frame->attrs = (struct profdb_text){0};
    frame->template_id = 0;
}
