#include "import/recorder/calls.h"

#include "base/limits.h"

#define REPAIR_UNPLACED                                                                          \
    "inlined call or scope left by an exception or longjmp, in code without debug information: " \
    "its end is a guess; build with -g, and profdb with libdw"
#define REPAIR_NO_OWNER \
    "attribute set in a coroutine, where it is not known which of its calls was running: skipped"
#define INHERITED "{\"inherited\":true}"

enum {
    MAX_INLINED = 256 /* how many open calls of one stack frame are examined for each event */
};

struct profdb_recorded_call {
    uint32_t site;
    bool inlined;
    bool duplicate; /* a scope macro in a function whose compiler hook recorded this call too */
    bool skipped;   /* by the options `only` and `skip` */
    bool inherited;
    bool unplaced; /* without debug information, some event may have been inside or outside it */
    int64_t line;  /* in a coroutine: up to where this call is known to have run without a break */
    int64_t noted; /* when it last got an attribute, or began */
    struct profdb_moment start;
    struct profdb_moment outside; /* since when the program has been seen outside it */
    struct profdb_moment unwound; /* when a jump first landed in its stack frame */
};

static profdb_error *emit(const struct profdb_recorded_calls *calls, enum profdb_event_type type,
                          uint32_t function, struct profdb_moment when, struct profdb_text attrs)
{
    struct profdb_event event = {.type = type,
                                 .thread = calls->lane,
                                 .function = function,
                                 .has_cpu = calls->has_cpu,
                                 .time = when.time,
                                 .cpu = when.cpu,
                                 .overhead = when.overhead,
                                 .attrs = attrs};
    return profdb_sink_event(calls->sites->source->sink, &event);
}

/* Whether the call is inlined or a scope, and so can end while its stack frame lives on. */
static bool is_block(const struct profdb_recorded_calls *calls,
                     const struct profdb_recorded_call *call)
{
    return call->inlined || calls->sites->sites.items[call->site].type == PROFDB_TRACE_SCOPE_SITE;
}

/* Like profdb_recorded_sites_position. The debug information shows the copies of a block in an
 * unrolled loop as one block, so to enter that block again counts as being outside it. */
static profdb_error *find_position(struct profdb_recorded_sites *sites, uint32_t from,
                                   uint32_t site, bool inlined, enum profdb_position *position)
{
    PROFDB_TRY(profdb_recorded_sites_position(sites, from, site, inlined, position));
    if (*position != PROFDB_POSITION_INSIDE || !inlined ||
        sites->sites.items[from].function != sites->sites.items[site].function)
        return NULL;
    enum profdb_position back;
    PROFDB_TRY(profdb_recorded_sites_position(sites, site, from, true, &back));
    if (back == PROFDB_POSITION_INSIDE)
        *position = PROFDB_POSITION_OUTSIDE;
    return NULL;
}

/* Notes which open calls of the innermost stack frame the site lies outside of. Then adds 1 ns to
 * the clock, so that a call which is later ended at the noted time sorts before the site's event.
 */
static profdb_error *note_position(struct profdb_recorded_calls *calls, uint32_t site, bool inlined)
{
    size_t depth = calls->open.count;
    for (size_t index = depth; index-- && depth - index <= MAX_INLINED;) {
        struct profdb_recorded_call *call = &calls->open.items[index];
        if (!inlined && !is_block(calls, call))
            break;
        enum profdb_position position;
        PROFDB_TRY(find_position(calls->sites, call->site, site, inlined, &position));
        if (position == PROFDB_POSITION_INSIDE) {
            call->outside.time = 0;
            break;
        }
        /* A caller in another function proves nothing: it may be untraced code that this call ran.
         */
        if (position == PROFDB_POSITION_UNKNOWN)
            call->unplaced = is_block(calls, call);
        else if (!call->outside.time && (inlined || position == PROFDB_POSITION_OUTSIDE))
            call->outside = calls->now;
        if (!call->inlined)
            break;
    }
    calls->now.time++;
    return NULL;
}

static const struct profdb_recorded_site *site_of(const struct profdb_recorded_calls *calls,
                                                  const struct profdb_recorded_call *call)
{
    return &calls->sites->sites.items[call->site];
}

static bool is_shown(const struct profdb_recorded_call *call)
{
    return !call->duplicate && !call->skipped;
}

/* Tells the sink of the open calls. Under the option `min`, that waits until one is to be kept. */
static profdb_error *begin_open_calls(struct profdb_recorded_calls *calls)
{
    for (; calls->begun < calls->open.count; calls->begun++) {
        const struct profdb_recorded_call *call = &calls->open.items[calls->begun];
        if (!is_shown(call))
            continue;
        calls->sites->keeps_a_call = true;
        if (call->inherited)
            profdb_sink_inherit(calls->sites->source->sink, calls->lane);
        PROFDB_TRY(emit(calls, PROFDB_EVENT_BEGIN, site_of(calls, call)->function, call->start,
                        profdb_text_of(call->inherited ? INHERITED : NULL)));
    }
    return NULL;
}

