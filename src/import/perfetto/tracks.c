#include "import/perfetto/tracks.h"

#include "import/protobuf.h"

enum {
    TRACK_UUID = 1,
    TRACK_NAME = 2,
    TRACK_PROCESS = 3,
    TRACK_THREAD = 4,
    TRACK_PARENT = 5,
    TRACK_COUNTER = 8,
    TRACK_STATIC_NAME = 10,
    TRACK_ATRACE_NAME = 13,
    PROCESS_PID = 1,
    PROCESS_NAME = 6,
    THREAD_PID = 1,
    THREAD_TID = 2,
    THREAD_NAME = 5,
    THREAD_TIME_US = 6,
    THREAD_THREAD_TIME_US = 7,
    COUNTER_TYPE = 1,
    COUNTER_UNIT = 4,
    COUNTER_IS_INCREMENTAL = 5,
    TYPE_THREAD_TIME = 1,
    MOST_ANCESTORS = 64, /* that are searched for a track's process */
};

/* The payload of a waiting event, which its async id and its attributes follow. */
struct waiting_event {
    struct profdb_perfetto_stamp stamp;
    int64_t duration, cpu;
    uint32_t type, function, has_cpu, id_length;
};

void profdb_perfetto_tracks_cleanup(struct profdb_perfetto_tracks *tracks)
{
    free(tracks->all.items);
    profdb_map_cleanup(&tracks->by_uuid);
    profdb_map_cleanup(&tracks->by_thread);
    profdb_intern_cleanup(&tracks->names);
    profdb_spool_free(tracks->waiting);
}

/* ---- Threads and processes ---- */

profdb_error *profdb_perfetto_process_descriptor(struct profdb_sink *sink, struct profdb_text bytes,
                                                 int64_t *pid)
{
    struct profdb_protobuf_field process[PROCESS_NAME + 1];
    PROFDB_TRY(profdb_protobuf_fields(bytes, process, PROFDB_COUNT(process)));
    *pid = (int32_t)process[PROCESS_PID].value;
    return profdb_sink_name_numbered_process(sink, *pid, process[PROCESS_NAME].bytes);
}

profdb_error *profdb_perfetto_thread_descriptor(struct profdb_sink *sink, struct profdb_text bytes,
                                                struct profdb_perfetto_thread_descriptor *read)
{
    struct profdb_protobuf_field thread[THREAD_THREAD_TIME_US + 1];
    PROFDB_TRY(profdb_protobuf_fields(bytes, thread, PROFDB_COUNT(thread)));
    *read = (struct profdb_perfetto_thread_descriptor){
        .pid = (int32_t)thread[THREAD_PID].value,
        .tid = (int64_t)thread[THREAD_TID].value,
        .time_us = (int64_t)thread[THREAD_TIME_US].value,
        .thread_time_us = (int64_t)thread[THREAD_THREAD_TIME_US].value};
    PROFDB_TRY(profdb_sink_numbered_thread(sink, read->pid, read->tid, &read->thread));
    struct profdb_text name = thread[THREAD_NAME].bytes;
    return name.length ? profdb_sink_name_thread(sink, read->thread, name) : NULL;
}

/* ---- Tracks ---- */

static struct profdb_perfetto_track new_track(uint64_t uuid)
{
    return (struct profdb_perfetto_track){uuid, .pid = PROFDB_UNKNOWN, .thread = PROFDB_NONE,
                                          .name = PROFDB_NONE};
}

profdb_error *profdb_perfetto_track_of_uuid(struct profdb_perfetto_tracks *tracks, uint64_t uuid,
                                            uint32_t *track)
{
    return PROFDB_FIND_OR_PUSH(&tracks->by_uuid, uuid, &tracks->all, track, new_track(uuid));
}

