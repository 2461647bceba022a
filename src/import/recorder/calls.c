/* Turning the steps of one stack into events: where calls end, and whose each attribute is. */
#include "import/recorder/calls.h"

#include "base/attrs.h"
#include "base/limits.h"

#define REPAIR_UNPLACED                                                                          \
    "inlined call or scope left by an exception or longjmp, in code without debug information: " \
    "its end is a guess; build with -g, and profdb with libdw"
#define REPAIR_MARK                    \
    "attribute '" PROFDB_INHERITED_KEY \
    "' set on a call that a fork inherited: dropped, as that name marks such calls"
#define ROUTINE_SUSPENDED \
    "call of a coroutine that was suspended: ended at its last event before that"
#define SUSPENDED "(suspended)" /* the query `overhead` looks for this name */
#define MARK "{\"" PROFDB_INHERITED_KEY "\":"
#define INHERITED MARK "true}"

enum {
    MAX_INLINED = 256 /* how many open calls of one stack frame are examined for each event */
};

struct profdb_recorded_call {
    uint32_t site;
    bool inlined;
    bool duplicate; /* a scope macro in a function whose compiler hook recorded this call too */
    enum profdb_call_verdict verdict; /* of the options `only` and `skip` */
    bool inherited;
    bool unplaced; /* without debug information, some event may have been inside or outside it */
    size_t attrs;  /* where its own start in the stack's */
    int64_t noted; /* when it last got an attribute, or began */
    struct profdb_moment start;
    struct profdb_moment last;    /* its latest event, or the end of its latest child */
    struct profdb_moment outside; /* since when the program has been seen outside it */
    struct profdb_moment unwound; /* when a jump first landed in its stack frame */
};

void profdb_recorded_calls_cleanup(struct profdb_recorded_calls *calls)
{
    free(PROFDB_MOVE(calls->open.items));
    calls->open.capacity = 0;
    profdb_buffer_cleanup(&calls->attrs);
}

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
 * unrolled loop as one block, so to enter that block again counts as being outside it. A scope that
 * follows its own function's hook does not enter it again. */
static profdb_error *find_position(struct profdb_recorded_sites *sites, uint32_t from,
                                   uint32_t site, bool inlined, enum profdb_position *position)
{
    PROFDB_TRY(profdb_recorded_sites_position(sites, from, site, inlined, position));
    const struct profdb_recorded_site *first = &sites->sites.items[from];
    const struct profdb_recorded_site *second = &sites->sites.items[site];
    if (*position != PROFDB_POSITION_INSIDE || !inlined || first->function != second->function ||
        (first->type == PROFDB_TRACE_HOOK_SITE && second->type == PROFDB_TRACE_SCOPE_SITE))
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
    return !call->duplicate && call->verdict == PROFDB_VERDICT_KEPT;
}

/* Whether gcc's hooks have made a call of this stretch of a coroutine, which ends with it. */
static bool is_stretch(const struct profdb_recorded_calls *calls,
                       const struct profdb_recorded_call *call)
{
    const struct profdb_recorded_site *site = site_of(calls, call);
    return site->in_actor && (call->duplicate || site->type == PROFDB_TRACE_HOOK_SITE);
}

static bool may_be_suspended(const struct profdb_recorded_calls *calls,
                             const struct profdb_recorded_call *call)
{
    return site_of(calls, call)->in_coroutine && !is_stretch(calls, call);
}

/* Whether the call is among the counts of coroutine.h. Only a scope says when it really ends. */
static bool is_counted(const struct profdb_recorded_calls *calls,
                       const struct profdb_recorded_call *call)
{
    return may_be_suspended(calls, call) && site_of(calls, call)->type == PROFDB_TRACE_SCOPE_SITE;
}

/* Notes an event of the call's own, and keeps that ns free for attributes that are held. */
static void note_own_event(struct profdb_recorded_calls *calls, struct profdb_recorded_call *call)
{
    int64_t time = calls->now.time++;
    if (call->outside.time)
        return;
    call->noted = time;
    call->last = calls->now;
}

