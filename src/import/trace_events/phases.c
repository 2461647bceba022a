#include "import/trace_events/phases.h"

#include "base/attrs.h"
#include "base/number.h"
#include "import/format.h"
#include "import/ties.h"

enum {
    MAX_EMPTY_CALLS = 1024,
    UNFINISHED = -1000, /* the duration, in ns, that Perfetto gives a call that never ended */
};

void profdb_trace_cleanup(struct profdb_trace *trace)
{
    profdb_trace_names_cleanup(&trace->names);
    profdb_trace_samples_cleanup(&trace->samples);
    profdb_trace_chunks_cleanup(&trace->chunks);
    profdb_buffer_cleanup(&trace->source_attrs);
    profdb_buffer_cleanup(&trace->async_id);
    profdb_buffer_cleanup(&trace->begin_ts_text);
    free(trace->empty_calls.items);
}

profdb_error *profdb_trace_expect_calls(struct profdb_trace *trace)
{
    trace->has_calls = true;
    for (size_t i = 0; i < trace->empty_calls.count; i++)
        PROFDB_TRY(profdb_sink_event(trace->names.sink, &trace->empty_calls.items[i]));
    trace->empty_calls.count = 0;
    return NULL;
}

static inline profdb_error *add_call(struct profdb_trace *trace, const struct profdb_event *call)
{
    if (!trace->has_calls) {
        if (call->type == PROFDB_EVENT_WHOLE && !call->duration && !call->attrs.length &&
            trace->empty_calls.count < MAX_EMPTY_CALLS)
            return PROFDB_PUSH(&trace->empty_calls, *call);
        PROFDB_TRY(profdb_trace_expect_calls(trace));
    }
    return profdb_sink_event(trace->names.sink, call);
}

/* Fills in all but the type, which must be set, and what only a whole event has. */
static inline profdb_error *convert(struct profdb_trace *trace,
                                    const struct profdb_trace_event *event,
                                    struct profdb_event *call)
{
    call->time = event->times[PROFDB_TRACE_START];
    if (call->time == PROFDB_UNKNOWN)
        return PROFDB_BAD_INPUT("an event of phase %c has no \"ts\"",
                                *event->texts[PROFDB_TRACE_PHASE].data);
    call->cpu = event->times[PROFDB_TRACE_CPU_START];
    call->has_cpu = call->cpu != PROFDB_UNKNOWN;
    call->attrs = (struct profdb_text){event->args.data, event->args.length};
    PROFDB_TRY(profdb_trace_thread(&trace->names, event, &call->thread));

    bool is_end = call->type == PROFDB_EVENT_END;
    call->function = PROFDB_NONE;
    if (!profdb_trace_text(event, PROFDB_TRACE_NAME).length && is_end)
        return NULL;
    return profdb_trace_event_function(&trace->names, event, is_end, &call->function);
}

static bool has_text(const struct profdb_trace_event *event, enum profdb_trace_text which,
                     const char *text)
{
    return profdb_text_is(profdb_trace_text(event, which), text);
}

static inline void note_begin_or_end(struct profdb_trace *trace, const struct profdb_event *call)
{
    trace->has_begin = call->type == PROFDB_EVENT_BEGIN;
    trace->begin_thread = call->thread;
    trace->begin_time = call->time;
}

static double microseconds(struct profdb_text ts_text, int64_t time)
{
    double stated;
    return profdb_number_real(ts_text, &stated) ? stated : (double)time / 1000;
}

/* Adds a begin or end where its time, or the latest begin's, may have been rounded. */
static profdb_error *add_rounded_event(struct profdb_trace *trace,
                                       const struct profdb_trace_event *event,
                                       struct profdb_event *call)
{
    struct profdb_text ts_text = profdb_trace_text(event, PROFDB_TRACE_TS_TEXT);
    if (call->type == PROFDB_EVENT_END && trace->has_begin && call->thread == trace->begin_thread &&
        call->time - 1 <= trace->begin_time) {
        double begin = microseconds(profdb_buffer_text(&trace->begin_ts_text), trace->begin_time);
        call->goes_first = profdb_end_is_tied((microseconds(ts_text, call->time) - begin) * 1000);
    }
    if (call->goes_first) {
        call->time = trace->begin_time;
        PROFDB_TRY(profdb_sink_repair(trace->names.sink, PROFDB_REPAIR_TIED_END, 1));
    } else {
        note_begin_or_end(trace, call);
        profdb_buffer_set(&trace->begin_ts_text, ts_text);
        PROFDB_TRY(profdb_buffer_check(&trace->begin_ts_text));
    }
    return add_call(trace, call);
}

