/* A thread of begins and ends alone is nested by pairing them. A thread with whole events is nested
 * by time, with its pairs, if it has any, made into spans first.
 *
 * A call covers its start but not its end, so one of no length contains nothing. Only begins and
 * ends, which have an order of their own, can say otherwise.
 *
 * A call on a side lane adds to its thread's time, so only a real overlap goes there. Any other
 * overlap is removed by shortening one of the two calls; classify_overlap() tells which.
 */
#include "store/calls/nesting.h"

#include "store/calls/pairing.h"
#include "store/calls/side_lanes.h"

struct open_call {
    int64_t start, end;
    int64_t stated_end; /* before any clipping */
    int64_t cpu;
    uint32_t level;
    uint32_t function;
};

/* What to make of a call that starts inside another and ends after it. */
enum overlap {
    ENDS_LATE,    /* it is the other's child, and is clipped to it */
    STARTS_EARLY, /* it follows the other, which ends where it starts */
    REAL,
};

/* An overlap is taken for an error of measurement only if it is short, and also a small part of a
 * call's length. The divisors give those parts. */
enum {
    MAX_ERROR_NS = 100000,
    LATE_END_DIVISOR = 20,
    EARLY_START_DIVISOR = 100,
    /* A short call may end late by a larger part, up to the time it takes to record an event. */
    SHORT_CALL_DIVISOR = 4,
    RECORDING_NS = 10000,
};

typedef PROFDB_ARRAY(struct open_call) call_stack;

/* One thread that is nested by time. */
struct nesting {
    struct profdb_events *events;
    struct profdb_numbering *numbering;
    uint32_t lane;
    int64_t tick; /* the resolution of the file's times, in ns */
    bool async;
    bool children_first;        /* the file lists a call after its children */
    struct profdb_spool *pairs; /* NULL if there are none */
    call_stack stack;
    call_stack side_stack; /* the open calls of the latest side lane */
    struct profdb_side_lanes side_lanes;
    PROFDB_ARRAY(struct profdb_span) ties; /* whole events of one start and length */
    struct profdb_buffer tie_attrs;
    int64_t clipped, cut, moved_aside, left_open, closed_with_caller;
};

static void profdb_nesting_cleanup(struct nesting *nesting)
{
    profdb_spool_free(nesting->pairs);
    profdb_side_lanes_cleanup(&nesting->side_lanes);
    profdb_buffer_cleanup(&nesting->tie_attrs);
    free(nesting->stack.items);
    free(nesting->side_stack.items);
    free(nesting->ties.items);
}

static bool is_over(const struct open_call *caller, const struct profdb_span *span)
{
    bool paired_within = caller->level && caller->level < span->level && span->end == caller->end;
    return caller->end <= span->start && !paired_within;
}

/* Closes the calls that are over when the span starts, or with NULL all of them. */
static profdb_error *close_before(struct nesting *nesting, const struct profdb_span *span)
{
    call_stack *stack = &nesting->stack;
    for (; stack->count && (!span || is_over(&PROFDB_LAST(stack), span)); stack->count--)
        PROFDB_TRY(profdb_numbering_close(nesting->numbering, PROFDB_LAST(stack).end,
                                          PROFDB_LAST(stack).cpu, 0, (struct profdb_text){0}));
    return NULL;
}

static bool fits(const struct nesting *nesting, const call_stack *stack,
                 const struct profdb_span *span)
{
    return !stack->count || span->end <= PROFDB_LAST(stack).stated_end + nesting->tick;
}

static enum profdb_call_kind kind_of(const struct nesting *nesting, uint32_t function)
{
    const struct profdb_events *events = nesting->events;
    if (nesting->async)
        return PROFDB_CALL_CONCURRENT;
    return function < events->call_kinds.count ? events->call_kinds.items[function]
                                               : PROFDB_CALL_UNSPECIFIED;
}

static bool ends_late_by_error(const struct nesting *nesting, const struct open_call *caller,
                               const struct profdb_span *span)
{
    int64_t length = span->end - span->start, outside = span->end - caller->stated_end;
    if (nesting->stack.count > 1)
        return outside <= MAX_ERROR_NS &&
               outside < length / (outside <= RECORDING_NS ? SHORT_CALL_DIVISOR : LATE_END_DIVISOR);
    /* Nothing shows that two outermost calls share a stack. They may be concurrent requests, of
     * which the second ends about as much later as it starts. */
    return outside <= RECORDING_NS && outside < length / LATE_END_DIVISOR &&
           outside < (span->start - caller->start) / LATE_END_DIVISOR;
}

