#include "import/trace_events/samples.h"

#include "base/number.h"
#include "import/format.h"

struct held_sample {
    int64_t time; /* PROFDB_UNKNOWN if it has none */
    int64_t weight;
    uint32_t thread, frame;
};

void profdb_trace_samples_cleanup(struct profdb_trace_samples *samples)
{
    profdb_intern_cleanup(&samples->ids);
    free(samples->frames.items);
    profdb_spool_free(samples->held);
}

static profdb_error *find_frame(struct profdb_trace_samples *samples, struct profdb_text id,
                                uint32_t *frame)
{
    PROFDB_TRY(profdb_intern_add(&samples->ids, id, frame));
    return PROFDB_EXTEND(&samples->frames, (size_t)*frame + 1);
}

profdb_error *profdb_trace_samples_add(struct profdb_trace_samples *samples,
                                       const struct profdb_trace_event *event)
{
    struct held_sample added = {.time = event->times[PROFDB_TRACE_START], .weight = 1};
    struct profdb_text stated = profdb_trace_text(event, PROFDB_TRACE_WEIGHT);
    if (stated.length && (!profdb_number_scaled(stated, 0, &added.weight) || added.weight < 0))
        return PROFDB_BAD_INPUT("a sample's weight is \"%.*s\", not a count", PROFDB_SHOW(stated));
    PROFDB_TRY(profdb_trace_thread(samples->names, event, &added.thread));
    PROFDB_TRY(find_frame(samples, profdb_trace_text(event, PROFDB_TRACE_FRAME), &added.frame));
    if (!samples->held)
        PROFDB_TRY(profdb_spool_new(profdb_sink_folder(samples->names->sink), &samples->held));
    samples->count++;
    return profdb_spool_add(samples->held, &(struct profdb_record){.payload = PROFDB_BYTES(added)});
}

/* Hermes names a frame by where it was sampled, and gives its function's own line apart. */
static profdb_error *find_function(struct profdb_trace_names *names, struct profdb_text name,
                                   struct profdb_text category, int64_t line,
                                   struct profdb_trace_node *node)
{
    struct profdb_identity frame;
    if (!profdb_frame_unpack_sampled(name, &frame))
        return profdb_trace_function(names, name, category, &node->function);
    node->line = frame.line;
    frame.library = category;
    frame.line = MAX(line, 0);
    return profdb_sink_function(names->sink, &frame, &node->function);
}

static profdb_error *read_frame(struct profdb_trace_samples *samples, struct profdb_json *json,
                                uint32_t place)
{
    PROFDB_AUTO(buffer) struct profdb_buffer name = {0}, category = {0};
    struct profdb_trace_node frame = {.defined = true, .parent = PROFDB_NONE, .path = PROFDB_NONE};
    struct profdb_text parent;
    int64_t line = 0;
    for (PROFDB_EACH_MEMBER(key, json)) {
        if (profdb_text_is(key, "name"))
            profdb_buffer_append(&name, profdb_json_scalar(json));
        else if (profdb_text_is(key, "category"))
            profdb_buffer_append(&category, profdb_json_scalar(json));
        else if (profdb_text_is(key, "funcLine"))
            line = profdb_json_scaled(json, 0);
        else if (!profdb_text_is(key, "parent"))
            profdb_json_skip(json);
        else if ((parent = profdb_json_scalar(json)).length)
            PROFDB_TRY(find_frame(samples, parent, &frame.parent));
    }
    if (json->error)
        return NULL;
    PROFDB_TRY(profdb_buffer_check(&name));
    PROFDB_TRY(profdb_buffer_check(&category));
    PROFDB_TRY(find_function(samples->names, profdb_buffer_text(&name),
                             profdb_buffer_text(&category), line, &frame));
    samples->frames.items[place] = frame;
    return NULL;
}

profdb_error *profdb_trace_samples_read_frames(struct profdb_trace_samples *samples,
                                               struct profdb_json *json)
{
    for (PROFDB_EACH_MEMBER(id, json)) {
        uint32_t place;
        PROFDB_TRY(find_frame(samples, id, &place));
        PROFDB_TRY(read_frame(samples, json, place));
    }
    return NULL;
}

/* Gives the frame, and those above it, their paths. */
static profdb_error *resolve(struct profdb_trace_samples *samples, uint32_t leaf)
{
    PROFDB_AUTO(array) PROFDB_ARRAY(uint32_t) pending = {0};
    struct profdb_trace_node *frames = samples->frames.items;
    uint32_t at = leaf;
    for (; at != PROFDB_NONE && (!frames[at].defined || frames[at].path == PROFDB_NONE);
         at = frames[at].parent) {
        struct profdb_text id = profdb_intern_text(&samples->ids, at);
        if (!frames[at].defined)
            return PROFDB_BAD_INPUT("a sample needs frame \"%.*s\", which stackFrames lacks",
                                    PROFDB_SHOW(id));
        if (pending.count == samples->frames.count)
            return PROFDB_BAD_INPUT("frame \"%.*s\" of stackFrames is its own ancestor",
                                    PROFDB_SHOW(id));
        PROFDB_TRY(PROFDB_PUSH(&pending, at));
    }
    for (uint32_t path = at == PROFDB_NONE ? at : frames[at].path; pending.count;) {
        struct profdb_trace_node *frame = &frames[pending.items[--pending.count]];
        PROFDB_TRY(profdb_sink_path(samples->names->sink, path, frame->function, &frame->path));
        path = frame->path;
    }
    return NULL;
}

profdb_error *profdb_trace_samples_finish(struct profdb_trace_samples *samples)
{
    struct profdb_sink *sink = samples->names->sink;
    struct profdb_sample sample = {.calls = PROFDB_UNKNOWN};
    PROFDB_TRY(profdb_sink_metric(sink, profdb_text_of("samples"), profdb_text_of("count"),
                                  &sample.metric));
    for (PROFDB_EACH_RECORD(record, samples->held)) {
        struct held_sample held;
        profdb_record_split(record, &held, sizeof held);
        PROFDB_TRY(resolve(samples, held.frame));
        sample.thread = held.thread;
        sample.path = samples->frames.items[held.frame].path;
        sample.line = samples->frames.items[held.frame].line;
        sample.timing = held.time == PROFDB_UNKNOWN ? PROFDB_SAMPLE_UNTIMED : PROFDB_SAMPLE_INSTANT;
        sample.time = held.time;
        sample.self = held.weight;
        PROFDB_TRY(profdb_sink_sample(sink, &sample));
    }
    return NULL;
}
