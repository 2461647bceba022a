#include "import/perfetto/track_event.h"

#include "base/json_writer.h"
#include "base/limits.h"

enum event_field {
    TIME_DELTA_US = 1,
    THREAD_TIME_DELTA_US = 2,
    CATEGORY_ID = 3,
    ANNOTATION = 4,
    TASK_EXECUTION = 5,
    LEGACY = 6,
    TYPE = 9,
    NAME_ID = 10,
    TRACK = 11,
    COUNTER_VALUE = 12,
    TIME_US = 16,
    THREAD_TIME_US = 17,
    CATEGORY = 22,
    NAME = 23,
    COUNTER = 31,
};

enum legacy_field {
    LEGACY_NAME_ID = 1,
    LEGACY_PHASE = 2,
    LEGACY_DURATION_US = 3,
    LEGACY_THREAD_DURATION_US = 4,
    LEGACY_ID = 6,
    LEGACY_ID_SCOPE = 7,
    LEGACY_LOCAL_ID = 10,
    LEGACY_GLOBAL_ID = 11,
    LEGACY_PID = 18,
    LEGACY_TID = 19,
};

struct event {
    struct profdb_perfetto_sequence *sequence;
    struct profdb_perfetto_stamp stamp;
    bool has_stamp, has_track;
    char phase;
    uint64_t track, name_id;
    struct profdb_text name, legacy;
    struct profdb_event call;
};

void profdb_perfetto_events_cleanup(struct profdb_perfetto_events *events)
{
    profdb_buffer_cleanup(&events->attrs.json);
    profdb_buffer_cleanup(&events->categories);
    profdb_buffer_cleanup(&events->async_id);
    free(events->category_ids.items);
    free(events->counters.items);
    free(events->counter_values.items);
}

static void add_category(struct profdb_perfetto_events *events, struct profdb_text category)
{
    profdb_buffer_puts(&events->categories, events->categories.length ? "," : "");
    profdb_buffer_append(&events->categories, category);
}

/* Gives ns. A delta moves the sequence's sum, and an absolute time does not. */
static int64_t microseconds(const struct profdb_protobuf_field *field, bool is_delta, int64_t *sum)
{
    if (is_delta)
        *sum = profdb_clock_add(*sum, (int64_t)field->value);
    return profdb_clock_scale(is_delta ? (uint64_t)*sum : field->value, 1000);
}

static profdb_error *read_field(struct profdb_perfetto_events *events, struct event *event,
                                const struct profdb_protobuf_field *field)
{
    switch (field->number) {
    case TIME_DELTA_US:
    case TIME_US:
        event->has_stamp = true;
        event->stamp = (struct profdb_perfetto_stamp){
            microseconds(field, field->number == TIME_DELTA_US, &event->sequence->time_us),
            PROFDB_CLOCK_MONOTONIC};
        return NULL;
    case THREAD_TIME_DELTA_US:
    case THREAD_TIME_US:
        event->call.has_cpu = true;
        event->call.cpu = microseconds(field, field->number == THREAD_TIME_DELTA_US,
                                       &event->sequence->thread_time_us);
        return NULL;
    case CATEGORY_ID:
        return profdb_protobuf_repeated(field, &events->category_ids);
    case ANNOTATION:
        return profdb_perfetto_debug_annotation(&events->attrs, field->bytes);
    case TASK_EXECUTION:
        return profdb_perfetto_task_execution(&events->attrs, field->bytes);
    case LEGACY:
        event->legacy = field->bytes;
        return NULL;
    case TYPE:
        event->phase = "\0BEIC"[field->value <= 4 ? field->value : 0];
        return NULL;
    case NAME_ID:
        event->name_id = field->value;
        return NULL;
    case TRACK:
        event->has_track = true;
        event->track = field->value;
        return NULL;
    case COUNTER_VALUE:
        return profdb_protobuf_repeated(field, &events->counter_values);
    case CATEGORY:
        add_category(events, field->bytes);
        return NULL;
    case NAME:
        event->name = field->bytes;
        return NULL;
    case COUNTER:
        return profdb_protobuf_repeated(field, &events->counters);
    default:
        return NULL;
    }
}

/* A thread's CPU time is one of the counters whose values an event may carry. */
static void read_cpu_time(struct profdb_perfetto_events *events, struct event *event)
{
    const profdb_protobuf_numbers *counters =
        events->counters.count ? &events->counters : &event->sequence->default_counters;
    for (size_t i = 0; i < events->counter_values.count && i < counters->count; i++) {
        uint32_t index = profdb_map_get(&events->tracks->by_uuid, counters->items[i]);
        if (index == PROFDB_NONE || !events->tracks->all.items[index].cpu_unit)
            continue;
        const struct profdb_perfetto_track *counter = &events->tracks->all.items[index];
        int64_t *sum = &event->sequence->thread_time;
        *sum = profdb_clock_add(counter->is_incremental ? *sum : 0,
                                (int64_t)events->counter_values.items[i]);
        event->call.has_cpu = true;
        event->call.cpu = profdb_clock_scale((uint64_t)*sum, counter->cpu_unit);
    }
}