/* clang's "Total Frontend", and the span that PyTorch draws over its whole trace. */
static bool is_summary(const struct profdb_trace_event *event)
{
    struct profdb_text name = profdb_trace_text(event, PROFDB_TRACE_NAME), average;
    if (has_text(event, PROFDB_TRACE_PID, "Spans"))
        return profdb_text_starts(name, "PyTorch Profiler");
    return event->args.length && profdb_text_starts(name, "Total ") &&
           profdb_attrs_find(profdb_buffer_text(&event->args), profdb_text_of("avg ms"), &average);
}

static profdb_error *add_whole(struct profdb_trace *trace, const struct profdb_trace_event *event)
{
    struct profdb_sink *sink = trace->names.sink;
    if (is_summary(event))
        return profdb_sink_routine(sink, "producer's summary: not a call", 1);
    struct profdb_event call = {.type = PROFDB_EVENT_WHOLE};
    PROFDB_TRY(convert(trace, event, &call));
    call.duration = event->times[PROFDB_TRACE_DURATION];
    call.cpu = event->times[PROFDB_TRACE_CPU_DURATION];
    call.has_cpu = call.cpu >= 0;
    if (call.duration == UNFINISHED) {
        call.duration = PROFDB_UNKNOWN;
    } else if (call.duration == PROFDB_UNKNOWN && call.has_cpu) {
        call.duration = call.cpu;
        PROFDB_TRY(profdb_sink_repair(sink, "call with no duration: given its CPU time", 1));
    } else if (call.duration < 0 && call.duration != PROFDB_UNKNOWN) {
        call.duration = 0;
        PROFDB_TRY(profdb_sink_repair(sink, "call with a negative duration: given none", 1));
    }
    return add_call(trace, &call);
}

static profdb_error *add_pending_source(struct profdb_trace *trace)
{
    if (!trace->has_source)
        return NULL;
    PROFDB_TRY(profdb_buffer_check(&trace->source_attrs));
    trace->source.attrs = profdb_buffer_text(&trace->source_attrs);
    trace->has_source = false;
    return add_call(trace, &trace->source);
}

/* clang writes each header's begin and end together, inner headers first, all with one id. Only as
 * whole events do two with the same start keep their own attributes. */
static profdb_error *add_source(struct profdb_trace *trace, const struct profdb_event *call)
{
    struct profdb_event *source = &trace->source;
    if (call->type == PROFDB_EVENT_END && trace->has_source && call->thread == source->thread &&
        call->time >= source->time &&
        !__builtin_sub_overflow(call->time, source->time, &source->duration)) {
        source->type = PROFDB_EVENT_WHOLE;
        source->has_cpu = false;
        profdb_attrs_merge(&trace->source_attrs, call->attrs);
        return add_pending_source(trace);
    }
    PROFDB_TRY(add_pending_source(trace));
    if (call->type == PROFDB_EVENT_END)
        return add_call(trace, call);
    *source = *call;
    trace->has_source = true;
    profdb_buffer_set(&trace->source_attrs, call->attrs);
    return NULL;
}

static profdb_error *add_async(struct profdb_trace *trace, const struct profdb_trace_event *event,
                               enum profdb_event_type type)
{
    static const enum profdb_trace_text id_parts[] = {PROFDB_TRACE_CATEGORY, PROFDB_TRACE_SCOPE,
                                                      PROFDB_TRACE_ID};
    struct profdb_event call = {.type = type};
    PROFDB_TRY(convert(trace, event, &call));
    if (has_text(event, PROFDB_TRACE_CATEGORY, "Source") &&
        has_text(event, PROFDB_TRACE_NAME, "Source"))
        return add_source(trace, &call);
    if (event->id_scope == PROFDB_TRACE_GLOBAL_ID)
        PROFDB_TRY(profdb_sink_thread(trace->names.sink, (struct profdb_text){0},
                                      (struct profdb_text){0}, &call.thread));
    profdb_buffer_clear(&trace->async_id);
    for (size_t i = 0; i < PROFDB_COUNT(id_parts); i++) {
        profdb_buffer_append(&trace->async_id, profdb_trace_text(event, id_parts[i]));
        profdb_buffer_put(&trace->async_id, '\0');
    }
    if (event->id_scope == PROFDB_TRACE_LOCAL_ID) {
        profdb_buffer_put(&trace->async_id, '\0');
        profdb_buffer_append(&trace->async_id, profdb_trace_text(event, PROFDB_TRACE_PID));
    }
    PROFDB_TRY(profdb_buffer_check(&trace->async_id));
    PROFDB_TRY(profdb_trace_expect_calls(trace));
    return profdb_sink_async_event(trace->names.sink, &call, profdb_buffer_text(&trace->async_id));
}

