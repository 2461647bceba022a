#include "query/source/window.h"

void profdb_window_cleanup(struct profdb_window *window)
{
    profdb_id_cursor_cleanup(&window->calls);
    free(window->under_way.items);
}

/* The first call from `low` on that starts at `time` or later; past the lane if there is none. */
static profdb_error *first_starting(struct profdb_window *window, int64_t low, int64_t time,
                                    int64_t *id)
{
    for (int64_t high = window->lane->last_call + 1; low < high;) {
        struct profdb_call call;
        PROFDB_TRY(profdb_call_read(&window->calls, window->lane, low + (high - low) / 2, &call));
        if (call.start < time)
            low = call.id + 1;
        else
            high = call.id;
    }
    *id = low;
    return NULL;
}

/* Finds the calls that began before the window and reach into it. One that ends just as the window
 * opens is outside, unless a call of no length beneath it falls on that instant. */
static profdb_error *find_under_way(struct profdb_window *window)
{
    for (int64_t id = window->first - 1; id >= window->lane->first_call;) {
        struct profdb_call call;
        PROFDB_TRY(profdb_call_read(&window->calls, window->lane, id, &call));
        if (call.start + call.duration > window->dataset->from || call.last >= window->first)
            PROFDB_TRY(PROFDB_PUSH(&window->under_way, id));
        PROFDB_TRY(profdb_call_parent(&window->calls, window->lane, id, &id));
    }
    return NULL;
}

profdb_error *profdb_window_place(struct profdb_window *window, const struct profdb_lane *lane)
{
    window->lane = lane;
    window->first = lane->first_call;
    window->last = lane->last_call;
    window->under_way.count = 0;
    if (!window->dataset->windowed)
        return NULL;
    PROFDB_TRY(first_starting(window, lane->first_call, window->dataset->from, &window->first));
    PROFDB_TRY(first_starting(window, window->first, window->dataset->to, &window->last));
    window->last--;
    return find_under_way(window);
}

static int64_t overlap(const struct profdb_dataset *dataset, const struct profdb_call *call)
{
    int64_t end = call->start + call->duration;
    return MAX(MIN(end, dataset->to) - MAX(call->start, dataset->from), 0);
}

/* Takes the children's share of the window from `*self`. */
static profdb_error *subtract_children(struct profdb_window *window, const struct profdb_call *call,
                                       int64_t *self)
{
    int64_t id = window->under_way.count ? PROFDB_LAST(&window->under_way)
                                         : MAX(call->id + 1, window->first);
    while (id <= call->last && id <= window->last) {
        struct profdb_call child;
        PROFDB_TRY(profdb_call_read(&window->calls, window->lane, id, &child));
        *self = MAX(*self - overlap(window->dataset, &child), 0);
        id = MAX(child.last + 1, window->first);
    }
    return NULL;
}

static int64_t in_proportion(int64_t cost, int64_t part, int64_t whole)
{
    if (cost == PROFDB_UNKNOWN || part >= whole)
        return cost;
    return (int64_t)(__extension__(__int128) cost * part / whole);
}

profdb_error *profdb_window_clip(struct profdb_window *window, struct profdb_call *call)
{
    int64_t duration = overlap(window->dataset, call), self = duration;
    if (duration == call->duration)
        return NULL;
    PROFDB_TRY(subtract_children(window, call, &self));
    call->cpu = in_proportion(call->cpu, duration, call->duration);
    call->self_cpu = in_proportion(call->self_cpu, self, call->self);
    call->start = MAX(call->start, window->dataset->from);
    call->duration = duration;
    call->self = self;
    return NULL;
}
