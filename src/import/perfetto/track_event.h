/* Reads a TrackEvent: the begin or end of a slice, or an event that came from Chromium's older
 * macros and has a phase, as in trace event JSON. */
#pragma once

#include "import/perfetto/annotations.h"
#include "import/perfetto/tracks.h"

/* Set `tracks`, and zero the rest, which is room for one event's parts. */
struct profdb_perfetto_events {
    struct profdb_perfetto_tracks *tracks;
    struct profdb_perfetto_attrs attrs;
    struct profdb_buffer categories, async_id;
    profdb_protobuf_numbers category_ids, counters, counter_values;
};

/* `stamp` is NULL if the packet has no timestamp. */
profdb_error *profdb_perfetto_track_event(struct profdb_perfetto_events *events,
                                          struct profdb_perfetto_sequence *sequence,
                                          const struct profdb_perfetto_stamp *stamp,
                                          struct profdb_text bytes);
void profdb_perfetto_events_cleanup(struct profdb_perfetto_events *events);