static profdb_error *enter(struct profdb_recorded_calls *calls,
                           const struct profdb_recorded_step *step)
{
    const struct profdb_recorded_site *site = &calls->sites->sites.items[step->site];
    if (site->function == PROFDB_NONE)
        return PROFDB_BAD_INPUT("a call begins at the site of an attribute");
    if (calls->open.count >= PROFDB_MAX_DEPTH)
        return profdb_stack_too_deep();
    struct profdb_recorded_call call = {.site = step->site,
                                        .inlined = step->inlined && calls->open.count,
                                        .skipped = site->skipped,
                                        .inherited = step->action == PROFDB_STEP_INHERIT,
                                        .line = site->line};
    if (call.inlined &&
        profdb_recorded_sites_repeats(calls->sites, PROFDB_LAST(&calls->open).site, call.site)) {
        call.duplicate = true;
        call.skipped = PROFDB_LAST(&calls->open).skipped;
    }
    if (call.inherited && calls->lane_is_used)
        PROFDB_TRY(profdb_sink_lane(calls->sites->source->sink, calls->lane, &calls->lane));
    calls->lane_is_used = false;
    if (site->type == PROFDB_TRACE_SCOPE_SITE)
        profdb_coroutine_begin(profdb_recorded_sites_coroutine(calls->sites, site), calls->lane);
    PROFDB_TRY(note_position(calls, call.site, call.inlined));
    call.start = calls->now;
    call.noted = call.start.time;
    PROFDB_TRY(PROFDB_PUSH(&calls->open, call));
    return calls->sites->source->options->min ? NULL : begin_open_calls(calls);
}

static profdb_error *annotate_innermost(struct profdb_recorded_calls *calls,
                                        struct profdb_text attrs)
{
    if (calls->open.count && PROFDB_LAST(&calls->open).skipped)
        return NULL;
    if (calls->open.count)
        PROFDB_LAST(&calls->open).noted = calls->now.time;
    PROFDB_TRY(begin_open_calls(calls));
    return emit(calls, PROFDB_EVENT_ANNOTATE, PROFDB_NONE, calls->now, attrs);
}

/* For an attribute that a coroutine sets: see coroutine.h. */
static profdb_error *annotate_coroutine(struct profdb_recorded_calls *calls,
                                        const struct profdb_recorded_site *site,
                                        const struct profdb_recorded_step *step)
{
    const struct profdb_coroutine *coroutine = profdb_recorded_sites_coroutine(calls->sites, site);
    struct profdb_recorded_call *call = calls->open.count ? &PROFDB_LAST(&calls->open) : NULL;
    if (call && (step->inlined || site->in_callee) && site_of(calls, call)->code == site->code) {
        /* gcc's hooks make a call of each time that a coroutine runs. */
        bool is_known = call->duplicate || site_of(calls, call)->type == PROFDB_TRACE_HOOK_SITE ||
                        profdb_coroutine_is_alone(coroutine) ||
                        (site->line && site->line >= call->line && site->line <= call->line + 1);
        if (is_known) {
            call->line = site->line;
            return annotate_innermost(calls, step->attrs);
        }
    } else if (coroutine->only_time && coroutine->lane == calls->lane) {
        struct profdb_moment then = {.time = coroutine->only_time};
        return emit(calls, PROFDB_EVENT_ANNOTATE, PROFDB_NONE, then, step->attrs);
    }
    return profdb_sink_repair(calls->sites->source->sink, REPAIR_NO_OWNER, 1);
}

static profdb_error *annotate(struct profdb_recorded_calls *calls,
                              const struct profdb_recorded_step *step)
{
    const struct profdb_recorded_site *site = &calls->sites->sites.items[step->site];
    PROFDB_TRY(note_position(calls, step->site, step->inlined));
    return site->resumable && !(site->in_callee && step->inlined)
               ? annotate_coroutine(calls, site, step)
               : annotate_innermost(calls, step->attrs);
}

/* A call cannot have ended while a child of its was running. */
static void postpone(struct profdb_moment *moment, int64_t start, struct profdb_moment end)
{
    if (moment->time >= start && moment->time < end.time)
        *moment = end;
}

