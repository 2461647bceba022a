#include "import/callgrind/events.h"

#include "import/format.h"

profdb_error *profdb_callgrind_events_describe(struct profdb_callgrind_events *events,
                                               struct profdb_text text)
{
    struct profdb_text name, title;
    uint32_t event, unit;
    if (!profdb_text_split(text, ":", &name, &title))
        return NULL;
    PROFDB_TRY(profdb_intern_add(&events->units.texts, profdb_text_trim(name), &event));
    PROFDB_TRY(profdb_intern_add(&events->units.texts,
                                 profdb_callgrind_unit(profdb_text_trim(title)), &unit));
    return profdb_map_put(&events->units.ids, event, unit);
}

static struct profdb_text unit_of(const struct profdb_callgrind_events *events,
                                  struct profdb_text event, bool by_xdebug)
{
    uint32_t unit =
        profdb_map_get(&events->units.ids, profdb_intern_find(&events->units.texts, event));
    if (unit != PROFDB_NONE)
        return profdb_intern_text(&events->units.texts, unit);
    /* ruby-prof and Xdebug 2 do not say theirs. */
    if (profdb_text_is(event, "wall_time") || profdb_text_is(event, "process_time") ||
        profdb_text_is(event, "gc_time") || (by_xdebug && profdb_text_is(event, "Time")))
        return profdb_text_of("us");
    return profdb_text_is_nocase(event, "memory") ? profdb_text_of("bytes")
                                                  : profdb_callgrind_unit(event);
}

profdb_error *profdb_callgrind_events_add(struct profdb_callgrind_events *events,
                                          struct profdb_sink *sink, struct profdb_text name,
                                          bool by_xdebug)
{
    struct profdb_text unit = unit_of(events, name, by_xdebug);
    struct profdb_callgrind_event event = {.scale = 1};
    int power;
    if (profdb_callgrind_is_time(unit, &power)) {
        unit = profdb_text_of("ns");
        while (power--)
            event.scale *= 10;
    } else if (!profdb_text_is(unit, "bytes")) {
        unit = profdb_text_of("count");
    }
    PROFDB_TRY(profdb_sink_metric(sink, name, unit, &event.metric));
    for (size_t i = 0; i < events->count; i++)
        if (events->items[i].metric == event.metric)
            return PROFDB_BAD_INPUT("the event '%.*s' is listed twice", PROFDB_SHOW(name));
    if (events->first_metric == PROFDB_NONE)
        events->first_metric = event.metric;
    events->scales[event.metric] = event.scale;
    events->items[events->count++] = event;
    return NULL;
}
