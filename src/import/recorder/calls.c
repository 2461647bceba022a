#include "import/recorder/calls.h"

#include "base/limits.h"

#define REPAIR_UNPLACED                                                                          \
    "inlined call or scope left by an exception or longjmp, in code without debug information: " \
    "its end is a guess; build with -g, and profdb with libdw"

enum {
    MAX_INLINED = 256 /* how many open calls of one stack frame are examined for each event */
};

struct profdb_recorded_call {
    uint32_t site;
    bool inlined;
    bool duplicate; /* a scope macro in a function whose compiler hook recorded this call too */
    bool unplaced;  /* without debug information, some event may have been inside or outside it */
    int64_t start;
    struct profdb_moment outside; /* since when the program has been seen outside it */
    struct profdb_moment unwound; /* when a jump first landed in its stack frame */
};

static profdb_error *emit(const struct profdb_recorded_calls *calls, enum profdb_event_type type,
                          uint32_t function, struct profdb_moment when, struct profdb_text attrs)
{
    struct profdb_event event = {.type = type,
                                 .thread = calls->thread,
                                 .function = function,
                                 .has_cpu = calls->has_cpu,
                                 .time = when.time,
                                 .cpu = when.cpu,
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

profdb_error *profdb_recorded_calls_enter(struct profdb_recorded_calls *calls, uint32_t site,
                                          bool inlined)
{
    uint32_t function = calls->sites->sites.items[site].function;
    if (function == PROFDB_NONE)
        return PROFDB_BAD_INPUT("a call begins at the site of an attribute");
    if (calls->open.count >= PROFDB_MAX_DEPTH)
        return profdb_stack_too_deep();
    inlined = inlined && calls->open.count;
    bool duplicate = inlined && profdb_recorded_sites_repeats(calls->sites,
                                                              PROFDB_LAST(&calls->open).site, site);
    PROFDB_TRY(note_position(calls, site, inlined));
    PROFDB_TRY(PROFDB_PUSH(&calls->open, (struct profdb_recorded_call){site, inlined, duplicate,
                                                                       .start = calls->now.time}));
    return duplicate
               ? NULL
               : emit(calls, PROFDB_EVENT_BEGIN, function, calls->now, (struct profdb_text){0});
}

profdb_error *profdb_recorded_calls_annotate(struct profdb_recorded_calls *calls, uint32_t site,
                                             bool inlined, struct profdb_text attrs)
{
    PROFDB_TRY(note_position(calls, site, inlined));
    return emit(calls, PROFDB_EVENT_ANNOTATE, PROFDB_NONE, calls->now, attrs);
}

/* A call cannot have ended while a child of its was running. */
static void postpone(struct profdb_moment *moment, int64_t start, struct profdb_moment end)
{
    if (moment->time >= start && moment->time < end.time)
        *moment = end;
}

static profdb_error *end_innermost(struct profdb_recorded_calls *calls, struct profdb_moment end)
{
    const struct profdb_recorded_call *call = &calls->open.items[--calls->open.count];
    if (calls->open.count) {
        postpone(&PROFDB_LAST(&calls->open).outside, call->start, end);
        postpone(&PROFDB_LAST(&calls->open).unwound, call->start, end);
    }
    return call->duplicate
               ? NULL
               : emit(calls, PROFDB_EVENT_END, PROFDB_NONE, end, (struct profdb_text){0});
}

profdb_error *profdb_recorded_calls_leave(struct profdb_recorded_calls *calls)
{
    if (!calls->open.count)
        return PROFDB_BAD_INPUT("a call ends that never began");
    return end_innermost(calls, calls->now);
}

profdb_error *profdb_recorded_calls_unwind(struct profdb_recorded_calls *calls, uint64_t depth)
{
    if (depth > calls->open.count)
        return PROFDB_BAD_INPUT("a jump lands in a call that never began");
    while (calls->open.count > depth) {
        const struct profdb_recorded_call *call = &PROFDB_LAST(&calls->open);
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

profdb_error *profdb_recorded_calls_stop(struct profdb_recorded_calls *calls,
                                         struct profdb_text attrs, int64_t *running)
{
    while (calls->open.count) {
        const struct profdb_recorded_call *call = &PROFDB_LAST(&calls->open);
        if (!call->outside.time && !call->duplicate) {
            if (attrs.length)
                PROFDB_TRY(emit(calls, PROFDB_EVENT_ANNOTATE, PROFDB_NONE, calls->now, attrs));
            attrs.length = 0;
            ++*running;
        }
        PROFDB_TRY(end_innermost(calls, call->outside.time ? call->outside : calls->now));
    }
    return NULL;
}
