#include "store/run/catalog.h"

#include "base/unit.h"
#include "store/run/stable_name.h"

void profdb_catalog_cleanup(struct profdb_catalog *catalog)
{
    profdb_function_table_cleanup(&catalog->functions);
    profdb_intern_cleanup(&catalog->texts);
    profdb_intern_cleanup(&catalog->thread_keys);
    profdb_map_cleanup(&catalog->source_units);
    profdb_map_cleanup(&catalog->process_names);
    profdb_intern_cleanup(&catalog->repairs.descriptions);
    free(catalog->repairs.all.items);
    free(catalog->without_library.items);
    free(catalog->lanes.items);
    free(catalog->thread_lanes.items);
    free(catalog->metrics.items);
    free(catalog->sources.items);
}

/* Checks a name. If it is not UTF-8, it is replaced by an escaped copy in `storage`. */
static profdb_error *make_valid(struct profdb_catalog *catalog, struct profdb_text *name,
                                struct profdb_buffer *storage)
{
    if (name->length > PROFDB_MAX_NAME)
        return profdb_name_too_long();
    if (profdb_text_is_utf8(*name))
        return NULL;
    profdb_buffer_append_utf8(storage, *name);
    PROFDB_TRY(profdb_buffer_check(storage));
    *name = profdb_buffer_text(storage);
    return profdb_repairs_add(&catalog->repairs, PROFDB_REPAIR_NOT_UTF8, 1);
}

static profdb_error *add_function(struct profdb_catalog *catalog, struct profdb_identity identity,
                                  uint32_t *function)
{
    if (catalog->functions.all.count >= PROFDB_MAX_FUNCTIONS - 1)
        return profdb_error_no_memory();
    struct profdb_identity bare = {identity.name, identity.file, .line = identity.line};
    uint32_t without_library;
    PROFDB_TRY(profdb_function_table_add(&catalog->functions, &bare, &without_library));
    PROFDB_TRY(profdb_function_table_add(&catalog->functions, &identity, function));
    while (catalog->without_library.count < catalog->functions.all.count)
        PROFDB_TRY(PROFDB_PUSH(&catalog->without_library, without_library));
    return NULL;
}

profdb_error *profdb_catalog_function(struct profdb_catalog *catalog,
                                      const struct profdb_identity *identity, uint32_t *function)
{
    struct profdb_identity valid = *identity;
    if (!valid.name.length)
        valid.name = profdb_text_of("(unnamed)");
    valid.line = MAX(valid.line, 0);
    /* Only valid functions are ever added, so one that is found needs no check. */
    *function = profdb_function_table_find(&catalog->functions, &valid);
    if (*function != PROFDB_NONE)
        return NULL;

    PROFDB_AUTO(buffer) struct profdb_buffer name = {0}, file = {0}, library = {0}, stable = {0};
    PROFDB_TRY(make_valid(catalog, &valid.name, &name));
    PROFDB_TRY(make_valid(catalog, &valid.file, &file));
    PROFDB_TRY(make_valid(catalog, &valid.library, &library));
    /* A copied run, or one that a program writes, has no sources and keeps its names. */
    if (catalog->sources.count) {
        profdb_stable_name(valid.name, &stable);
        PROFDB_TRY(profdb_buffer_check(&stable));
        valid.name = profdb_buffer_text(&stable);
    }
    return add_function(catalog, valid, function);
}

uint32_t profdb_catalog_group(const struct profdb_catalog *catalog, enum profdb_level level,
                              uint32_t function)
{
    const struct profdb_function_entry *entry = &catalog->functions.all.items[function];
    return level == PROFDB_BY_FUNCTION ? function
           : level == PROFDB_BY_FILE   ? entry->file
                                       : entry->library;
}

size_t profdb_catalog_group_count(const struct profdb_catalog *catalog, enum profdb_level level)
{
    return level == PROFDB_BY_FUNCTION ? catalog->functions.all.count
                                       : profdb_intern_count(&catalog->functions.texts);
}

profdb_error *profdb_catalog_add_text(struct profdb_catalog *catalog, struct profdb_text text,
                                      uint32_t *id)
{
    *id = text.length ? profdb_intern_find(&catalog->texts, text) : PROFDB_NONE;
    if (!text.length || *id != PROFDB_NONE)
        return NULL;
    PROFDB_AUTO(buffer) struct profdb_buffer escaped = {0};
    PROFDB_TRY(make_valid(catalog, &text, &escaped));
    return profdb_intern_add(&catalog->texts, text, id);
}

profdb_error *profdb_catalog_add_source(struct profdb_catalog *catalog, const char *path,
                                        const char *format)
{
    /* A file's name is no part of the input, so escaping it must not count as a repair. */
    PROFDB_AUTO(buffer) struct profdb_buffer escaped = {0};
    profdb_buffer_append_utf8(&escaped, profdb_text_of(path));
    PROFDB_TRY(profdb_buffer_check(&escaped));
    struct profdb_catalog_source source = {.calibration = PROFDB_NONE};
    PROFDB_TRY(profdb_catalog_add_text(catalog, profdb_buffer_text(&escaped), &source.path));
    PROFDB_TRY(profdb_catalog_add_text(catalog, profdb_text_of(format), &source.format));
    return PROFDB_PUSH(&catalog->sources, source);
}

