/* Keeps the single samples of a new run of kind `stacks`, for table `_sample`.
 *
 *     PROFDB_TRY(profdb_sample_times_add(&times, sample));      for each sample, in any order
 *     PROFDB_TRY(profdb_sample_times_prepare(&times));
 *     PROFDB_TRY(profdb_sample_times_store(&times, paths));     inside the transaction
 *
 * A run keeps times only if all of its samples have one, since a window would miss the others.
 */
#pragma once

#include "store/calls/events.h"
#include "store/run/paths.h"

/* Set `events`, and zero the rest. */
struct profdb_sample_times {
    struct profdb_events *events; /* is told each time, and finds time 0 as it does for calls */
    struct profdb_spool *spool;   /* NULL while no sample has a time */
    bool some_lack_time;
};

profdb_error *profdb_sample_times_add(struct profdb_sample_times *times,
                                      const struct profdb_sample *sample);

/* Drops the times if some samples have none. */
profdb_error *profdb_sample_times_prepare(struct profdb_sample_times *times);

/* Writes the samples, and the run's origin and duration. All paths must have their rows,
 * and the events their origins. */
profdb_error *profdb_sample_times_store(struct profdb_sample_times *times,
                                        const struct profdb_path_rows *paths);
void profdb_sample_times_cleanup(struct profdb_sample_times *times);
