#include "query/scan/window.h"

void profdb_window_cleanup(struct profdb_window *window)
{
    profdb_stripe_cursor_cleanup(&window->cursor);
    free(window->clipped.items);
    free(window->open.items);
}

profdb_error *profdb_window_read(struct profdb_window *window, int64_t id, struct profdb_call *call)
{
    return profdb_call_read(&window->cursor.context.calls, window->lane, id, call);
}

/* The two ends are tried first, as a short thread often lies wholly to one side. */
profdb_error *profdb_window_first_starting(struct profdb_window *window, int64_t low, int64_t last,
                                           int64_t time, int64_t *id)
{
    int64_t high = last + 1;
    for (int tries = 0; low < high; tries++) {
        struct profdb_call call;
        PROFDB_TRY(profdb_window_read(window,
                                      tries > 1 ? low + (high - low) / 2
                                      : tries   ? high - 1
                                                : low,
                                      &call));
        if (call.start < time)
            low = call.id + 1;
        else
            high = call.id;
    }
    *id = low;
    return NULL;
}

static int64_t overlap(const struct profdb_dataset *dataset, const struct profdb_call *call)
{
    int64_t end = call->start + call->duration;
    return MAX(MIN(end, dataset->to) - MAX(call->start, dataset->from), 0);
}

/* Adds the clipped calls among a call and its callers, down to the id `lowest`. One that ends just
 * as the window opens is outside, unless a call of no length beneath it falls on that instant. */
static profdb_error *find_clipped(struct profdb_window *window, int64_t id, int64_t lowest)
{
    const struct profdb_dataset *dataset = window->dataset;
    for (struct profdb_call call; id >= lowest; id = call.parent) {
        PROFDB_TRY(profdb_window_read(window, id, &call));
        int64_t end = call.start + call.duration;
        if (id >= window->first ? end > dataset->to
                                : end > dataset->from || call.last >= window->first)
            PROFDB_TRY(PROFDB_PUSH(
                &window->clipped,
                (struct profdb_clipped_call){id, call.last, call.path, overlap(dataset, &call)}));
    }
    return NULL;
}

static void take_from_innermost(struct profdb_window *window, int64_t time)
{
    int64_t *self = &window->clipped.items[PROFDB_LAST(&window->open)].self;
    *self = MAX(*self - time, 0);
}

/* Takes the whole calls from `*next` up to `end` off the open calls that they are beneath, and
 * closes those that end before it. */
static profdb_error *take_calls_before(struct profdb_window *window, int64_t *next, int64_t end)
{
    while (window->open.count) {
        int64_t open_last = window->clipped.items[PROFDB_LAST(&window->open)].last, self;
        int64_t last = MIN(MIN(open_last, end - 1), window->last);
        PROFDB_TRY(profdb_stripe_cursor_sum_self(&window->cursor, *next, last, &self));
        take_from_innermost(window, self);
        *next = MAX(*next, last + 1);
        if (open_last >= end)
            break;
        window->open.count--;
    }
    return NULL;
}

/* Each clipped call's `self` starts as its whole time in the window. This takes off the share of
 * the calls beneath it. */
static profdb_error *find_self_times(struct profdb_window *window)
{
    int64_t next = window->first;
    for (size_t i = window->clipped.count; i-- > 0;) {
        const struct profdb_clipped_call *call = &window->clipped.items[i];
        PROFDB_TRY(take_calls_before(window, &next, call->id));
        if (window->open.count)
            take_from_innermost(window, call->self);
        PROFDB_TRY(PROFDB_PUSH(&window->open, i));
        next = MAX(next, call->id + 1);
    }
    return take_calls_before(window, &next, INT64_MAX);
}

/* Inherited calls come first in their lane, each inside the last. So those that are clipped already
 * are the outermost of them, and the others go just before those. */
static profdb_error *add_inherited(struct profdb_window *window)
{
    int64_t first = window->first;
    int64_t last = MIN(window->last, window->lane->first_call + window->lane->inherited - 1);
    size_t place = window->clipped.count;
    for (; place && window->clipped.items[place - 1].id <= last; place--)
        first = MAX(first, window->clipped.items[place - 1].id + 1);
    if (first > last)
        return NULL;
    size_t count = (size_t)(last - first + 1), after = window->clipped.count - place;
    PROFDB_TRY(PROFDB_EXTEND(&window->clipped, window->clipped.count + count));
    struct profdb_clipped_call *added = window->clipped.items + place;
    memmove(added + count, added, after * sizeof *added);
    for (int64_t id = first; id <= last; id++) {
        struct profdb_call call;
        PROFDB_TRY(profdb_window_read(window, id, &call));
        added[last - id] = (struct profdb_clipped_call){id, call.last, call.path, call.self};
    }
    return NULL;
}

profdb_error *profdb_window_place(struct profdb_window *window, const struct profdb_lane *lane)
{
    window->lane = lane;
    window->first = lane->first_call;
    window->last = lane->last_call;
    window->clipped.count = 0;
    if (!window->dataset->windowed)
        return add_inherited(window);
    PROFDB_TRY(profdb_window_first_starting(window, lane->first_call, lane->last_call,
                                            window->dataset->from, &window->first));
    PROFDB_TRY(profdb_window_first_starting(window, window->first, lane->last_call,
                                            window->dataset->to, &window->last));
    window->last--;
    PROFDB_TRY(find_clipped(window, window->last, window->first));
    PROFDB_TRY(find_clipped(window, window->first - 1, lane->first_call));
    PROFDB_TRY(find_self_times(window));
    return add_inherited(window);
}

static int64_t in_proportion(int64_t cost, int64_t part, int64_t whole)
{
    if (cost == PROFDB_UNKNOWN || part >= whole)
        return cost;
    return (int64_t)(__extension__(__int128) cost * part / whole);
}

void profdb_window_clip(const struct profdb_window *window, int64_t self, struct profdb_call *call)
{
    int64_t duration = overlap(window->dataset, call);
    call->cpu = in_proportion(call->cpu, duration, call->duration);
    call->self_cpu = in_proportion(call->self_cpu, self, call->self);
    call->net = in_proportion(call->net, duration, call->duration);
    call->self_net = in_proportion(call->self_net, self, call->self);
    call->start = MAX(call->start, window->dataset->from);
    call->duration = duration;
    call->self = self;
}