static profdb_error *end_innermost(struct profdb_recorded_calls *calls, struct profdb_moment end)
{
    const struct profdb_recorded_call *call = &PROFDB_LAST(&calls->open);
    if (is_shown(call) && end.time - call->start.time >= calls->sites->source->options->min)
        PROFDB_TRY(begin_open_calls(calls));
    bool is_stored = is_shown(call) && calls->begun == calls->open.count;
    calls->open.count--;
    calls->begun = MIN(calls->begun, calls->open.count);
    if (calls->open.count) {
        postpone(&PROFDB_LAST(&calls->open).outside, call->start.time, end);
        postpone(&PROFDB_LAST(&calls->open).unwound, call->start.time, end);
    }
    return is_stored ? emit(calls, PROFDB_EVENT_END, PROFDB_NONE, end, (struct profdb_text){0})
                     : NULL;
}

static profdb_error *unwind(struct profdb_recorded_calls *calls, size_t depth)
{
    if (depth > calls->open.count)
        return PROFDB_BAD_INPUT("a jump lands in a call that never began");
    while (calls->open.count > depth) {
        const struct profdb_recorded_call *call = &PROFDB_LAST(&calls->open);
        /* Without debug information, the likeliest end is the first jump to its frame. */
        bool guess = call->unplaced && !call->outside.time;
        struct profdb_moment end = guess ? call->unwound : call->outside;
        PROFDB_TRY(profdb_sink_repair(calls->sites->source->sink, REPAIR_UNPLACED, guess));
        if (site_of(calls, call)->type == PROFDB_TRACE_SCOPE_SITE)
            profdb_coroutine_suspend(
                profdb_recorded_sites_coroutine(calls->sites, site_of(calls, call)),
                is_shown(call) && calls->begun == calls->open.count ? call->noted : 0);
        PROFDB_TRY(end_innermost(calls, end.time ? end : calls->now));
    }
    for (size_t index = calls->open.count; index-- && depth - index <= MAX_INLINED;) {
        struct profdb_recorded_call *call = &calls->open.items[index];
        if (!call->unwound.time)
            call->unwound = calls->now;
        if (!call->inlined)
            break;
    }
    return NULL;
}

/* The innermost call that is still running gets `attrs`. Adds the number of such calls to
 * `*running`. */
static profdb_error *stop(struct profdb_recorded_calls *calls, struct profdb_text attrs,
                          int64_t *running)
{
    while (calls->open.count) {
        const struct profdb_recorded_call *call = &PROFDB_LAST(&calls->open);
        if (!call->outside.time && is_shown(call)) {
            if (attrs.length)
                PROFDB_TRY(annotate_innermost(calls, attrs));
            attrs.length = 0;
            *running += !call->inherited;
        }
        PROFDB_TRY(end_innermost(calls, call->outside.time ? call->outside : calls->now));
    }
    return NULL;
}

profdb_error *profdb_recorded_calls_end(struct profdb_recorded_calls *calls)
{
    int64_t running = 0;
    return stop(calls, (struct profdb_text){0}, &running);
}

static profdb_error *break_off(struct profdb_recorded_calls *calls, struct profdb_text attrs)
{
    int64_t running = 0;
    PROFDB_TRY(stop(calls, attrs, &running));
    return profdb_sink_repair(calls->sites->source->sink, PROFDB_REPAIR_LEFT_OPEN, running);
}

profdb_error *profdb_recorded_calls_apply(struct profdb_recorded_calls *calls,
                                          const struct profdb_recorded_step *step)
{
    struct profdb_moment *clock = &calls->clock;
    if (__builtin_add_overflow(clock->time, step->elapsed.time, &clock->time) ||
        __builtin_add_overflow(clock->cpu, step->elapsed.cpu, &clock->cpu) ||
        __builtin_add_overflow(clock->overhead, step->elapsed.overhead, &clock->overhead) ||
        clock->time > PROFDB_LATEST_TIME)
        return PROFDB_BAD_INPUT("a time is out of range");
    if (!calls->open.count)
        clock->time = step->time;
    profdb_moment_raise(&calls->now, *clock);
    calls->has_cpu = step->has_cpu;
    switch (step->action) {
    case PROFDB_STEP_ENTER:
    case PROFDB_STEP_INHERIT:
        return enter(calls, step);
    case PROFDB_STEP_ANNOTATE:
        return annotate(calls, step);
    case PROFDB_STEP_LEAVE:
        return calls->open.count ? end_innermost(calls, calls->now)
                                 : PROFDB_BAD_INPUT("a call ends that never began");
    case PROFDB_STEP_UNWIND:
        return unwind(calls, step->depth);
    case PROFDB_STEP_LATE_END:
        profdb_coroutine_end(
            profdb_recorded_sites_coroutine(calls->sites, &calls->sites->sites.items[step->site]));
        return NULL;
    case PROFDB_STEP_BREAK_OFF:
        return break_off(calls, step->attrs);
    default:
        return NULL;
    }
}
