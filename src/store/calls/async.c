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

/* Matches the begins and ends of one file's spans. */
struct matcher {
    struct profdb_events *events;
    struct process *processes; /* by owner */
    PROFDB_ARRAY(struct track) tracks;
    struct profdb_intern ids;
    PROFDB_ARRAY(uint32_t) heads; /* for each id, the first of its tracks */
    int64_t stray_ends;
};

static void profdb_matcher_cleanup(struct matcher *matcher)
{
    for (size_t i = 0; i < matcher->tracks.count; i++) {
        struct track *track = &matcher->tracks.items[i];
        while (track->open.count)
            profdb_buffer_cleanup(&track->open.items[--track->open.count].attrs);
        free(track->open.items);
        profdb_buffer_cleanup(&track->id);
    }
    free(matcher->tracks.items);
    free(matcher->heads.items);
    profdb_intern_cleanup(&matcher->ids);
}

static profdb_error *find_list_head(struct matcher *matcher, struct profdb_text id, uint32_t **head)
{
    uint32_t number;
    PROFDB_TRY(profdb_intern_add(&matcher->ids, id, &number));
    PROFDB_TRY(PROFDB_EXTEND(&matcher->heads, (size_t)number + 1));
    *head = &matcher->heads.items[number];
    return NULL;
}

/* Rebuilds the table of ids from those in use, so that finished ids take no memory. */
static profdb_error *forget_finished_ids(struct matcher *matcher)
{
    if (matcher->heads.count < 2 * matcher->tracks.count + 4096)
        return NULL;
    profdb_intern_cleanup(&matcher->ids);
    matcher->heads.count = 0;
    for (uint32_t i = 0, *head; i < matcher->tracks.count; i++) {
        if (matcher->tracks.items[i].open.count) {
            PROFDB_TRY(
                find_list_head(matcher, profdb_buffer_text(&matcher->tracks.items[i].id), &head));
            matcher->tracks.items[i].next = *head;
            *head = i + 1;
        }
    }
    return NULL;
}

/* Puts an idle or new track of the process first in the id's list. */
static profdb_error *claim_track(struct matcher *matcher, uint32_t owner, struct profdb_text id,
                                 uint32_t *head)
{
    uint32_t *idle = &matcher->processes[owner].idle;
    if (!*idle) {
        struct track added = {.owner = owner};
        PROFDB_TRY(profdb_catalog_add_lane(matcher->events->catalog, owner, &added.lane));
        PROFDB_TRY(PROFDB_PUSH(&matcher->tracks, added));
        *idle = (uint32_t)matcher->tracks.count;
    }
    uint32_t claimed = *idle;
    struct track *track = &matcher->tracks.items[claimed - 1];
    *idle = track->next;
    track->next = *head;
    *head = claimed;
    profdb_buffer_set(&track->id, id);
    return profdb_buffer_check(&track->id);
}

/* Moves the track that `link` leads to from its id's list to its process's idle ones. */
static void release_track(struct matcher *matcher, uint32_t *link)
{
    uint32_t released = *link;
    struct track *track = &matcher->tracks.items[released - 1];
    *link = track->next;
    track->next = matcher->processes[track->owner].idle;
    matcher->processes[track->owner].idle = released;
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

static profdb_error *close_span(struct matcher *matcher, struct track *track, size_t index,
                                int64_t end, struct profdb_text more_attrs)
{
    struct open_span *spans = track->open.items, span = spans[index];
    PROFDB_AUTO(buffer) struct profdb_buffer attrs = span.attrs;
    memmove(spans + index, spans + index + 1, (--track->open.count - index) * sizeof *spans);
    profdb_attrs_merge(&attrs, more_attrs);
    PROFDB_TRY(profdb_buffer_check(&attrs));
    return profdb_events_add(matcher->events,
                             &(struct profdb_event){.type = PROFDB_EVENT_WHOLE,
                                                    .thread = track->lane,
                                                    .function = span.function,
                                                    .time = span.start,
                                                    .duration = end - span.start,
                                                    .attrs = profdb_buffer_text(&attrs)});
}

/* One more than the index of the latest span that the end can close, or 0. */
static size_t find_span(const struct matcher *matcher, const struct track *track,
                        const struct profdb_event *end)
{
    const uint32_t *without_library = matcher->events->catalog->without_library.items;
    size_t count = track->open.count;
    while (count && end->function != PROFDB_NONE &&
           without_library[track->open.items[count - 1].function] != without_library[end->function])
        count--;
    return count;
}

static profdb_error *end_span(struct matcher *matcher, uint32_t owner, uint32_t *head,
                              const struct profdb_event *end)
{
    struct track *tracks = matcher->tracks.items;
    uint32_t *chosen = NULL;
    for (uint32_t *link = head; *link; link = &tracks[*link - 1].next)
        if ((!chosen || tracks[*link - 1].owner == owner) &&
            find_span(matcher, &tracks[*link - 1], end))
            chosen = link;
    if (!chosen) {
        matcher->stray_ends++;
        return NULL;
    }
    struct track *track = &tracks[*chosen - 1];
    PROFDB_TRY(
        close_span(matcher, track, find_span(matcher, track, end) - 1, end->time, end->attrs));
    if (!track->open.count)
        release_track(matcher, chosen);
    return NULL;
}

static profdb_error *place(struct matcher *matcher, const struct profdb_record *record)
{
    struct profdb_async_header header;
    struct profdb_text rest = profdb_record_split(record, &header, sizeof header);
    struct profdb_text id = {rest.data, header.id_length};
    struct profdb_event event = profdb_events_decode(record);
    event.attrs = (struct profdb_text){rest.data + id.length, rest.length - id.length};
    matcher->processes[header.owner].last_time = event.time;
    uint32_t *head;
    PROFDB_TRY(forget_finished_ids(matcher));
    PROFDB_TRY(find_list_head(matcher, id, &head));
    if (event.type == PROFDB_EVENT_END)
        return end_span(matcher, header.owner, head, &event);

    uint32_t own = *head;
    while (own && matcher->tracks.items[own - 1].owner != header.owner)
        own = matcher->tracks.items[own - 1].next;
    if (!own) {
        PROFDB_TRY(claim_track(matcher, header.owner, id, head));
        own = *head;
    }
    return begin_span(&matcher->tracks.items[own - 1], &event);
}

static profdb_error *place_source(struct profdb_events *events, struct process *processes,
                                  uint32_t source)
{
    PROFDB_AUTO(matcher) struct matcher matcher = {.events = events, .processes = processes};
    int64_t left_open = 0;
    for (const struct profdb_record *record;
         (record = profdb_spool_peek_group(events->async, source)); profdb_spool_pop(events->async))
        PROFDB_TRY(place(&matcher, record));
    for (size_t i = 0; i < matcher.tracks.count; i++)
        for (struct track *track = &matcher.tracks.items[i]; track->open.count; left_open++)
            PROFDB_TRY(close_span(&matcher, track, track->open.count - 1,
                                  processes[track->owner].last_time, (struct profdb_text){0}));
    struct profdb_repairs *repairs = &events->catalog->repairs;
    PROFDB_TRY(profdb_repairs_add(repairs, "end of an async span that is not open: skipped",
                                  matcher.stray_ends));
    return profdb_repairs_add(
        repairs, "async span still open at the end: closed at its process's last async event",
        left_open);
}

profdb_error *profdb_events_place_async(struct profdb_events *events)
{
    PROFDB_AUTO(memory)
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
