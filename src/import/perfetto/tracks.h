/* A trace's tracks, and the slices on them.
 *
 *     PROFDB_TRY(profdb_perfetto_track_descriptor(tracks, bytes));
 *     PROFDB_TRY(profdb_perfetto_track_add(tracks, track, stamp, &event, async_id));
 *     PROFDB_TRY(profdb_perfetto_tracks_finish(tracks));
 *
 * A slice on a thread's track is a call, and any other an async span. But in a trace that has no
 * such calls, as converters write them, each track is a thread. That is known only at the end, and
 * a track's descriptor may come late too. So all but the events of known threads wait in a spool.
 */
#pragma once

#include "base/spool.h"
#include "import/perfetto/clocks.h"
#include "import/trace_events/phases.h"

struct profdb_perfetto_track {
    uint64_t uuid, parent; /* the parent is 0 if it has none */
    int64_t pid;           /* PROFDB_UNKNOWN unless it is a process or a thread */
    uint32_t thread;       /* the sink's, or PROFDB_NONE */
    uint32_t name;         /* in `names`, or PROFDB_NONE */
    bool is_thread;
    bool is_waiting;  /* some events are in the spool, so later ones must follow them there */
    int64_t cpu_unit; /* in ns, of a counter of a thread's CPU time; else 0 */
    bool is_incremental;
};

/* Set the first two, and zero the rest. */
struct profdb_perfetto_tracks {
    struct profdb_trace *trace;
    struct profdb_perfetto_clocks *clocks;
    PROFDB_ARRAY(struct profdb_perfetto_track) all;
    struct profdb_map by_uuid, by_thread;
    struct profdb_intern names;
    struct profdb_spool *waiting;
    bool has_thread_calls;
};

/* Each gives an index in `all`. */
profdb_error *profdb_perfetto_track_of_uuid(struct profdb_perfetto_tracks *tracks, uint64_t uuid,
                                            uint32_t *track);
profdb_error *profdb_perfetto_track_of_thread(struct profdb_perfetto_tracks *tracks, int64_t pid,
                                              int64_t tid, uint32_t *track);

/* Each reads the message of that name. */
profdb_error *profdb_perfetto_track_descriptor(struct profdb_perfetto_tracks *tracks,
                                               struct profdb_text bytes);
profdb_error *profdb_perfetto_process_descriptor(struct profdb_sink *sink, struct profdb_text bytes,
                                                 int64_t *pid);

struct profdb_perfetto_thread_descriptor {
    int64_t pid, tid, time_us, thread_time_us;
    uint32_t thread;
};

profdb_error *profdb_perfetto_thread_descriptor(struct profdb_sink *sink, struct profdb_text bytes,
                                                struct profdb_perfetto_thread_descriptor *read);

/* Fills in the event's thread and time. With an `async_id`, it is an async span of the track's
 * process, which nests only with others of that id. */
profdb_error *profdb_perfetto_track_add(struct profdb_perfetto_tracks *tracks, uint32_t index,
                                        struct profdb_perfetto_stamp stamp,
                                        struct profdb_event *event, struct profdb_text async_id);

profdb_error *profdb_perfetto_tracks_finish(struct profdb_perfetto_tracks *tracks);
void profdb_perfetto_tracks_cleanup(struct profdb_perfetto_tracks *tracks);

/* Converts a time once the whole trace is read, and counts one whose clock is still unrelated. */
profdb_error *profdb_perfetto_final_time(struct profdb_perfetto_tracks *tracks,
                                         struct profdb_perfetto_stamp stamp, int64_t *time);