struct profdb_text profdb_catalog_text(const struct profdb_catalog *catalog, uint32_t id)
{
    return id == PROFDB_NONE ? profdb_text_of("") : profdb_intern_text(&catalog->texts, id);
}

static profdb_error *push_lane(struct profdb_catalog *catalog, struct profdb_new_lane lane)
{
    if (catalog->lanes.count == PROFDB_MAX_THREADS)
        return PROFDB_PAST_LIMIT("the run has more threads and lanes than the limit of %d",
                                 PROFDB_MAX_THREADS);
    lane.first_call = lane.last_call = PROFDB_UNKNOWN;
    return PROFDB_PUSH(&catalog->lanes, lane);
}

profdb_error *profdb_catalog_thread(struct profdb_catalog *catalog, uint32_t pid, uint32_t tid,
                                    bool async, uint32_t *thread)
{
    uint32_t source = (uint32_t)catalog->sources.count, key[] = {source, pid, tid, async}, id;
    PROFDB_TRY(profdb_intern_add(&catalog->thread_keys, PROFDB_BYTES(key), &id));
    if (id == catalog->thread_lanes.count) {
        uint32_t lane = (uint32_t)catalog->lanes.count;
        PROFDB_TRY(push_lane(catalog, (struct profdb_new_lane){.source = source,
                                                               .pid = pid,
                                                               .tid = tid,
                                                               .name = PROFDB_NONE,
                                                               .owner = lane,
                                                               .async = async}));
        PROFDB_TRY(PROFDB_PUSH(&catalog->thread_lanes, lane));
    }
    *thread = catalog->thread_lanes.items[id];
    return NULL;
}

profdb_error *profdb_catalog_add_lane(struct profdb_catalog *catalog, uint32_t beside,
                                      uint32_t *lane)
{
    struct profdb_new_lane *owner = &catalog->lanes.items[catalog->lanes.items[beside].owner];
    struct profdb_new_lane added = *owner;
    added.number = ++owner->lane_count;
    added.row = added.inherited = 0;
    *lane = (uint32_t)catalog->lanes.count;
    return push_lane(catalog, added);
}

/* How many of unit `to` make one of unit `from`, or 0 if that is no whole number. */
static int64_t unit_factor(const struct profdb_catalog *catalog, uint32_t from, uint32_t to)
{
    return profdb_unit_factor(profdb_catalog_text(catalog, from), profdb_catalog_text(catalog, to));
}

profdb_error *profdb_catalog_metric(struct profdb_catalog *catalog, struct profdb_text name,
                                    struct profdb_text unit, uint32_t *metric)
{
    struct profdb_catalog_metric wanted;
    PROFDB_TRY(profdb_catalog_add_text(catalog, name, &wanted.name));
    PROFDB_TRY(profdb_catalog_add_text(catalog, unit, &wanted.unit));
    for (*metric = 0; *metric < catalog->metrics.count; ++*metric)
        if (catalog->metrics.items[*metric].name == wanted.name)
            break;
    if (*metric == PROFDB_MAX_METRICS)
        return PROFDB_PAST_LIMIT("the run has more metrics than the limit of %d",
                                 PROFDB_MAX_METRICS);
    if (*metric == catalog->metrics.count)
        PROFDB_TRY(PROFDB_PUSH(&catalog->metrics, wanted));

    uint64_t key = profdb_map_pair((uint32_t)catalog->sources.count, *metric);
    uint32_t in_source = profdb_map_get(&catalog->source_units, key);
    uint32_t *known = &catalog->metrics.items[*metric].unit;
    if (in_source == wanted.unit)
        return NULL;
    bool is_smaller = unit_factor(catalog, *known, wanted.unit);
    if (in_source != PROFDB_NONE || !(is_smaller || unit_factor(catalog, wanted.unit, *known)))
        return PROFDB_BAD_INPUT("metric %.*s is in %.*s here, and was in %s before; a run holds "
                                "one unit for each metric",
                                PROFDB_SHOW(name), PROFDB_SHOW(unit),
                                profdb_catalog_text(catalog, *known).data);
    if (is_smaller)
        *known = wanted.unit;
    return profdb_map_put(&catalog->source_units, key, wanted.unit);
}

int64_t profdb_catalog_factor(const struct profdb_catalog *catalog, uint32_t lane, uint32_t metric)
{
    uint32_t unit = profdb_map_get(&catalog->source_units,
                                   profdb_map_pair(catalog->lanes.items[lane].source, metric));
    uint32_t smallest = catalog->metrics.items[metric].unit;
    return unit == PROFDB_NONE || unit == smallest ? 1 : unit_factor(catalog, unit, smallest);
}

profdb_error *profdb_catalog_locate(const struct profdb_catalog *catalog, uint32_t lane,
                                    profdb_error *error)
{
    enum profdb_code code = profdb_error_code(error);
    if (code != PROFDB_ERROR_INPUT && code != PROFDB_ERROR_LIMIT)
        return error;
    const struct profdb_new_lane *at = &catalog->lanes.items[lane];
    if (at->tid != PROFDB_NONE)
        error = profdb_error_at(error, "thread %s", profdb_catalog_text(catalog, at->tid).data);
    if (!at->source)
        return error;
    uint32_t path = catalog->sources.items[at->source - 1].path;
    return profdb_error_at(error, "%s", profdb_catalog_text(catalog, path).data);
}