static enum overlap classify_overlap(const struct nesting *nesting, const struct open_call *caller,
                                     const struct profdb_span *span)
{
    enum profdb_call_kind outer = kind_of(nesting, caller->function);
    enum profdb_call_kind inner = kind_of(nesting, span->function);
    if (outer == PROFDB_CALL_CONCURRENT || inner == PROFDB_CALL_CONCURRENT)
        return REAL;
    int64_t length = span->end - span->start, outer_length = caller->end - caller->start;
    int64_t inside = caller->end - span->start, outside = span->end - caller->stated_end;
    int64_t shorter = MIN(length, outer_length);
    if (ends_late_by_error(nesting, caller, span))
        return ENDS_LATE;
    if (inside <= nesting->tick ||
        (inside <= MAX_ERROR_NS && inside < shorter / EARLY_START_DIVISOR))
        return STARTS_EARLY;
    if (outer == PROFDB_CALL_REGION || inner == PROFDB_CALL_REGION)
        return outside <= inside ? ENDS_LATE : STARTS_EARLY; /* whichever loses less */
    return inner == PROFDB_CALL_FRAME ? ENDS_LATE : REAL;
}

/* Ends the open calls that the span follows, and says whether it then belongs on the thread. */
static profdb_error *resolve_overlaps(struct nesting *nesting, const struct profdb_span *span,
                                      bool *stays_on_thread)
{
    call_stack *stack = &nesting->stack;
    for (*stays_on_thread = true; !fits(nesting, stack, span); stack->count--, nesting->cut++) {
        enum overlap overlap = classify_overlap(nesting, &PROFDB_LAST(stack), span);
        if (overlap != STARTS_EARLY) {
            *stays_on_thread = overlap == ENDS_LATE;
            break;
        }
        PROFDB_TRY(profdb_numbering_close(nesting->numbering, span->start, PROFDB_LAST(stack).cpu,
                                          0, (struct profdb_text){0}));
    }
    return NULL;
}

/* A call whose end is not stated lasts no longer than the call that it starts in. */
static void infer_end(struct nesting *nesting, struct profdb_span *span)
{
    int64_t last_time = nesting->events->timelines.items[nesting->lane].last_time;
    if (span->end == PROFDB_UNKNOWN)
        span->end = last_time;
    if (nesting->stack.count && PROFDB_LAST(&nesting->stack).end < span->end)
        span->end = PROFDB_LAST(&nesting->stack).end;
    if (span->ending == PROFDB_ENDING_OF_CALLER)
        return; /* the pairing has counted it */
    nesting->left_open += span->end == last_time;
    nesting->closed_with_caller += span->end != last_time;
}

/* Clips the span to the innermost call, and makes it the innermost. */
static profdb_error *push(struct nesting *nesting, call_stack *stack, struct profdb_span *span)
{
    int64_t stated_end = span->end;
    if (stack->count && span->end > PROFDB_LAST(stack).end) {
        span->end = PROFDB_LAST(stack).end;
        nesting->clipped++;
    }
    if (stack->count == PROFDB_MAX_DEPTH)
        return profdb_stack_too_deep();
    return PROFDB_PUSH(stack, (struct open_call){span->start, span->end, stated_end, span->cpu,
                                                 span->level, span->function});
}

static profdb_error *open_here(struct nesting *nesting, struct profdb_span *span)
{
    PROFDB_TRY(push(nesting, &nesting->stack, span));
    return profdb_numbering_open(nesting->numbering, span->function, span->start, span->attrs);
}