static profdb_error *find_texts(struct profdb_perfetto_events *events, struct event *event)
{
    for (size_t i = 0; i < events->category_ids.count; i++) {
        struct profdb_text category;
        PROFDB_TRY(profdb_perfetto_text(event->sequence, PROFDB_INTERNED_CATEGORY,
                                        events->category_ids.items[i], &category));
        if (events->categories.length > PROFDB_MAX_NAME)
            return profdb_name_too_long();
        add_category(events, category);
    }
    events->category_ids.count = 0;
    if (event->name_id)
        PROFDB_TRY(profdb_perfetto_text(event->sequence, PROFDB_INTERNED_NAME, event->name_id,
                                        &event->name));
    return profdb_buffer_check(&events->categories);
}

/* Most events have an interned name and one interned category, which need not be read again. */
static profdb_error *find_function(struct profdb_perfetto_events *events, struct event *event)
{
    struct profdb_perfetto_sequence *sequence = event->sequence;
    uint32_t name = 0, category = PROFDB_NONE, *function = &event->call.function;
    bool is_interned =
        event->name_id && events->category_ids.count <= 1 && !events->categories.length;
    if (is_interned) {
        PROFDB_TRY(profdb_perfetto_lookup(sequence, PROFDB_INTERNED_NAME, event->name_id, &name));
        if (events->category_ids.count)
            PROFDB_TRY(profdb_perfetto_lookup(sequence, PROFDB_INTERNED_CATEGORY,
                                              *events->category_ids.items, &category));
        *function = profdb_map_get(&sequence->functions, profdb_map_pair(name, category));
        if (*function != PROFDB_NONE)
            return NULL;
    }
    PROFDB_TRY(find_texts(events, event));
    PROFDB_TRY(profdb_trace_function(&events->tracks->trace->names, event->name,
                                     profdb_buffer_text(&events->categories), function));
    return is_interned
               ? profdb_map_put(&sequence->functions, profdb_map_pair(name, category), *function)
               : NULL;
}

static profdb_error *find_track(struct profdb_perfetto_events *events, const struct event *event,
                                uint32_t *track)
{
    const struct profdb_perfetto_sequence *sequence = event->sequence;
    /* Chromium gives an event that has only a phase the track 0, and means its own thread. */
    bool has_type = event->phase;
    if (event->track || (event->has_track && has_type))
        return profdb_perfetto_track_of_uuid(events->tracks, event->track, track);
    if (!sequence->default_track && sequence->has_thread)
        return profdb_perfetto_track_of_thread(events->tracks, sequence->pid, sequence->tid, track);
    return profdb_perfetto_track_of_uuid(events->tracks, sequence->default_track, track);
}

/* ---- Events that have a phase ---- */

static struct profdb_protobuf_field legacy_id(const struct profdb_protobuf_field *legacy)
{
    return legacy[legacy[LEGACY_LOCAL_ID].number    ? LEGACY_LOCAL_ID
                  : legacy[LEGACY_GLOBAL_ID].number ? LEGACY_GLOBAL_ID
                                                    : LEGACY_ID];
}

/* As in JSON, an id holds within its category and scope, and a local one within its process. */
static profdb_error *make_async_id(struct profdb_perfetto_events *events, struct event *event,
                                   const struct profdb_protobuf_field *legacy, uint32_t track)
{
    struct profdb_protobuf_field id = legacy_id(legacy);
    PROFDB_TRY(find_texts(events, event));
    profdb_buffer_set(&events->async_id, profdb_buffer_text(&events->categories));
    profdb_buffer_put(&events->async_id, '\0');
    profdb_buffer_append(&events->async_id, legacy[LEGACY_ID_SCOPE].bytes);
    profdb_buffer_append(&events->async_id, PROFDB_BYTES(id.value));
    if (id.number == LEGACY_LOCAL_ID)
        profdb_buffer_append(&events->async_id, PROFDB_BYTES(events->tracks->all.items[track].pid));
    return profdb_buffer_check(&events->async_id);
}

/* V8 writes its CPU profiles as events of phase P. */
static profdb_error *add_profile_part(struct profdb_perfetto_events *events, struct event *event,
                                      const struct profdb_protobuf_field *legacy, uint32_t index)
{
    const struct profdb_perfetto_track *track = &events->tracks->all.items[index];
    struct profdb_trace_chunk chunk = {.thread = track->thread, .args = event->call.attrs};
    PROFDB_TRY(find_texts(events, event));
    chunk.is_first = profdb_text_is(event->name, "Profile");
    if (!track->is_thread || !chunk.args.length ||
        !(chunk.is_first || profdb_text_is(event->name, "ProfileChunk")))
        return profdb_sink_routine(events->tracks->trace->names.sink, PROFDB_ROUTINE_INSTANT, 1);
    const uint64_t id[] = {(uint64_t)track->pid, legacy_id(legacy).value};
    chunk.profile = PROFDB_BYTES(id);
    profdb_perfetto_convert(events->tracks->clocks, event->stamp, &chunk.time);
    return profdb_trace_chunks_keep(&events->tracks->trace->chunks, &chunk);
}

