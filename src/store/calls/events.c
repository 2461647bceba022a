#include "store/calls/events.h"

/* Times stay within this of zero, so that no difference of two can overflow: 146 years. */
static const int64_t farthest_time = INT64_MAX / 2;

profdb_error *profdb_events_init(struct profdb_events *events, struct profdb_catalog *catalog,
                                 const char *folder)
{
    *events = (struct profdb_events){.catalog = catalog, .folder = folder};
    PROFDB_TRY(profdb_spool_new(folder, &events->unpaired));
    PROFDB_TRY(profdb_spool_new(folder, &events->wholes));
    return profdb_spool_new(folder, &events->async);
}

void profdb_events_free_spools(struct profdb_events *events)
{
    profdb_spool_free(PROFDB_MOVE(events->unpaired));
    profdb_spool_free(PROFDB_MOVE(events->wholes));
    profdb_spool_free(PROFDB_MOVE(events->async));
}

void profdb_events_cleanup(struct profdb_events *events)
{
    profdb_events_free_spools(events);
    free(events->timelines.items);
    free(events->stats.items);
    free(events->call_kinds.items);
}

/* Counts whether a whole event is the child or the parent of the one before it. */
static void count_order(struct profdb_timeline *timeline, struct profdb_source_stats *stats,
                        int64_t start, int64_t end)
{
    bool covers = start <= timeline->whole_start && end >= timeline->whole_end;
    bool is_covered = start >= timeline->whole_start && end <= timeline->whole_end;
    if (timeline->whole_end > timeline->whole_start && covers != is_covered) {
        stats->children_first += covers;
        stats->parents_first += is_covered;
    }
    timeline->whole_start = start;
    timeline->whole_end = end;
}

/* Checks the event, and updates its lane's timeline and its source's statistics. */
static inline profdb_error *observe(struct profdb_events *events, const struct profdb_event *event)
{
    uint32_t lane = event->thread;
    int64_t time = event->time;
    bool whole = event->type == PROFDB_EVENT_WHOLE;
    int64_t length = whole && event->duration != PROFDB_UNKNOWN ? event->duration : 0;
    if (length < 0)
        return PROFDB_BAD_INPUT("a call ends before it starts");
    if (time < -farthest_time || time > farthest_time || length > farthest_time - time)
        return PROFDB_PAST_LIMIT(
            "a time is further from zero than the limit of 2^62 ns (146 years); check its unit");
    if (event->attrs.length > PROFDB_MAX_ATTRS)
        return profdb_attrs_too_long();

    uint32_t source = events->catalog->lanes.items[lane].source;
    PROFDB_TRY(PROFDB_EXTEND(&events->timelines, (size_t)lane + 1));
    PROFDB_TRY(PROFDB_EXTEND(&events->stats, (size_t)source + 1));
    struct profdb_timeline *timeline = &events->timelines.items[lane];
    struct profdb_source_stats *stats = &events->stats.items[source];
    if (!timeline->seen)
        *timeline = (struct profdb_timeline){.seen = true, .first_time = time, .last_time = time};
    if (time + length > timeline->last_time)
        timeline->last_time = time + length;
    timeline->first_time = MIN(timeline->first_time, time);
    if (event->type == PROFDB_EVENT_TICK)
        return NULL;
    if (!stats->below_microseconds)
        stats->below_microseconds = time % 1000 || length % 1000;
    if (length && !events->catalog->lanes.items[lane].async)
        count_order(timeline, stats, time, time + length);
    events->call_count += whole || event->type == PROFDB_EVENT_BEGIN;
    return NULL;
}

static inline struct profdb_record encode(const struct profdb_event *event, uint32_t lane)
{
    return (struct profdb_record){
        .group = lane,
        .tag = (event->function + 1) << PROFDB_TAG_FUNCTION_SHIFT | (uint32_t)event->type,
        .key = event->time,
        .rank = -(int64_t)event->goes_first,
        .payload = event->attrs.length > 2 ? event->attrs : (struct profdb_text){0},
    };
}

profdb_error *profdb_events_add(struct profdb_events *events, const struct profdb_event *event)
{
    PROFDB_TRY(observe(events, event));
    if (event->type == PROFDB_EVENT_TICK)
        return NULL;
    struct profdb_record record = encode(event, event->thread);
    struct profdb_spool *spool = events->unpaired;
    if (event->type == PROFDB_EVENT_WHOLE) {
        spool = events->wholes;
        record.rank = event->duration == PROFDB_UNKNOWN ? INT64_MIN : -event->duration;
        events->has_wholes = true;
    } else if (events->has_wholes) {
        const struct profdb_timeline *timeline = &events->timelines.items[event->thread];
        if (timeline->whole_end > timeline->whole_start && timeline->whole_start >= event->time)
            record.tag |= PROFDB_TAG_FOLLOWS_WHOLE;
    }
    if (event->has_cpu) {
        profdb_spool_prefix(spool, PROFDB_BYTES(event->cpu));
        record.tag |= PROFDB_TAG_HAS_CPU;
        events->has_cpu = true;
    }
    if (profdb_events_have_overhead(events, event->thread))
        profdb_spool_prefix(spool, PROFDB_BYTES(event->overhead));
    return profdb_spool_add(spool, &record);
}

profdb_error *profdb_events_add_async(struct profdb_events *events,
                                      const struct profdb_event *event, struct profdb_text id)
{
    struct profdb_catalog *catalog = events->catalog;
    struct profdb_async_header header = {.id_length = (uint32_t)id.length};
    PROFDB_TRY(profdb_catalog_thread(catalog, catalog->lanes.items[event->thread].pid, PROFDB_NONE,
                                     true, &header.owner));
    PROFDB_TRY(observe(events, event));
    events->call_count -= event->type == PROFDB_EVENT_BEGIN; /* counted again once it is whole */

    struct profdb_record record = encode(event, catalog->lanes.items[header.owner].source);
    profdb_spool_prefix(events->async, PROFDB_BYTES(header));
    profdb_spool_prefix(events->async, id);
    return profdb_spool_add(events->async, &record);
}

profdb_error *profdb_span_spool(struct profdb_spool *spool, uint32_t group, int64_t order,
                                const struct profdb_span *span)
{
    profdb_spool_prefix(
        spool, (struct profdb_text){(const char *)span, offsetof(struct profdb_span, attrs)});
    uint32_t tag = span->ending | (span->follows_whole ? PROFDB_TAG_FOLLOWS_WHOLE : 0);
    return profdb_spool_add(spool,
                            &(struct profdb_record){group, tag, order, .payload = span->attrs});
}

struct profdb_span profdb_span_decode(const struct profdb_record *record)
{
    struct profdb_span span = {.ending = (enum profdb_ending)(record->tag & PROFDB_TAG_TYPE),
                               .follows_whole = record->tag & PROFDB_TAG_FOLLOWS_WHOLE};
    span.attrs = profdb_record_split(record, &span, offsetof(struct profdb_span, attrs));
    return span;
}