/* Tells the sink of the open calls. Under the option `min`, that waits until one is to be kept. */
static profdb_error *begin_open_calls(struct profdb_recorded_calls *calls)
{
    for (; calls->begun < calls->open.count; calls->begun++) {
        const struct profdb_recorded_call *call = &calls->open.items[calls->begun];
        if (!is_shown(call))
            continue;
        calls->sites->filter.calls[PROFDB_VERDICT_KEPT]++;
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
                                        .verdict = site->verdict,
                                        .attrs = calls->attrs.length,
                                        .inherited = step->action == PROFDB_STEP_INHERIT};
    if (call.inlined &&
        profdb_recorded_sites_repeats(calls->sites, PROFDB_LAST(&calls->open).site, call.site)) {
        call.duplicate = true;
        call.verdict = PROFDB_LAST(&calls->open).verdict;
    }
    if (call.inherited && calls->lane_is_used)
        PROFDB_TRY(profdb_sink_lane(calls->sites->source->sink, calls->lane, &calls->lane));
    calls->lane_is_used = false;
    if (is_counted(calls, &call))
        profdb_coroutines_begin(&calls->sites->coroutines, site->function, calls->lane);
    PROFDB_TRY(note_position(calls, call.site, call.inlined));
    call.start = calls->now;
    if (site->in_coroutine)
        note_own_event(calls, &call);
    PROFDB_TRY(PROFDB_PUSH(&calls->open, call));
    return calls->sites->source->options->min ? NULL : begin_open_calls(calls);
}

static struct profdb_recorded_call *innermost(const struct profdb_recorded_calls *calls)
{
    return calls->open.count ? &PROFDB_LAST(&calls->open) : NULL;
}

static profdb_error *remember_attrs(struct profdb_recorded_calls *calls, struct profdb_text attrs)
{
    size_t offset = innermost(calls)->attrs;
    profdb_attrs_merge_at(&calls->attrs, offset, attrs);
    PROFDB_TRY(profdb_buffer_check(&calls->attrs));
    return calls->attrs.length - offset > PROFDB_MAX_ATTRS ? profdb_attrs_too_long() : NULL;
}

static profdb_error *annotate_innermost(struct profdb_recorded_calls *calls,
                                        struct profdb_text attrs)
{
    if (!calls->open.count)
        return emit(calls, PROFDB_EVENT_ANNOTATE, PROFDB_NONE, calls->now, attrs);
    struct profdb_recorded_call *call = &PROFDB_LAST(&calls->open);
    if (call->verdict == PROFDB_VERDICT_KEPT) {
        PROFDB_TRY(begin_open_calls(calls));
        PROFDB_TRY(remember_attrs(calls, attrs));
        PROFDB_TRY(emit(calls, PROFDB_EVENT_ANNOTATE, PROFDB_NONE, calls->now, attrs));
    }
    if (site_of(calls, call)->in_coroutine)
        note_own_event(calls, call);
    return NULL;
}

/* Like annotate_innermost, for attributes that rely on a count: see profdb_coroutines_hold. */
static profdb_error *hold_for_innermost(struct profdb_recorded_calls *calls, uint32_t function,
                                        struct profdb_text attrs)
{
    struct profdb_recorded_call *call = innermost(calls);
    if (call->verdict == PROFDB_VERDICT_KEPT) {
        PROFDB_TRY(begin_open_calls(calls));
        PROFDB_TRY(remember_attrs(calls, attrs));
        PROFDB_TRY(profdb_coroutines_hold(&calls->sites->coroutines, calls->sites->source->sink,
                                          function, calls->lane, calls->now.time, attrs));
    }
    note_own_event(calls, call);
    return NULL;
}

static profdb_error *note_fork(struct profdb_recorded_calls *calls, uint32_t fork)
{
    size_t end = calls->attrs.length;
    for (size_t depth = calls->open.count; end && depth--; end = calls->open.items[depth].attrs) {
        size_t start = calls->open.items[depth].attrs;
        if (start < end)
            PROFDB_TRY(profdb_recorded_forks_add(
                &calls->sites->forks, fork, (uint32_t)depth,
                (struct profdb_text){calls->attrs.data + start, end - start}));
    }
    return NULL;
}

/* The mark is set again, which puts it after the members that were copied. */
static profdb_error *inherit(struct profdb_recorded_calls *calls,
                             const struct profdb_recorded_step *step)
{
    struct profdb_text copied =
        profdb_recorded_forks_find(&calls->sites->forks, step->fork, (uint32_t)calls->open.count);
    PROFDB_TRY(enter(calls, step));
    if (!copied.length)
        return NULL;
    PROFDB_TRY(annotate_innermost(calls, copied));
    return annotate_innermost(calls, profdb_text_of(INHERITED));
}

static profdb_error *drop_attribute(const struct profdb_recorded_calls *calls)
{
    return profdb_sink_repair(calls->sites->source->sink, PROFDB_REPAIR_NO_OWNER, 1);
}

