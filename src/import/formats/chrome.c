/* Trace event JSON: {"traceEvents":[...]}, a bare array of events, or one event a line.
 *
 * This file finds the events; import/trace_events/ reads them. A file that stops anywhere keeps
 * the events that are whole.
 */
#include "import/format.h"
#include "import/head.h"
#include "import/trace_events/ftrace.h"

struct reader {
    struct profdb_json json;
    struct profdb_trace_event event;
    struct profdb_trace trace;
    bool stops_between_events;
};

static void profdb_reader_cleanup(struct reader *reader)
{
    profdb_json_cleanup(&reader->json);
    profdb_trace_event_cleanup(&reader->event);
    profdb_trace_cleanup(&reader->trace);
}

static enum profdb_match recognise(struct profdb_text head)
{
    struct profdb_text rest = profdb_text_trim(head);
    if (profdb_text_strip_prefix(&rest, "[")) {
        do
            rest = profdb_text_trim(rest);
        while (profdb_text_strip_prefix(&rest, ","));
        if (profdb_text_starts(rest, "{") && profdb_text_contains(rest, "\"ph\""))
            return PROFDB_MATCH_LIKELY;
        bool empty = !rest.length || profdb_text_is(rest, "]");
        return empty || profdb_text_starts(rest, "{\"") ? PROFDB_MATCH_MAYBE : PROFDB_MATCH_NO;
    }
    if (!profdb_text_starts(rest, "{"))
        return PROFDB_MATCH_NO;
    if (profdb_head_has_key(head, "traceEvents") || profdb_head_has_key(head, "stackFrames") ||
        profdb_head_has_key(head, "systemTraceEvents"))
        return PROFDB_MATCH_CERTAIN;
    if (profdb_head_has_key(head, "ph"))
        return PROFDB_MATCH_LIKELY;
    /* The events may come after some other long member. */
    return head.length == PROFDB_HEAD_SIZE ? PROFDB_MATCH_MAYBE : PROFDB_MATCH_NO;
}

static inline profdb_error *read_event(struct reader *reader)
{
    if (!profdb_trace_event_read(&reader->event, &reader->json))
        return NULL;
    return profdb_trace_add(&reader->trace, &reader->event);
}

/* Whether the input ends here without any error so far. */
static bool stops_here(struct reader *reader)
{
    struct profdb_json *json = &reader->json;
    if (profdb_json_peek(json) == PROFDB_JSON_END && !json->error)
        reader->stops_between_events = true;
    return reader->stops_between_events;
}

/* Tracers that print one event at a time leave a comma after the last, and no closing bracket. */
static profdb_error *read_array(struct reader *reader)
{
    struct profdb_json *json = &reader->json;
    for (profdb_json_array(json);
         !stops_here(reader) && !json->error && !profdb_json_accept(json, ']');) {
        if (profdb_json_accept(json, ',')) {
            json->stray_commas++;
            continue;
        }
        PROFDB_TRY(read_event(reader));
        while (memcmp(json->input->at, ",\n{", 3) == 0 && !json->error) {
            json->input->at += 2;
            PROFDB_TRY(read_event(reader));
        }
        if (stops_here(reader) || profdb_json_accept(json, ']'))
            break;
        if (!profdb_json_accept(json, ','))
            profdb_json_expected(json, "',' or ']'");
    }
    json->just_opened = false;
    return NULL;
}

static profdb_error *read_samples(struct reader *reader)
{
    struct profdb_json *json = &reader->json;
    for (profdb_json_array(json);
         profdb_json_element(json) && profdb_trace_event_read(&reader->event, json);)
        PROFDB_TRY(profdb_trace_samples_add(&reader->trace.samples, &reader->event));
    return NULL;
}

static profdb_error *read_object(struct reader *reader)
{
    struct profdb_json *json = &reader->json;
    for (PROFDB_EACH_MEMBER(key, json)) {
        bool samples = profdb_text_is(key, "samples"), frames = profdb_text_is(key, "stackFrames");
        if (profdb_text_is(key, "traceEvents"))
            PROFDB_TRY(read_array(reader));
        else if (profdb_text_is(key, "systemTraceEvents"))
            PROFDB_TRY(profdb_trace_read_ftrace(&reader->trace, json));
        else if (samples && profdb_json_peek(json) == PROFDB_JSON_ARRAY)
            PROFDB_TRY(read_samples(reader));
        else if (frames && profdb_json_peek(json) == PROFDB_JSON_OBJECT)
            PROFDB_TRY(profdb_trace_samples_read_frames(&reader->trace.samples, json));
        else
            profdb_json_skip(json);
    }
    return NULL;
}

static profdb_error *read_trace(const struct profdb_source *source)
{
    PROFDB_AUTO(reader)
    struct reader reader = {
        .json = {.input = source->input, .repairs_punctuation = true},
        .trace = {.names = {.sink = source->sink},
                  .samples = {.names = &reader.trace.names},
                  .chunks = {.names = &reader.trace.names}},
    };
    struct profdb_json *json = &reader.json;
    struct profdb_text head = profdb_text_between(source->input->at, source->input->end);
    bool by_lines = profdb_head_has_key(head, "ph") && !profdb_head_has_key(head, "traceEvents");
    for (enum profdb_json_type next; (next = profdb_json_peek(json)) != PROFDB_JSON_END;) {
        if (next == PROFDB_JSON_ARRAY)
            PROFDB_TRY(read_array(&reader));
        else
            PROFDB_TRY(by_lines ? read_event(&reader) : read_object(&reader));
        for (bool first = true; profdb_json_accept(json, ','); first = false)
            json->stray_commas += !first;
    }
    bool cut_short = json->ended_early && !reader.stops_between_events;
    if (json->ended_early)
        profdb_error_free(profdb_json_check(json));
    PROFDB_TRY(profdb_source_finish_json(source, json));
    PROFDB_TRY(profdb_sink_repair(source->sink, PROFDB_REPAIR_CUT_SHORT, cut_short));
    PROFDB_TRY(profdb_sink_repair(source->sink,
                                  "trace without its closing bracket: kept every event",
                                  reader.stops_between_events));
    return profdb_trace_finish(&reader.trace);
}

const struct profdb_format profdb_format_chrome = {
    .name = "chrome",
    .title = "trace event JSON",
    .recognise = recognise,
    .read = read_trace,
};
