#include "store/calls/pairing.h"

#include "base/attrs.h"
#include "store/calls/numbering.h"

struct pass {
    struct profdb_pairing *pairing;
    struct profdb_numbering *numbering;
    struct profdb_spool *spool;
    const uint32_t *signatures;
    int64_t opened, stray_ends, stray_annotations, closed_inside, cpu_went_back;
};

void profdb_pairing_cleanup(struct profdb_pairing *pairing)
{
    free(pairing->stack.items);
    free(pairing->open_counts.items);
    profdb_buffer_cleanup(&pairing->attrs);
    profdb_buffer_cleanup(&pairing->merged);
}

static struct profdb_text innermost_attrs(const struct profdb_pairing *pairing)
{
    size_t offset = PROFDB_LAST(&pairing->stack).attrs_offset;
    return (struct profdb_text){profdb_buffer_string(&pairing->attrs) + offset,
                                pairing->attrs.length - offset};
}

static profdb_error *annotate(struct profdb_pairing *pairing, struct profdb_text attrs)
{
    struct profdb_text held = innermost_attrs(pairing);
    if (held.length) {
        profdb_buffer_clear(&pairing->merged);
        profdb_buffer_append(&pairing->merged, held);
        profdb_attrs_merge(&pairing->merged, attrs);
        PROFDB_TRY(profdb_buffer_check(&pairing->merged));
        if (pairing->merged.length > PROFDB_MAX_ATTRS)
            return profdb_attrs_too_long();
        attrs = profdb_buffer_text(&pairing->merged);
        profdb_buffer_truncate(&pairing->attrs, pairing->attrs.length - held.length);
    }
    profdb_buffer_append(&pairing->attrs, attrs);
    return profdb_buffer_check(&pairing->attrs);
}

static profdb_error *open_call(struct pass *pass, const struct profdb_event *event)
{
    struct profdb_pairing *pairing = pass->pairing;
    if (pairing->stack.count == PROFDB_MAX_DEPTH)
        return profdb_stack_too_deep();
    PROFDB_TRY(PROFDB_PUSH(&pairing->stack,
                           (struct profdb_open_call){event->function, event->time, event->cpu,
                                                     pass->opened++, pairing->attrs.length}));
    pairing->open_counts.items[pass->signatures[event->function]]++;
    if (event->attrs.length)
        PROFDB_TRY(annotate(pairing, event->attrs));
    return pass->numbering ? profdb_numbering_open(pass->numbering, event->function, event->time,
                                                   (struct profdb_text){0})
                           : NULL;
}

static profdb_error *close_innermost(struct pass *pass, int64_t time, int64_t cpu_clock,
                                     enum profdb_ending ending)
{
    struct profdb_pairing *pairing = pass->pairing;
    const struct profdb_open_call *call = &PROFDB_LAST(&pairing->stack);
    struct profdb_span span = {call->function, (uint32_t)pairing->stack.count, call->start, time,
                               PROFDB_UNKNOWN, innermost_attrs(pairing),       ending};
    if (cpu_clock != PROFDB_UNKNOWN && call->cpu_clock != PROFDB_UNKNOWN &&
        (__builtin_sub_overflow(cpu_clock, call->cpu_clock, &span.cpu) || span.cpu < 0)) {
        span.cpu = PROFDB_UNKNOWN;
        pass->cpu_went_back++;
    }
    PROFDB_TRY(pass->numbering ? profdb_numbering_close(pass->numbering, time, span.cpu, span.attrs)
                               : profdb_events_spool_span(pairing->events, pass->spool, 0,
                                                          call->ordinal, &span));
    pairing->open_counts.items[pass->signatures[call->function]]--;
    profdb_buffer_truncate(&pairing->attrs, call->attrs_offset);
    pairing->stack.count--;
    return NULL;
}

static profdb_error *end_call(struct pass *pass, const struct profdb_event *event)
{
    struct profdb_pairing *pairing = pass->pairing;
    bool named = event->function != PROFDB_NONE;
    uint32_t signature = named ? pass->signatures[event->function] : PROFDB_NONE;
    if (!pairing->stack.count || (named && !pairing->open_counts.items[signature])) {
        pass->stray_ends++;
        return NULL;
    }
    for (; named && pass->signatures[PROFDB_LAST(&pairing->stack).function] != signature;
         pass->closed_inside++)
        PROFDB_TRY(close_innermost(pass, event->time, event->cpu, PROFDB_ENDING_OF_CALLER));
    if (event->attrs.length)
        PROFDB_TRY(annotate(pairing, event->attrs));
    return close_innermost(pass, event->time, event->cpu, PROFDB_ENDING_STATED);
}

profdb_error *profdb_pairing_run(struct profdb_pairing *pairing, uint32_t lane,
                                 struct profdb_numbering *numbering, struct profdb_spool *spool)
{
    struct profdb_events *events = pairing->events;
    struct pass pass = {.pairing = pairing,
                        .numbering = numbering,
                        .spool = spool,
                        .signatures = events->catalog->signatures.items};
    PROFDB_TRY(PROFDB_EXTEND(&pairing->open_counts, events->catalog->signatures.count));
    for (const struct profdb_record *record; (record = profdb_events_peek(events->edges, lane));
         profdb_spool_pop(events->edges)) {
        struct profdb_event event = profdb_events_decode(record);
        if (event.type == PROFDB_EVENT_BEGIN)
            PROFDB_TRY(open_call(&pass, &event));
        else if (event.type == PROFDB_EVENT_END)
            PROFDB_TRY(end_call(&pass, &event));
        else if (pairing->stack.count)
            PROFDB_TRY(annotate(pairing, event.attrs));
        else
            pass.stray_annotations++;
    }
    PROFDB_TRY(profdb_spool_check(events->edges));

    struct profdb_sink *sink = pairing->sink;
    PROFDB_TRY(profdb_sink_repair(sink, PROFDB_REPAIR_STRAY_END, pass.stray_ends));
    PROFDB_TRY(profdb_sink_repair(sink, PROFDB_REPAIR_NO_END, pass.closed_inside));
    PROFDB_TRY(profdb_sink_repair(sink, "attribute set outside any call: skipped",
                                  pass.stray_annotations));
    PROFDB_TRY(profdb_sink_repair(sink, "call whose CPU clock goes back: left without CPU time",
                                  pass.cpu_went_back));
    /* Spans are counted when they are nested, as a whole event may end them sooner. */
    if (numbering)
        PROFDB_TRY(
            profdb_sink_repair(sink, PROFDB_REPAIR_LEFT_OPEN, (int64_t)pairing->stack.count));
    while (pairing->stack.count)
        PROFDB_TRY(close_innermost(&pass, events->timelines.items[lane].last_time, PROFDB_UNKNOWN,
                                   PROFDB_ENDING_OF_THREAD));
    return NULL;
}
