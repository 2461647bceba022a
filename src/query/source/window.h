/* The calls of one lane that a window of time touches.
 *
 * In pre-order, starts never fall. So the calls that start in the window are one range of ids, and
 * those that were under way at its start are among the callers of the call before that range.
 */
#pragma once

#include "query/source/call_reader.h"

/* Set `dataset` and `calls`, and zero the rest. */
struct profdb_window {
    const struct profdb_dataset *dataset;
    struct profdb_id_cursor calls;
    const struct profdb_lane *lane;
    int64_t first, last;             /* the calls that start in it */
    PROFDB_ARRAY(int64_t) under_way; /* those that began before it; the next to read is last */
};

void profdb_window_cleanup(struct profdb_window *window);

profdb_error *profdb_window_place(struct profdb_window *window, const struct profdb_lane *lane);

/* Cuts a call's times and costs to the window. A call of `under_way` must already have been taken
 * off that array, whose last is then its child. */
profdb_error *profdb_window_clip(struct profdb_window *window, struct profdb_call *call);