/* Of two calls that could hold the span, the one that started later does. */
static profdb_error *place(struct nesting *nesting, struct profdb_span span)
{
    call_stack *stack = &nesting->stack, *side_stack = &nesting->side_stack;
    PROFDB_TRY(close_before(nesting, &span));
    while (side_stack->count && is_over(&PROFDB_LAST(side_stack), &span))
        side_stack->count--;
    if (span.end == PROFDB_UNKNOWN || span.ending != PROFDB_ENDING_STATED)
        infer_end(nesting, &span);
    bool fits_here = fits(nesting, stack, &span);
    bool fits_side = side_stack->count && span.end <= PROFDB_LAST(side_stack).end;
    if (!fits_here && !fits_side)
        PROFDB_TRY(resolve_overlaps(nesting, &span, &fits_here));
    if (fits_here && !(fits_side && (!stack->count ||
                                     PROFDB_LAST(side_stack).start >= PROFDB_LAST(stack).start)))
        return open_here(nesting, &span);
    if (!fits_side) {
        PROFDB_TRY(profdb_side_lanes_claim(&nesting->side_lanes, &span));
        side_stack->count = 0;
        nesting->moved_aside++;
    }
    PROFDB_TRY(push(nesting, side_stack, &span));
    return profdb_span_spool(nesting->side_lanes.spool, nesting->side_lanes.latest, span.start,
                             &span);
}

static struct profdb_span whole_span(const struct profdb_record *record)
{
    struct profdb_event event = profdb_events_decode(record);
    int64_t end = event.duration == PROFDB_UNKNOWN ? PROFDB_UNKNOWN : event.time + event.duration;
    return (struct profdb_span){event.function,      0, event.time, end, event.cpu,
                                .attrs = event.attrs};
}

/* Places the next whole event and any of the same start and length, the last in the file first. */
static profdb_error *place_ties(struct nesting *nesting)
{
    struct profdb_spool *wholes = nesting->events->wholes;
    const struct profdb_record *record = profdb_spool_peek(wholes);
    int64_t key = record->key, rank = record->rank;
    profdb_buffer_clear(&nesting->tie_attrs);
    for (; record && record->key == key && record->rank == rank;
         record = profdb_spool_peek_group(wholes, nesting->lane)) {
        if (nesting->ties.count == PROFDB_MAX_DEPTH)
            return profdb_stack_too_deep();
        PROFDB_TRY(PROFDB_PUSH(&nesting->ties, whole_span(record)));
        profdb_buffer_append(&nesting->tie_attrs, PROFDB_LAST(&nesting->ties).attrs);
        profdb_spool_pop(wholes);
    }
    PROFDB_TRY(profdb_buffer_check(&nesting->tie_attrs));
    const char *attrs = profdb_buffer_string(&nesting->tie_attrs) + nesting->tie_attrs.length;
    while (nesting->ties.count) {
        struct profdb_span span = nesting->ties.items[--nesting->ties.count];
        span.attrs.data = attrs -= span.attrs.length;
        PROFDB_TRY(place(nesting, span));
    }
    return NULL;
}

static bool pair_comes_first(const struct profdb_span *pair, const struct profdb_span *whole)
{
    if (pair->start != whole->start)
        return pair->start < whole->start;
    /* A begin with no end has no length to compare, so the order of the file decides. */
    if (pair->ending != PROFDB_ENDING_STATED && pair->follows_whole && whole->end > whole->start)
        return false;
    return pair->end == pair->start || (whole->end != PROFDB_UNKNOWN && pair->end >= whole->end);
}

/* Merges the lane's pairs and whole events, in pre-order. */
static profdb_error *place_all(struct nesting *nesting)
{
    struct profdb_spool *wholes = nesting->events->wholes, *pairs = nesting->pairs;
    for (;;) {
        const struct profdb_record *next_whole = profdb_spool_peek_group(wholes, nesting->lane);
        const struct profdb_record *next_pair = pairs ? profdb_spool_peek(pairs) : NULL;
        if (!next_whole && !next_pair)
            break;
        struct profdb_span whole = next_whole ? whole_span(next_whole) : (struct profdb_span){0};
        struct profdb_span pair = next_pair ? profdb_span_decode(next_pair) : whole;
        if (next_pair && (!next_whole || pair_comes_first(&pair, &whole))) {
            PROFDB_TRY(place(nesting, pair));
            profdb_spool_pop(pairs);
        } else if (nesting->children_first && whole.end > whole.start) {
            PROFDB_TRY(place_ties(nesting));
        } else {
            PROFDB_TRY(place(nesting, whole));
            profdb_spool_pop(wholes);
        }
    }
    PROFDB_TRY(profdb_spool_check(wholes));
    return pairs ? profdb_spool_check(pairs) : NULL;
}

