/* The calls of one lane that a window of time touches.
 *
 * In pre-order, starts never fall. So the calls that start in the window are one range of ids. The
 * calls that it clips are among the callers of the call before that range, and of its last.
 * A call that was inherited at a fork is listed as clipped too, since stored sums count it as one.
 */
#pragma once

#include "query/scan/stripe_cursor.h"

struct profdb_clipped_call {
    int64_t id, last;
    int64_t path;
    int64_t self; /* the wall time that lies in the window */
};

/* Set `dataset` and `cursor`, and zero the rest. */
struct profdb_window {
    const struct profdb_dataset *dataset;
    struct profdb_stripe_cursor cursor;
    const struct profdb_lane *lane;
    int64_t first, last;                              /* the calls that start in it */
    PROFDB_ARRAY(struct profdb_clipped_call) clipped; /* by falling id */
    PROFDB_ARRAY(size_t) open;                        /* scratch: indexes into those */
};

void profdb_window_cleanup(struct profdb_window *window);

profdb_error *profdb_window_place(struct profdb_window *window, const struct profdb_lane *lane);

/* Reads any call of the lane. */
profdb_error *profdb_window_read(struct profdb_window *window, int64_t id,
                                 struct profdb_call *call);

/* The first of the lane's calls from `low` to `last` that starts at `time` or later; one past
 * `last` if there is none. */
profdb_error *profdb_window_first_starting(struct profdb_window *window, int64_t low, int64_t last,
                                           int64_t time, int64_t *id);

/* Cuts the times and costs of one of the clipped calls to the window. */
void profdb_window_clip(const struct profdb_window *window, int64_t self, struct profdb_call *call);
