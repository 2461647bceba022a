/* The calls of a recording's fibers, which become events once the whole file has been read.
 *
 *     PROFDB_TRY(profdb_recorded_fibers_add(&fibers, fiber, turn, &step));
 *     PROFDB_TRY(profdb_recorded_fibers_replay(&fibers));
 *
 * A fiber may run on several threads, whose records are not in order of time. So its steps are
 * sorted first. It then takes a lane beside the thread on which it began, and a later fiber reuses
 * that lane once it is free.
 */
#pragma once

#include "import/recorder/calls.h"

/* Set `sites`, and zero the rest. */
struct profdb_recorded_fibers {
    struct profdb_recorded_sites *sites;
    struct profdb_spool *steps;                    /* NULL until the first */
    PROFDB_ARRAY(struct profdb_fiber_lanes) lanes; /* by the sink's thread */
    struct profdb_recorded_calls calls;            /* of the fiber that is being replayed */
};

void profdb_recorded_fibers_cleanup(struct profdb_recorded_fibers *fibers);

profdb_error *profdb_recorded_fibers_add(struct profdb_recorded_fibers *fibers, uint32_t fiber,
                                         uint32_t turn, const struct profdb_recorded_step *step);

/* A call that is still suspended ends where it last ran. */
profdb_error *profdb_recorded_fibers_replay(struct profdb_recorded_fibers *fibers);