static profdb_error *end_lane(struct nesting *nesting)
{
    PROFDB_TRY(close_before(nesting, NULL));
    return profdb_numbering_end_lane(nesting->numbering);
}

static profdb_error *number_side_lanes(struct nesting *nesting)
{
    struct profdb_spool *spool = nesting->side_lanes.spool;
    PROFDB_TRY(profdb_spool_sort(spool));
    for (const struct profdb_record *record; (record = profdb_spool_peek(spool));) {
        uint32_t lane = nesting->numbering->lane = record->group;
        for (; (record = profdb_spool_peek_group(spool, lane)); profdb_spool_pop(spool)) {
            struct profdb_span span = profdb_span_decode(record);
            PROFDB_TRY(close_before(nesting, &span));
            PROFDB_TRY(open_here(nesting, &span));
        }
        PROFDB_TRY(end_lane(nesting));
    }
    return profdb_spool_check(spool);
}

static profdb_error *nest_by_time(struct profdb_events *events, uint32_t *open_counts,
                                  struct profdb_numbering *numbering)
{
    uint32_t lane = numbering->lane;
    struct profdb_new_lane thread = events->catalog->lanes.items[lane];
    struct profdb_source_stats stats = events->stats.items[thread.source];
    PROFDB_AUTO(nesting)
    struct nesting nesting = {
        .events = events,
        .numbering = numbering,
        .lane = lane,
        .async = thread.async,
        .tick = stats.below_microseconds ? 1 : 1000,
        /* A shuffled file has both orders about equally often, hence the margin. */
        .children_first = thread.async || stats.children_first > 4 * stats.parents_first,
        .side_lanes = {.events = events, .thread = lane},
    };
    if (profdb_spool_peek_group(events->unpaired, lane)) {
        PROFDB_TRY(profdb_spool_new(events->folder, &nesting.pairs));
        PROFDB_TRY(profdb_pair_events(events, lane, open_counts, NULL, nesting.pairs));
        PROFDB_TRY(profdb_spool_sort(nesting.pairs));
    }
    PROFDB_TRY(place_all(&nesting));
    PROFDB_TRY(end_lane(&nesting));
    if (nesting.side_lanes.spool)
        PROFDB_TRY(number_side_lanes(&nesting));

    struct profdb_repairs *repairs = &events->catalog->repairs;
    PROFDB_TRY(profdb_repairs_add(repairs, PROFDB_REPAIR_LEFT_OPEN, nesting.left_open));
    PROFDB_TRY(profdb_repairs_add(repairs, PROFDB_REPAIR_NO_END, nesting.closed_with_caller));
    PROFDB_TRY(
        profdb_repairs_add(repairs, "call that outlasts its caller: clipped", nesting.clipped));
    PROFDB_TRY(profdb_repairs_add(repairs, "call that runs into the next: ended where that starts",
                                  nesting.cut));
    return profdb_repairs_add(repairs,
                              "call that overlaps another: moved to a side lane of its thread",
                              thread.async ? 0 : nesting.moved_aside);
}

static profdb_error *nest_thread(struct profdb_events *events, uint32_t *open_counts,
                                 struct profdb_numbering *numbering)
{
    if (profdb_spool_peek_group(events->wholes, numbering->lane))
        return nest_by_time(events, open_counts, numbering);
    PROFDB_TRY(profdb_pair_events(events, numbering->lane, open_counts, numbering, NULL));
    return profdb_numbering_end_lane(numbering);
}

profdb_error *profdb_nesting_run(struct profdb_events *events, struct profdb_numbering *numbering)
{
    PROFDB_AUTO(memory) uint32_t *open_counts = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(open_counts, events->catalog->functions.all.count));
    PROFDB_TRY(profdb_numbering_begin(numbering));
    for (uint32_t lane = 0; lane < events->timelines.count; lane++) {
        if (!events->timelines.items[lane].seen)
            continue;
        numbering->lane = lane;
        numbering->origin = events->stats.items[events->catalog->lanes.items[lane].source].origin;
        PROFDB_TRY(profdb_catalog_locate(events->catalog, lane,
                                         nest_thread(events, open_counts, numbering)));
    }
    return profdb_numbering_finish(numbering);
}
