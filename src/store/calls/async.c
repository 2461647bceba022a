/* Async spans. An id has a lane while any of its spans is open, and then gives it up, so a process
 * has only as many lanes as it had ids in use at once. Within an id, an end closes the latest
 * span of its name and no other, since spans need not nest.
 *
 * A span may end in another process. But processes also pick the same ids by chance, so an end
 * looks in its own process first.
 */
#include "store/calls/events.h"

#include "base/attrs.h"

struct open_span {
    uint32_t function;
    int64_t start;
    struct profdb_buffer attrs;
};

/* One lane. Tracks are linked by their index plus one, so that 0 ends a list. */
struct track {
    uint32_t lane;
    uint32_t owner; /* the lane that owns its process's async lanes */
    uint32_t next;  /* in its id's list, which has one track a process, or in the idle list */
    struct profdb_buffer id;
    PROFDB_ARRAY(struct open_span) open;
};

struct process {
    uint32_t idle; /* the first of its tracks that have no open span */
    int64_t last_time;
};

/* One file's spans. */
struct placing {
    struct profdb_events *events;
    struct process *processes; /* by owner */
    PROFDB_ARRAY(struct track) tracks;
    struct profdb_intern ids;
    PROFDB_ARRAY(uint32_t) heads; /* for each id, the first of its tracks */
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
    free(placing->heads.items);
    profdb_intern_cleanup(&placing->ids);
}

static profdb_error *find_list_head(struct placing *placing, struct profdb_text id, uint32_t **head)
{
    uint32_t number;
    PROFDB_TRY(profdb_intern_add(&placing->ids, id, &number));
    PROFDB_TRY(PROFDB_EXTEND(&placing->heads, (size_t)number + 1));
    *head = &placing->heads.items[number];
    return NULL;
}

/* Rebuilds the table of ids from those in use, so that finished ids take no memory. */
static profdb_error *forget_finished_ids(struct placing *placing)
{
    if (placing->heads.count < 2 * placing->tracks.count + 4096)
        return NULL;
    profdb_intern_cleanup(&placing->ids);
    placing->heads.count = 0;
    for (uint32_t i = 0, *head; i < placing->tracks.count; i++) {
        if (placing->tracks.items[i].open.count) {
            PROFDB_TRY(
                find_list_head(placing, profdb_buffer_text(&placing->tracks.items[i].id), &head));
            placing->tracks.items[i].next = *head;
            *head = i + 1;
        }
    }
    return NULL;
}

/* Puts an idle or new track of the process first in the id's list. */
static profdb_error *claim_track(struct placing *placing, uint32_t owner, struct profdb_text id,
                                 uint32_t *head)
{
    uint32_t *idle = &placing->processes[owner].idle;
    if (!*idle) {
        struct track added = {.owner = owner};
        PROFDB_TRY(profdb_catalog_add_lane(placing->events->catalog, owner, &added.lane));
        PROFDB_TRY(PROFDB_PUSH(&placing->tracks, added));
        *idle = (uint32_t)placing->tracks.count;
    }
    uint32_t claimed = *idle;
    struct track *track = &placing->tracks.items[claimed - 1];
    *idle = track->next;
    track->next = *head;
    *head = claimed;
    profdb_buffer_clear(&track->id);
    profdb_buffer_append(&track->id, id);
    return profdb_buffer_check(&track->id);
}

/* Moves the track that `link` leads to from its id's list to its process's idle ones. */
static void release_track(struct placing *placing, uint32_t *link)
{
    uint32_t released = *link;
    struct track *track = &placing->tracks.items[released - 1];
    *link = track->next;
    track->next = placing->processes[track->owner].idle;
    placing->processes[track->owner].idle = released;
}

static profdb_error *begin_span(struct track *track, const struct profdb_event *event)
{
    if (track->open.count == PROFDB_MAX_DEPTH)
        return profdb_stack_too_deep();
    PROFDB_TRY(PROFDB_PUSH(&track->open, (struct open_span){event->function, event->time, {0}}));
    struct profdb_buffer *attrs = &PROFDB_LAST(&track->open).attrs;
    profdb_attrs_merge(attrs, event->attrs);
    return profdb_buffer_check(attrs);
}