/* For an attribute that the coroutine `code` sets, or a function that it calls directly. */
static profdb_error *annotate_coroutine(struct profdb_recorded_calls *calls, uint32_t code,
                                        const struct profdb_recorded_step *step)
{
    struct profdb_coroutines *coroutines = &calls->sites->coroutines;
    const struct profdb_recorded_call *call = innermost(calls);
    if (calls->open.count && site_of(calls, call)->code == code) {
        const struct profdb_recorded_site *scope = site_of(calls, call);
        if (is_stretch(calls, call))
            return annotate_innermost(calls, step->attrs);
        /* Outside the scope, a call that is not counted could have set it. */
        bool is_inside = scope->name != PROFDB_NONE || (!call->outside.time && !call->unplaced);
        return is_inside && profdb_coroutines_is_alone(coroutines, scope->function)
                   ? hold_for_innermost(calls, scope->function, step->attrs)
                   : drop_attribute(calls);
    }
    struct profdb_suspended_call only = coroutines->last_suspended.items[code];
    return only.time && profdb_coroutines_is_alone(coroutines, only.function)
               ? profdb_coroutines_hold(coroutines, calls->sites->source->sink, only.function,
                                        calls->lane, only.time, step->attrs)
               : drop_attribute(calls);
}

static profdb_error *annotate(struct profdb_recorded_calls *calls,
                              const struct profdb_recorded_step *step)
{
    const struct profdb_recorded_site *site = &calls->sites->sites.items[step->site];
    PROFDB_TRY(note_position(calls, step->site, step->inlined));
    const struct profdb_recorded_call *call = innermost(calls);
    if (calls->open.count && call->inherited && profdb_text_starts(step->attrs, MARK))
        return profdb_sink_repair(calls->sites->source->sink, REPAIR_MARK, 1);
    if (site->resumable)
        return annotate_coroutine(calls, site->code, step);
    if (step->inlined)
        return annotate_innermost(calls, step->attrs);
    if (site->caller_is_resumable)
        return annotate_coroutine(calls, site->callers_code, step);
    if (!calls->open.count || site_of(calls, call)->code == site->callers_code)
        return annotate_innermost(calls, step->attrs);
    /* Frames that nothing recorded lie between the call and the attribute. Any coroutine that was
     * suspended may have been resumed among them. */
    bool is_suspended = may_be_suspended(calls, call) && call->outside.time;
    return is_suspended || calls->sites->coroutines.all.suspended
               ? drop_attribute(calls)
               : hold_for_innermost(calls, PROFDB_NONE, step->attrs);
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
    if (!is_stored && !call->duplicate && !call->inherited)
        calls->sites->filter.calls[is_shown(call) ? PROFDB_VERDICT_TOO_SHORT : call->verdict]++;
    profdb_buffer_truncate(&calls->attrs, call->attrs);
    calls->open.count--;
    calls->begun = MIN(calls->begun, calls->open.count);
    if (calls->open.count) {
        postpone(&PROFDB_LAST(&calls->open).outside, call->start.time, end);
        postpone(&PROFDB_LAST(&calls->open).unwound, call->start.time, end);
        if (!PROFDB_LAST(&calls->open).outside.time)
            profdb_moment_raise(&PROFDB_LAST(&calls->open).last, end);
    }
    return is_stored ? emit(calls, PROFDB_EVENT_END, PROFDB_NONE, end, (struct profdb_text){0})
                     : NULL;
}

static profdb_error *leave(struct profdb_recorded_calls *calls)
{
    const struct profdb_recorded_call *call = innermost(calls);
    if (!call)
        return PROFDB_BAD_INPUT("a call ends that never began");
    if (is_counted(calls, call))
        profdb_coroutines_end_open(&calls->sites->coroutines, site_of(calls, call)->function);
    return end_innermost(calls, calls->now);
}

/* Ends the innermost call, a coroutine's that has been found suspended. Nothing tells when that
 * happened, and the time since its last event may all have been another's. */
static profdb_error *end_suspended(struct profdb_recorded_calls *calls)
{
    struct profdb_coroutines *coroutines = &calls->sites->coroutines;
    const struct profdb_recorded_call *call = innermost(calls);
    const struct profdb_recorded_site *site = site_of(calls, call);
    if (is_counted(calls, call)) {
        /* What it sets once it is resumed is its own only if its scope is the whole function, and
         * no scope inside that was suspended with it. */
        struct profdb_suspended_call *last = &coroutines->last_suspended.items[site->code];
        bool has_other = coroutines->scopes.items[last->function].suspended && last->is_set;
        bool is_stored = is_shown(call) && calls->begun == calls->open.count;
        bool takes_attributes = is_stored && site->name != PROFDB_NONE && !has_other;
        *last = (struct profdb_suspended_call){takes_attributes ? call->noted : 0, site->function,
                                               true};
        profdb_coroutines_suspend(coroutines, site->function);
    }
    PROFDB_TRY(profdb_sink_routine(calls->sites->source->sink, ROUTINE_SUSPENDED, is_shown(call)));
    return end_innermost(calls, call->last);
}