static profdb_error *read_legacy(struct profdb_perfetto_events *events, struct event *event,
                                 uint32_t *track)
{
    struct profdb_protobuf_field legacy[LEGACY_TID + 1];
    PROFDB_TRY(profdb_protobuf_fields(event->legacy, legacy, PROFDB_COUNT(legacy)));
    if (!event->phase)
        event->phase = (char)legacy[LEGACY_PHASE].value;
    if (!event->name_id)
        event->name_id = legacy[LEGACY_NAME_ID].value;
    if (legacy[LEGACY_PID].number || legacy[LEGACY_TID].number)
        PROFDB_TRY(profdb_perfetto_track_of_thread(
            events->tracks,
            legacy[LEGACY_PID].number ? (int32_t)legacy[LEGACY_PID].value
                                      : events->tracks->all.items[*track].pid,
            (int32_t)legacy[legacy[LEGACY_TID].number ? LEGACY_TID : LEGACY_PID].value, track));
    if (event->phase == 'X') {
        event->call.duration = MAX(profdb_clock_scale(legacy[LEGACY_DURATION_US].value, 1000), 0);
        event->call.cpu = profdb_clock_scale(legacy[LEGACY_THREAD_DURATION_US].value, 1000);
        event->call.has_cpu = legacy[LEGACY_THREAD_DURATION_US].number && event->call.cpu >= 0;
    }
    if (event->phase == 'P')
        return add_profile_part(events, event, legacy, *track);
    return profdb_is_one_of(event->phase, "beSF") ? make_async_id(events, event, legacy, *track)
                                                  : NULL;
}

static profdb_error *add_event(struct profdb_perfetto_events *events, struct event *event)
{
    struct profdb_event *call = &event->call;
    uint32_t track;
    PROFDB_TRY(find_track(events, event, &track));
    if (event->legacy.length)
        PROFDB_TRY(read_legacy(events, event, &track));
    char phase = event->phase;
    bool is_named = event->name_id || event->name.length;
    call->type = phase == 'B' || phase == 'b' || phase == 'S'   ? PROFDB_EVENT_BEGIN
                 : phase == 'E' || phase == 'e' || phase == 'F' ? PROFDB_EVENT_END
                 : phase == 'X'                                 ? PROFDB_EVENT_WHOLE
                                                                : PROFDB_EVENT_TICK;
    if (call->type == PROFDB_EVENT_TICK && phase != 'P')
        PROFDB_TRY(
            profdb_sink_routine(events->tracks->trace->names.sink,
                                phase == 'C' ? PROFDB_ROUTINE_COUNTER : PROFDB_ROUTINE_INSTANT, 1));
    /* The end of a slice closes the innermost one, whatever its name. */
    if (call->type == PROFDB_EVENT_END ? is_named && events->async_id.length
                                       : call->type != PROFDB_EVENT_TICK)
        PROFDB_TRY(find_function(events, event));
    return profdb_perfetto_track_add(events->tracks, track, event->stamp, call,
                                     profdb_buffer_text(&events->async_id));
}

profdb_error *profdb_perfetto_track_event(struct profdb_perfetto_events *events,
                                          struct profdb_perfetto_sequence *sequence,
                                          const struct profdb_perfetto_stamp *stamp,
                                          struct profdb_text bytes)
{
    /* Clearing all of the struct at once would take a tenth of the time of reading an event. */
    struct event event;
    event.sequence = sequence;
    event.stamp = stamp ? *stamp : (struct profdb_perfetto_stamp){0};
    event.has_stamp = stamp;
    event.has_track = false;
    event.phase = 0;
    event.track = event.name_id = 0;
    event.name = event.legacy = (struct profdb_text){0};
    event.call = (struct profdb_event){.function = PROFDB_NONE};
    events->attrs.sequence = sequence;
    profdb_buffer_clear(&events->attrs.json);
    profdb_buffer_clear(&events->categories);
    profdb_buffer_clear(&events->async_id);
    events->category_ids.count = events->counters.count = events->counter_values.count = 0;
    struct profdb_protobuf message = profdb_protobuf_of(bytes);
    for (struct profdb_protobuf_field field; profdb_protobuf_next(&message, &field);)
        PROFDB_TRY(read_field(events, &event, &field));
    PROFDB_TRY(profdb_protobuf_check(&message));
    read_cpu_time(events, &event);
    if (!event.has_stamp)
        return profdb_sink_repair(events->tracks->trace->names.sink,
                                  "event without a time: skipped", 1);
    profdb_json_end_object(&events->attrs.json);
    PROFDB_TRY(profdb_buffer_check(&events->attrs.json));
    event.call.attrs = profdb_buffer_text(&events->attrs.json);
    return add_event(events, &event);
}
