/* Lanes for the calls of one thread that overlap others without nesting. Each keeps its length.
 *
 * A call that is moved aside takes the lane that has been free longest, or a new one. The calls
 * within the latest such call follow it there.
 */
#pragma once

#include "store/calls/events.h"

struct profdb_busy_lane {
    int64_t until;
    uint32_t lane;
};

struct profdb_side_lanes {
    struct profdb_events *events;
    uint32_t thread;
    struct profdb_spool *spool;                 /* spans by lane, in pre-order; NULL if none */
    PROFDB_ARRAY(struct profdb_busy_lane) heap; /* the first to be free is first */
    uint32_t latest;                            /* the lane of the last claim */
};

/* Makes `latest` a lane that is free from the span's start, and busy until its end. */
profdb_error *profdb_side_lanes_claim(struct profdb_side_lanes *lanes,
                                      const struct profdb_span *span);

void profdb_side_lanes_cleanup(struct profdb_side_lanes *lanes);