static profdb_error *close_span(struct placing *placing, struct track *track, size_t index,
                                int64_t end, struct profdb_text more_attrs)
{
    struct open_span *spans = track->open.items, span = spans[index];
    PROFDB_AUTO(buffer) struct profdb_buffer attrs = span.attrs;
    memmove(spans + index, spans + index + 1, (--track->open.count - index) * sizeof *spans);
    profdb_attrs_merge(&attrs, more_attrs);
    PROFDB_TRY(profdb_buffer_check(&attrs));
    return profdb_events_add(placing->events,
                             &(struct profdb_event){.type = PROFDB_EVENT_WHOLE,
                                                    .thread = track->lane,
                                                    .function = span.function,
                                                    .time = span.start,
                                                    .duration = end - span.start,
                                                    .attrs = profdb_buffer_text(&attrs)});
}

/* One more than the index of the latest span that the end can close, or 0. */
static size_t find_span(const struct placing *placing, const struct track *track,
                        const struct profdb_event *end)
{
    const uint32_t *without_library = placing->events->catalog->without_library.items;
    size_t count = track->open.count;
    while (count && end->function != PROFDB_NONE &&
           without_library[track->open.items[count - 1].function] != without_library[end->function])
        count--;
    return count;
}

static profdb_error *end_span(struct placing *placing, uint32_t owner, uint32_t *head,
                              const struct profdb_event *end)
{
    struct track *tracks = placing->tracks.items;
    uint32_t *chosen = NULL;
    for (uint32_t *link = head; *link; link = &tracks[*link - 1].next)
        if ((!chosen || tracks[*link - 1].owner == owner) &&
            find_span(placing, &tracks[*link - 1], end))
            chosen = link;
    if (!chosen) {
        placing->stray_ends++;
        return NULL;
    }
    struct track *track = &tracks[*chosen - 1];
    PROFDB_TRY(
        close_span(placing, track, find_span(placing, track, end) - 1, end->time, end->attrs));
    if (!track->open.count)
        release_track(placing, chosen);
    return NULL;
}

static profdb_error *place(struct placing *placing, const struct profdb_record *record)
{
    struct profdb_async_header header;
    struct profdb_text rest = profdb_record_split(record, &header, sizeof header);
    struct profdb_text id = {rest.data, header.id_length};
    struct profdb_event event = profdb_events_decode(record);
    event.attrs = (struct profdb_text){rest.data + id.length, rest.length - id.length};
    placing->processes[header.owner].last_time = event.time;
    uint32_t *head;
    PROFDB_TRY(forget_finished_ids(placing));
    PROFDB_TRY(find_list_head(placing, id, &head));
    if (event.type == PROFDB_EVENT_END)
        return end_span(placing, header.owner, head, &event);

    uint32_t own = *head;
    while (own && placing->tracks.items[own - 1].owner != header.owner)
        own = placing->tracks.items[own - 1].next;
    if (!own) {
        PROFDB_TRY(claim_track(placing, header.owner, id, head));
        own = *head;
    }
    return begin_span(&placing->tracks.items[own - 1], &event);
}

static profdb_error *place_source(struct profdb_events *events, struct process *processes,
                                  uint32_t source)
{
    PROFDB_AUTO(placing) struct placing placing = {.events = events, .processes = processes};
    int64_t left_open = 0;
    for (const struct profdb_record *record;
         (record = profdb_spool_peek_group(events->async, source)); profdb_spool_pop(events->async))
        PROFDB_TRY(place(&placing, record));
    for (size_t i = 0; i < placing.tracks.count; i++)
        for (struct track *track = &placing.tracks.items[i]; track->open.count; left_open++)
            PROFDB_TRY(close_span(&placing, track, track->open.count - 1,
                                  processes[track->owner].last_time, (struct profdb_text){0}));
    struct profdb_repairs *repairs = &events->catalog->repairs;
    PROFDB_TRY(profdb_repairs_add(repairs, "end of an async span that is not open: skipped",
                                  placing.stray_ends));
    return profdb_repairs_add(
        repairs, "async span still open at the end: closed at its process's last async event",
        left_open);
}

profdb_error *profdb_events_place_async(struct profdb_events *events)
{
    PROFDB_AUTO(heap)
    struct process *processes = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(processes, events->catalog->lanes.count));
    PROFDB_AUTO(spool) struct profdb_spool *spool = events->async;
    profdb_error *err = profdb_spool_sort(spool);
    for (const struct profdb_record *record; !err && (record = profdb_spool_peek(spool));) {
        struct profdb_async_header header;
        profdb_record_split(record, &header, sizeof header);
        err = profdb_catalog_locate(events->catalog, header.owner,
                                    place_source(events, processes, record->group));
    }
    events->async = NULL;
    return err ? err : profdb_spool_check(spool);
}