static void end_late(struct profdb_recorded_calls *calls, const struct profdb_recorded_site *site)
{
    if (site->type != PROFDB_TRACE_SCOPE_SITE)
        return;
    profdb_coroutines_end_suspended(&calls->sites->coroutines, site->function, calls->lane);
    calls->sites->coroutines.last_suspended.items[site->code].time = 0;
}

static profdb_error *unwind(struct profdb_recorded_calls *calls, size_t depth)
{
    if (depth > calls->open.count)
        return PROFDB_BAD_INPUT("a jump lands in a call that never began");
    while (calls->open.count > depth) {
        const struct profdb_recorded_call *call = &PROFDB_LAST(&calls->open);
        if (may_be_suspended(calls, call)) {
            PROFDB_TRY(end_suspended(calls));
            continue;
        }
        /* Without debug information, the likeliest end is the first jump to its frame. */
        bool guess = call->unplaced && !call->outside.time;
        struct profdb_moment end = guess ? call->unwound : call->outside;
        PROFDB_TRY(profdb_sink_repair(calls->sites->source->sink, REPAIR_UNPLACED, guess));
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

static bool shows_a_call(const struct profdb_recorded_calls *calls)
{
    for (size_t index = calls->open.count; index--;)
        if (is_shown(&calls->open.items[index]))
            return true;
    return false;
}

/* Makes a call of the time from the stack's last step until it ran again. All of that time counts
 * as overhead, which keeps it out of every net cost. */
static profdb_error *add_suspension(struct profdb_recorded_calls *calls, int64_t until)
{
    if (!shows_a_call(calls))
        return NULL;
    uint32_t function;
    PROFDB_TRY(profdb_sink_function(calls->sites->source->sink,
                                    &(struct profdb_identity){.name = profdb_text_of(SUSPENDED)},
                                    &function));
    PROFDB_TRY(begin_open_calls(calls));
    calls->now.time++; /* as in note_position */
    PROFDB_TRY(emit(calls, PROFDB_EVENT_BEGIN, function, calls->now, (struct profdb_text){0}));
    int64_t length = MAX(until - calls->now.time, 0);
    if (__builtin_add_overflow(calls->clock.overhead, length, &calls->clock.overhead))
        return PROFDB_BAD_INPUT("a time is out of range");
    calls->now.time += length;
    calls->now.overhead = calls->clock.overhead;
    if (!innermost(calls)->outside.time)
        innermost(calls)->last = calls->now;
    return emit(calls, PROFDB_EVENT_END, PROFDB_NONE, calls->now, (struct profdb_text){0});
}

profdb_error *profdb_recorded_calls_apply(struct profdb_recorded_calls *calls,
                                          const struct profdb_recorded_step *step)
{
    struct profdb_moment *clock = &calls->clock;
    int64_t running_since = step->time - step->elapsed.time;
    if (running_since > clock->time)
        PROFDB_TRY(add_suspension(calls, running_since));
    if (__builtin_add_overflow(clock->cpu, step->elapsed.cpu, &clock->cpu) ||
        __builtin_add_overflow(clock->overhead, step->elapsed.overhead, &clock->overhead))
        return PROFDB_BAD_INPUT("a time is out of range");
    clock->time = step->time;
    profdb_moment_raise(&calls->now, *clock);
    calls->has_cpu = step->has_cpu;
    switch (step->action) {
    case PROFDB_STEP_ENTER:
        return enter(calls, step);
    case PROFDB_STEP_INHERIT:
        return inherit(calls, step);
    case PROFDB_STEP_FORK:
        return note_fork(calls, step->fork);
    case PROFDB_STEP_ANNOTATE:
        return annotate(calls, step);
    case PROFDB_STEP_LEAVE:
        return leave(calls);
    case PROFDB_STEP_UNWIND:
        return unwind(calls, step->depth);
    case PROFDB_STEP_LATE_END:
        end_late(calls, &calls->sites->sites.items[step->site]);
        return NULL;
    case PROFDB_STEP_BREAK_OFF:
        return break_off(calls, step->attrs);
    default:
        return NULL;
    }
}