profdb_error *profdb_perfetto_track_of_thread(struct profdb_perfetto_tracks *tracks, int64_t pid,
                                              int64_t tid, uint32_t *track)
{
    PROFDB_TRY(PROFDB_FIND_OR_PUSH(&tracks->by_thread,
                                   profdb_map_pair((uint32_t)pid, (uint32_t)tid), &tracks->all,
                                   track, new_track(0)));
    struct profdb_perfetto_track *found = &tracks->all.items[*track];
    if (found->is_thread)
        return NULL;
    found->is_thread = true;
    found->pid = pid;
    return profdb_sink_numbered_thread(tracks->trace->names.sink, pid, tid, &found->thread);
}

profdb_error *profdb_perfetto_track_descriptor(struct profdb_perfetto_tracks *tracks,
                                               struct profdb_text bytes)
{
    struct profdb_sink *sink = tracks->trace->names.sink;
    struct profdb_protobuf_field fields[TRACK_ATRACE_NAME + 1];
    uint64_t counter[COUNTER_IS_INCREMENTAL + 1];
    uint32_t index;
    PROFDB_TRY(profdb_protobuf_fields(bytes, fields, PROFDB_COUNT(fields)));
    PROFDB_TRY(
        profdb_protobuf_scalars(fields[TRACK_COUNTER].bytes, counter, PROFDB_COUNT(counter)));
    PROFDB_TRY(profdb_perfetto_track_of_uuid(tracks, fields[TRACK_UUID].value, &index));
    struct profdb_perfetto_track *track = &tracks->all.items[index];
    track->parent = fields[TRACK_PARENT].value;
    if (counter[COUNTER_TYPE] == TYPE_THREAD_TIME) {
        track->cpu_unit = counter[COUNTER_UNIT] ? (int64_t)counter[COUNTER_UNIT] : 1;
        track->is_incremental = counter[COUNTER_IS_INCREMENTAL];
    }
    size_t name = fields[TRACK_NAME].number          ? TRACK_NAME
                  : fields[TRACK_STATIC_NAME].number ? TRACK_STATIC_NAME
                                                     : TRACK_ATRACE_NAME;
    if (fields[name].number)
        PROFDB_TRY(profdb_intern_add(&tracks->names, fields[name].bytes, &track->name));
    if (fields[TRACK_PROCESS].number)
        PROFDB_TRY(
            profdb_perfetto_process_descriptor(sink, fields[TRACK_PROCESS].bytes, &track->pid));
    if (!fields[TRACK_THREAD].number)
        return NULL;
    struct profdb_perfetto_thread_descriptor thread;
    PROFDB_TRY(profdb_perfetto_thread_descriptor(sink, fields[TRACK_THREAD].bytes, &thread));
    track->is_thread = true;
    track->pid = thread.pid;
    track->thread = thread.thread;
    return NULL;
}

/* ---- Events ---- */

profdb_error *profdb_perfetto_track_add(struct profdb_perfetto_tracks *tracks, uint32_t index,
                                        struct profdb_perfetto_stamp stamp,
                                        struct profdb_event *event, struct profdb_text async_id)
{
    struct profdb_sink *sink = tracks->trace->names.sink;
    struct profdb_perfetto_track *track = &tracks->all.items[index];
    bool has_time = profdb_perfetto_convert(tracks->clocks, stamp, &event->time);
    event->thread = track->thread;
    if (event->type == PROFDB_EVENT_TICK)
        return track->is_thread && has_time ? profdb_sink_event(sink, event) : NULL;
    tracks->trace->has_calls = true;
    if (track->is_thread && has_time && !track->is_waiting && !async_id.length) {
        tracks->has_thread_calls = true;
        return profdb_sink_event(sink, event);
    }
    track->is_waiting |= !async_id.length;
    if (!tracks->waiting)
        PROFDB_TRY(profdb_spool_new(profdb_sink_folder(sink), &tracks->waiting));
    struct waiting_event waiting = {
        stamp,          event->duration,          event->cpu, event->type, event->function,
        event->has_cpu, (uint32_t)async_id.length};
    profdb_spool_prefix(tracks->waiting, PROFDB_BYTES(waiting));
    profdb_spool_prefix(tracks->waiting, async_id);
    return profdb_spool_add(tracks->waiting,
                            &(struct profdb_record){.tag = index, .payload = event->attrs});
}

