/* Async spans. An id has a lane while any of its spans is open, and then gives it up, so a process
 * has only as many lanes as it had ids in flight at once. Within an id, an end closes the latest
 * span of its name and no other, since waits need not nest.
 */
#include "store/calls/events.h"

#include "base/attrs.h"

struct wait {
    uint32_t function;
    int64_t start;
    struct profdb_buffer attrs;
};

struct track {
    uint32_t lane;
    struct profdb_buffer id;
    PROFDB_ARRAY(struct wait) open;
};

/* One process's spans. */
struct placing {
    struct profdb_events *events;
    uint32_t owner;
    PROFDB_ARRAY(struct track) tracks;
    PROFDB_ARRAY(uint32_t) idle;
    struct profdb_intern ids;
    PROFDB_ARRAY(uint32_t) holders; /* for each id, its track plus one; 0 if it has none now */
    int64_t stray_ends;
};

static void profdb_placing_cleanup(struct placing *placing)
{
    for (size_t i = 0; i < placing->tracks.count; i++) {
        struct track *track = &placing->tracks.items[i];
        while (track->open.count)
            profdb_buffer_cleanup(&track->open.items[--track->open.count].attrs);
        free(track->open.items);
        profdb_buffer_cleanup(&track->id);
    }
    free(placing->tracks.items);
    free(placing->idle.items);
    free(placing->holders.items);
    profdb_intern_cleanup(&placing->ids);
}

static profdb_error *find_holder(struct placing *placing, struct profdb_text id, uint32_t **holder)
{
    uint32_t number;
    PROFDB_TRY(profdb_intern_add(&placing->ids, id, &number));
    PROFDB_TRY(PROFDB_EXTEND(&placing->holders, (size_t)number + 1));
    *holder = &placing->holders.items[number];
    return NULL;
}

/* Keeps memory in step with the ids in flight, not with all that there have been. */
static profdb_error *forget_finished_ids(struct placing *placing)
{
    if (placing->holders.count < 2 * placing->tracks.count + 4096)
        return NULL;
    profdb_intern_cleanup(&placing->ids);
    placing->holders.count = 0;
    for (uint32_t i = 0, *holder; i < placing->tracks.count; i++) {
        if (placing->tracks.items[i].open.count) {
            PROFDB_TRY(
                find_holder(placing, profdb_buffer_text(&placing->tracks.items[i].id), &holder));
            *holder = i + 1;
        }
    }
    return NULL;
}

static profdb_error *claim_track(struct placing *placing, struct profdb_text id, uint32_t *holder)
{
    if (placing->idle.count) {
        *holder = placing->idle.items[--placing->idle.count];
    } else {
        struct track track = {0};
        PROFDB_TRY(profdb_catalog_add_lane(placing->events->catalog, placing->owner, &track.lane));
        PROFDB_TRY(PROFDB_PUSH(&placing->tracks, track));
        *holder = (uint32_t)placing->tracks.count;
    }
    struct profdb_buffer *held = &placing->tracks.items[*holder - 1].id;
    profdb_buffer_clear(held);
    profdb_buffer_append(held, id);
    return profdb_buffer_check(held);
}

static profdb_error *open_wait(struct track *track, const struct profdb_event *event)
{
    if (track->open.count == PROFDB_MAX_DEPTH)
        return profdb_stack_too_deep();
    PROFDB_TRY(PROFDB_PUSH(&track->open, (struct wait){event->function, event->time, {0}}));
    struct profdb_buffer *attrs = &PROFDB_LAST(&track->open).attrs;
    profdb_attrs_merge(attrs, event->attrs);
    return profdb_buffer_check(attrs);
}

static profdb_error *close_wait(struct placing *placing, struct track *track, size_t index,
                                int64_t end, struct profdb_text more_attrs)
{
    struct wait *waits = track->open.items, wait = waits[index];
    PROFDB_AUTO(buffer) struct profdb_buffer attrs = wait.attrs;
    memmove(waits + index, waits + index + 1, (--track->open.count - index) * sizeof *waits);
    profdb_attrs_merge(&attrs, more_attrs);
    PROFDB_TRY(profdb_buffer_check(&attrs));
    return profdb_events_add(placing->events,
                             &(struct profdb_event){.type = PROFDB_EVENT_WHOLE,
                                                    .thread = track->lane,
                                                    .function = wait.function,
                                                    .time = wait.start,
                                                    .duration = end - wait.start,
                                                    .attrs = profdb_buffer_text(&attrs)});
}

static profdb_error *place(struct placing *placing, struct profdb_event event)
{
    struct profdb_text id;
    memcpy(&id.length, event.attrs.data, sizeof id.length);
    id.data = event.attrs.data + sizeof id.length;
    event.attrs = profdb_text_between(id.data + id.length, event.attrs.data + event.attrs.length);
    uint32_t *holder;
    PROFDB_TRY(forget_finished_ids(placing));
    PROFDB_TRY(find_holder(placing, id, &holder));
    if (event.type == PROFDB_EVENT_BEGIN) {
        if (!*holder)
            PROFDB_TRY(claim_track(placing, id, holder));
        return open_wait(&placing->tracks.items[*holder - 1], &event);
    }

    const uint32_t *signatures = placing->events->catalog->signatures.items;
    struct track *track = *holder ? &placing->tracks.items[*holder - 1] : NULL;
    size_t count = track ? track->open.count : 0;
    while (count && event.function != PROFDB_NONE &&
           signatures[track->open.items[count - 1].function] != signatures[event.function])
        count--;
    if (!count) {
        placing->stray_ends++;
        return NULL;
    }
    PROFDB_TRY(close_wait(placing, track, count - 1, event.time, event.attrs));
    if (!track->open.count) {
        PROFDB_TRY(PROFDB_PUSH(&placing->idle, *holder));
        *holder = 0;
    }
    return NULL;
}

static profdb_error *place_process(struct profdb_events *events, struct profdb_sink *sink,
                                   uint32_t owner)
{
    PROFDB_AUTO(placing) struct placing placing = {.events = events, .owner = owner};
    int64_t last_time = 0, left_open = 0;
    for (const struct profdb_record *record; (record = profdb_events_peek(events->async, owner));
         profdb_spool_pop(events->async)) {
        last_time = record->key;
        PROFDB_TRY(place(&placing, profdb_events_decode(record)));
    }
    for (size_t i = 0; i < placing.tracks.count; i++)
        for (struct track *track = &placing.tracks.items[i]; track->open.count; left_open++)
            PROFDB_TRY(close_wait(&placing, track, track->open.count - 1, last_time,
                                  (struct profdb_text){0}));
    PROFDB_TRY(profdb_sink_repair(sink, "end of an async span that is not open: skipped",
                                  placing.stray_ends));
    return profdb_sink_repair(
        sink, "async span still open at the end: closed at its process's last async event",
        left_open);
}

profdb_error *profdb_events_place_async(struct profdb_events *events, struct profdb_sink *sink)
{
    PROFDB_AUTO(spool) struct profdb_spool *spool = events->async;
    profdb_error *err = profdb_spool_sort(spool);
    for (const struct profdb_record *record; !err && (record = profdb_spool_peek(spool));) {
        uint32_t owner = record->group;
        err = profdb_catalog_blame(events->catalog, owner, place_process(events, sink, owner));
    }
    events->async = NULL;
    return err ? err : profdb_spool_check(spool);
}
