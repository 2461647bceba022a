/* Measuring what the hooks cost, so that the import can take it off.
 *
 *     if (recorder->stream.wants_costs)
 *         profdb_trace_calibrate(recorder);
 *
 * It times the real hooks, in the program's own process and mode, on a recorder whose records are
 * thrown away. A busy thread measures again with each large chunk, since the cost changes with the
 * processor's speed and its other work. Slow paths are not estimated: each times itself.
 */
#pragma once

#include "trace/recorder.h"

/* This recorder's own compiler hooks. In a library that is loaded late, their public names lead to
 * the C library's empty ones. */
extern const struct profdb_trace_hooks {
    void (*enter)(void *function, void *caller);
    void (*exit)(void *function, void *caller);
} profdb_trace_hooks;

/* Writes the latest costs to the recorder's stream, which must be the thread's and busy. */
void profdb_trace_calibrate(struct profdb_trace_recorder *recorder);

void profdb_trace_calibration_after_fork(void);
void profdb_trace_calibration_free(void);