/* An event that is not a call still shows how long its thread lived. */
static profdb_error *count_non_call(struct profdb_trace *trace,
                                    const struct profdb_trace_event *event, const char *what)
{
    struct profdb_event tick = {.type = PROFDB_EVENT_TICK,
                                .time = event->times[PROFDB_TRACE_START]};
    if (tick.time != PROFDB_UNKNOWN) {
        PROFDB_TRY(profdb_trace_thread(&trace->names, event, &tick.thread));
        PROFDB_TRY(profdb_sink_event(trace->names.sink, &tick));
    }
    return profdb_sink_routine(trace->names.sink, what, 1);
}

static profdb_error *add_other(struct profdb_trace *trace, const struct profdb_trace_event *event,
                               char phase)
{
    if (phase == 'P' && profdb_trace_text(event, PROFDB_TRACE_FRAME).length)
        return profdb_trace_samples_add(&trace->samples, event);
    if (profdb_trace_is_chunk(event, phase))
        return profdb_trace_chunks_add(&trace->chunks, event);
    if (!phase && !event->present && !event->args.length &&
        event->times[PROFDB_TRACE_START] == PROFDB_UNKNOWN)
        return NULL; /* a last {}, written to follow the last comma */
    if (!phase || !strchr("iIRnTpCstfPNODVvc()=", phase))
        return profdb_sink_repair(trace->names.sink, "event with no known phase: skipped", 1);
    return count_non_call(trace, event,
                          strchr("iIRnTp", phase) ? PROFDB_ROUTINE_INSTANT
                          : strchr("stf", phase)  ? "flow event: not a call"
                          : phase == 'C'          ? PROFDB_ROUTINE_COUNTER
                                                  : "event of another phase: not a call");
}

profdb_error *profdb_trace_add(struct profdb_trace *trace, const struct profdb_trace_event *event)
{
    struct profdb_text stated = profdb_trace_text(event, PROFDB_TRACE_PHASE);
    char phase = (char)(stated.length == 1 ? *stated.data : '\0');
    if ((phase == 'B') |
        (phase == 'E')) { /* one branch, since the processor cannot predict B or E */
        struct profdb_event call = {.type = phase == 'B' ? PROFDB_EVENT_BEGIN : PROFDB_EVENT_END};
        PROFDB_TRY(convert(trace, event, &call));
        if (event->present >> PROFDB_TRACE_TS_TEXT & 1 || trace->begin_ts_text.length)
            return add_rounded_event(trace, event, &call);
        note_begin_or_end(trace, &call);
        return add_call(trace, &call);
    }
    switch (phase) {
    case 'X':
        return add_whole(trace, event);
    case 'b':
    case 'S':
        return add_async(trace, event, PROFDB_EVENT_BEGIN);
    case 'e':
    case 'F':
        return add_async(trace, event, PROFDB_EVENT_END);
    case 'M':
        return profdb_trace_metadata(&trace->names, event);
    default:
        return add_other(trace, event, phase);
    }
}

profdb_error *profdb_trace_finish(struct profdb_trace *trace)
{
    struct profdb_sink *sink = trace->names.sink;
    PROFDB_TRY(add_pending_source(trace));
    if (trace->has_calls || (!trace->samples.count && !trace->chunks.count)) {
        PROFDB_TRY(profdb_trace_expect_calls(trace));
        profdb_sink_allow_samples(sink);
    }
    PROFDB_TRY(profdb_sink_routine(sink, "event of no length among samples: left out",
                                   (int64_t)trace->empty_calls.count));
    PROFDB_TRY(profdb_trace_chunks_finish(&trace->chunks, trace->has_calls));
    return trace->samples.count ? profdb_trace_samples_finish(&trace->samples) : NULL;
}