profdb_error *profdb_perfetto_final_time(struct profdb_perfetto_tracks *tracks,
                                         struct profdb_perfetto_stamp stamp, int64_t *time)
{
    if (profdb_perfetto_convert(tracks->clocks, stamp, time))
        return NULL;
    return profdb_sink_repair(tracks->trace->names.sink,
                              "event on a clock that no snapshot relates: kept its time as it is",
                              1);
}

static int64_t process_of(const struct profdb_perfetto_tracks *tracks,
                          const struct profdb_perfetto_track *track)
{
    for (int i = 0; i < MOST_ANCESTORS && track->pid == PROFDB_UNKNOWN && track->parent; i++) {
        uint32_t parent = profdb_map_get(&tracks->by_uuid, track->parent);
        if (parent == PROFDB_NONE)
            break;
        track = &tracks->all.items[parent];
    }
    return track->pid;
}

/* Gives a track that is no thread's a thread of its own, or else one of its process. */
static profdb_error *assign_thread(struct profdb_perfetto_tracks *tracks,
                                   struct profdb_perfetto_track *track)
{
    struct profdb_sink *sink = tracks->trace->names.sink;
    track->is_thread = !tracks->has_thread_calls;
    PROFDB_TRY(profdb_sink_numbered_thread(sink, process_of(tracks, track),
                                           track->is_thread ? (int64_t)track->uuid : PROFDB_UNKNOWN,
                                           &track->thread));
    if (!track->is_thread || track->name == PROFDB_NONE)
        return NULL;
    return profdb_sink_name_thread(sink, track->thread,
                                   profdb_intern_text(&tracks->names, track->name));
}

static profdb_error *add_waiting(struct profdb_perfetto_tracks *tracks,
                                 const struct profdb_record *record)
{
    struct profdb_sink *sink = tracks->trace->names.sink;
    struct profdb_perfetto_track *track = &tracks->all.items[record->tag];
    struct waiting_event waiting;
    struct profdb_text attrs = profdb_record_split(record, &waiting, sizeof waiting);
    struct profdb_text id = profdb_text_take(&attrs, waiting.id_length);
    if (track->thread == PROFDB_NONE)
        PROFDB_TRY(assign_thread(tracks, track));
    struct profdb_event event = {
        (enum profdb_event_type)waiting.type, track->thread,      waiting.function, waiting.has_cpu,
        .duration = waiting.duration,         .cpu = waiting.cpu, .attrs = attrs};
    PROFDB_TRY(profdb_perfetto_final_time(tracks, waiting.stamp, &event.time));
    if (track->is_thread && !id.length)
        return profdb_sink_event(sink, &event);
    id = id.length ? id : PROFDB_BYTES(track->uuid);
    if (event.type != PROFDB_EVENT_WHOLE)
        return profdb_sink_async_event(sink, &event, id);
    event.type = PROFDB_EVENT_BEGIN;
    PROFDB_TRY(profdb_sink_async_event(sink, &event, id));
    event.type = PROFDB_EVENT_END;
    event.time = profdb_clock_add(event.time, event.duration);
    return profdb_sink_async_event(sink, &event, id);
}

profdb_error *profdb_perfetto_tracks_finish(struct profdb_perfetto_tracks *tracks)
{
    if (!tracks->waiting)
        return NULL;
    for (size_t i = 0; i < tracks->all.count; i++)
        tracks->has_thread_calls |=
            tracks->all.items[i].is_thread && tracks->all.items[i].is_waiting;
    for (PROFDB_EACH_RECORD(record, tracks->waiting))
        PROFDB_TRY(add_waiting(tracks, record));
    return NULL;
}
