#include "store/calls/pairing.h"

#include "base/attrs.h"

struct open_call {
    uint32_t function;
    uint32_t tag; /* of its begin's record */
    int64_t start;
    int64_t cpu_clock;
    int64_t overhead;
    int64_t ordinal; /* how many calls of the lane began before it */
    size_t attrs_offset;
};

struct pairing {
    struct profdb_numbering *numbering;
    struct profdb_spool *spool;
    const uint32_t *without_library;
    uint32_t *open_counts; /* by function without its library */
    PROFDB_ARRAY(struct open_call) stack;
    struct profdb_buffer attrs; /* of the open calls, end to end */
    int64_t overhead;           /* at the latest event */
    int64_t opened, stray_ends, stray_annotations, closed_inside, cpu_went_back;
};

static void profdb_pairing_cleanup(struct pairing *pairing)
{
    free(pairing->stack.items);
    profdb_buffer_cleanup(&pairing->attrs);
}

static struct profdb_text innermost_attrs(const struct pairing *pairing)
{
    size_t offset = PROFDB_LAST(&pairing->stack).attrs_offset;
    return (struct profdb_text){profdb_buffer_string(&pairing->attrs) + offset,
                                pairing->attrs.length - offset};
}

static profdb_error *annotate(struct pairing *pairing, struct profdb_text attrs)
{
    size_t offset = PROFDB_LAST(&pairing->stack).attrs_offset;
    if (offset == pairing->attrs.length)
        profdb_buffer_append(&pairing->attrs, attrs);
    else
        profdb_attrs_merge_at(&pairing->attrs, offset, attrs);
    PROFDB_TRY(profdb_buffer_check(&pairing->attrs));
    return pairing->attrs.length - offset > PROFDB_MAX_ATTRS ? profdb_attrs_too_long() : NULL;
}

static profdb_error *begin_call(struct pairing *pairing, const struct profdb_event *event,
                                uint32_t tag)
{
    if (pairing->stack.count == PROFDB_MAX_DEPTH)
        return profdb_stack_too_deep();
    PROFDB_TRY(
        PROFDB_PUSH(&pairing->stack,
                    (struct open_call){event->function, tag, event->time, event->cpu,
                                       event->overhead, pairing->opened++, pairing->attrs.length}));
    pairing->open_counts[pairing->without_library[event->function]]++;
    if (event->attrs.length)
        PROFDB_TRY(annotate(pairing, event->attrs));
    return pairing->numbering ? profdb_numbering_open(pairing->numbering, event->function,
                                                      event->time, (struct profdb_text){0})
                              : NULL;
}

static profdb_error *close_innermost(struct pairing *pairing, int64_t time, int64_t cpu_clock,
                                     enum profdb_ending ending)
{
    const struct open_call *call = &PROFDB_LAST(&pairing->stack);
    struct profdb_span span = {call->function, (uint32_t)pairing->stack.count,
                               call->start,    time,
                               PROFDB_UNKNOWN, innermost_attrs(pairing),
                               ending,         call->tag & PROFDB_TAG_FOLLOWS_WHOLE};
    if (cpu_clock != PROFDB_UNKNOWN && call->cpu_clock != PROFDB_UNKNOWN &&
        (__builtin_sub_overflow(cpu_clock, call->cpu_clock, &span.cpu) || span.cpu < 0)) {
        span.cpu = PROFDB_UNKNOWN;
        pairing->cpu_went_back++;
    }
    PROFDB_TRY(pairing->numbering
                   ? profdb_numbering_close(pairing->numbering, time, span.cpu,
                                            pairing->overhead - call->overhead, span.attrs)
                   : profdb_span_spool(pairing->spool, 0, call->ordinal, &span));
    pairing->open_counts[pairing->without_library[call->function]]--;
    profdb_buffer_truncate(&pairing->attrs, call->attrs_offset);
    pairing->stack.count--;
    return NULL;
}

static profdb_error *end_call(struct pairing *pairing, const struct profdb_event *event)
{
    bool named = event->function != PROFDB_NONE;
    uint32_t bare = named ? pairing->without_library[event->function] : PROFDB_NONE;
    if (!pairing->stack.count || (named && !pairing->open_counts[bare])) {
        pairing->stray_ends++;
        return NULL;
    }
    for (; named && pairing->without_library[PROFDB_LAST(&pairing->stack).function] != bare;
         pairing->closed_inside++)
        PROFDB_TRY(close_innermost(pairing, event->time, event->cpu, PROFDB_ENDING_OF_CALLER));
    if (event->attrs.length)
        PROFDB_TRY(annotate(pairing, event->attrs));
    return close_innermost(pairing, event->time, event->cpu, PROFDB_ENDING_STATED);
}

profdb_error *profdb_pair_events(struct profdb_events *events, uint32_t lane, uint32_t *open_counts,
                                 struct profdb_numbering *numbering, struct profdb_spool *spool)
{
    PROFDB_AUTO(pairing)
    struct pairing pairing = {numbering, spool, events->catalog->without_library.items,
                              .open_counts = open_counts};
    bool has_overhead = profdb_events_have_overhead(events, lane);
    for (const struct profdb_record *record;
         (record = profdb_spool_peek_group(events->unpaired, lane));
         profdb_spool_pop(events->unpaired)) {
        struct profdb_event event = profdb_events_decode(record);
        if (has_overhead) {
            event.attrs = profdb_record_split(&(struct profdb_record){.payload = event.attrs},
                                              &event.overhead, sizeof event.overhead);
            pairing.overhead = event.overhead;
        }
        if (event.type == PROFDB_EVENT_BEGIN)
            PROFDB_TRY(begin_call(&pairing, &event, record->tag));
        else if (event.type == PROFDB_EVENT_END)
            PROFDB_TRY(end_call(&pairing, &event));
        else if (pairing.stack.count)
            PROFDB_TRY(annotate(&pairing, event.attrs));
        else
            pairing.stray_annotations++;
    }
    PROFDB_TRY(profdb_spool_check(events->unpaired));

    struct profdb_repairs *repairs = &events->catalog->repairs;
    PROFDB_TRY(
        profdb_repairs_add(repairs, "end of a call that is not open: skipped", pairing.stray_ends));
    PROFDB_TRY(profdb_repairs_add(repairs, PROFDB_REPAIR_NO_END, pairing.closed_inside));
    PROFDB_TRY(profdb_repairs_add(repairs, "attribute set outside any call: skipped",
                                  pairing.stray_annotations));
    PROFDB_TRY(profdb_repairs_add(repairs, "call whose CPU clock goes back: left without CPU time",
                                  pairing.cpu_went_back));
    /* Spans are counted when they are nested, as a whole event may end them sooner. */
    if (numbering)
        PROFDB_TRY(
            profdb_repairs_add(repairs, PROFDB_REPAIR_LEFT_OPEN, (int64_t)pairing.stack.count));
    while (pairing.stack.count)
        PROFDB_TRY(close_innermost(&pairing, events->timelines.items[lane].last_time,
                                   PROFDB_UNKNOWN, PROFDB_ENDING_OF_THREAD));
    return NULL;
}
