#include "store/run/catalog.h"

#include "base/limits.h"
#include "base/number.h"
#include "store/run/stable_name.h"

void profdb_catalog_cleanup(struct profdb_catalog *catalog)
{
    profdb_intern_cleanup(&catalog->functions);
    profdb_intern_cleanup(&catalog->texts);
    profdb_intern_cleanup(&catalog->thread_keys);
    profdb_map_cleanup(&catalog->source_units);
    profdb_map_cleanup(&catalog->process_names);
    profdb_buffer_cleanup(&catalog->scratch);
    free(catalog->signatures.items);
    free(catalog->lanes.items);
    free(catalog->thread_lanes.items);
    free(catalog->metrics.items);
    free(catalog->sources.items);
}

static profdb_error *append_name(struct profdb_catalog *catalog, struct profdb_text name, bool mend)
{
    if (name.length > PROFDB_MAX_NAME)
        return profdb_name_too_long();
    if (mend)
        catalog->invalid_utf8 += profdb_buffer_append_utf8(&catalog->scratch, name);
    else
        profdb_buffer_append(&catalog->scratch, name);
    return NULL;
}

/* Builds the function's key in `scratch`. */
static profdb_error *spell(struct profdb_catalog *catalog, const struct profdb_identity *frame,
                           bool mend)
{
    struct profdb_text parts[] = {frame->name.length ? frame->name : profdb_text_of("(unnamed)"),
                                  frame->file, frame->library};
    int64_t line = frame->line > 0 ? frame->line : 0;
    profdb_buffer_clear(&catalog->scratch);
    for (size_t i = 0; i < PROFDB_COUNT(parts); i++) {
        PROFDB_TRY(append_name(catalog, parts[i], mend));
        profdb_buffer_put(&catalog->scratch, '\0');
    }
    profdb_buffer_write(&catalog->scratch, &line, sizeof line);
    return profdb_buffer_check(&catalog->scratch);
}

static profdb_error *add_function(struct profdb_catalog *catalog,
                                  const struct profdb_identity *frame, uint32_t signature,
                                  uint32_t *function)
{
    if (catalog->signatures.count == PROFDB_MAX_FUNCTIONS)
        return profdb_error_no_memory();
    PROFDB_TRY(spell(catalog, frame, true));
    PROFDB_TRY(
        profdb_intern_add(&catalog->functions, profdb_buffer_text(&catalog->scratch), function));
    if (*function < catalog->signatures.count)
        return NULL;
    return PROFDB_PUSH(&catalog->signatures, signature == PROFDB_NONE ? *function : signature);
}

profdb_error *profdb_catalog_function(struct profdb_catalog *catalog,
                                      const struct profdb_identity *frame, uint32_t *function)
{
    /* Only valid text is ever added, so text that is found needs no check. */
    PROFDB_TRY(spell(catalog, frame, false));
    *function = profdb_intern_find(&catalog->functions, profdb_buffer_text(&catalog->scratch));
    if (*function != PROFDB_NONE)
        return NULL;
    /* A copied run, or one that a program writes, has no sources and keeps its names. */
    PROFDB_AUTO(buffer) struct profdb_buffer name = {0};
    struct profdb_identity stable = *frame;
    if (catalog->sources.count && frame->name.length) {
        profdb_stable_name(frame->name, &name);
        PROFDB_TRY(profdb_buffer_check(&name));
        stable.name = profdb_buffer_text(&name);
        frame = &stable;
    }
    uint32_t signature = PROFDB_NONE;
    if (frame->library.length) {
        struct profdb_identity bare = {
            .name = frame->name, .file = frame->file, .line = frame->line};
        int64_t counted = catalog->invalid_utf8;
        PROFDB_TRY(add_function(catalog, &bare, PROFDB_NONE, &signature));
        catalog->invalid_utf8 = counted;
    }
    return add_function(catalog, frame, signature, function);
}

size_t profdb_catalog_function_count(const struct profdb_catalog *catalog)
{
    return catalog->signatures.count;
}

static struct profdb_text take_string(const char **at)
{
    struct profdb_text string = {*at, strlen(*at)};
    *at += string.length + 1;
    return string;
}

struct profdb_identity profdb_catalog_frame(const struct profdb_catalog *catalog, uint32_t function)
{
    struct profdb_identity frame;
    const char *at = profdb_intern_text(&catalog->functions, function).data;
    frame.name = take_string(&at);
    frame.file = take_string(&at);
    frame.library = take_string(&at);
    memcpy(&frame.line, at, sizeof frame.line);
    return frame;
}

profdb_error *profdb_catalog_add_text(struct profdb_catalog *catalog, struct profdb_text text,
                                      uint32_t *id)
{
    *id = text.length ? profdb_intern_find(&catalog->texts, text) : PROFDB_NONE;
    if (!text.length || *id != PROFDB_NONE)
        return NULL;
    profdb_buffer_clear(&catalog->scratch);
    PROFDB_TRY(append_name(catalog, text, true));
    PROFDB_TRY(profdb_buffer_check(&catalog->scratch));
    return profdb_intern_add(&catalog->texts, profdb_buffer_text(&catalog->scratch), id);
}

struct profdb_text profdb_catalog_text(const struct profdb_catalog *catalog, uint32_t id)
{
    return id == PROFDB_NONE ? profdb_text_of("") : profdb_intern_text(&catalog->texts, id);
}

static profdb_error *push_lane(struct profdb_catalog *catalog, struct profdb_new_lane lane)
{
    if (catalog->lanes.count == PROFDB_MAX_THREADS)
        return profdb_error_new(PROFDB_ERROR_LIMIT,
                                "the run has more threads and lanes than the limit of %d",
                                PROFDB_MAX_THREADS);
    lane.first_call = lane.last_call = PROFDB_UNKNOWN;
    return PROFDB_PUSH(&catalog->lanes, lane);
}

profdb_error *profdb_catalog_thread(struct profdb_catalog *catalog, uint32_t pid, uint32_t tid,
                                    bool async, uint32_t *thread)
{
    uint32_t source = (uint32_t)catalog->sources.count, key[] = {source, pid, tid, async}, id;
    PROFDB_TRY(profdb_intern_add(&catalog->thread_keys,
                                 (struct profdb_text){(const char *)key, sizeof key}, &id));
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
    added.row = 0;
    *lane = (uint32_t)catalog->lanes.count;
    return push_lane(catalog, added);
}

/* One file's counts may have fractions where another's have none. Within a file, units must agree.
 */
static bool may_convert(const struct profdb_catalog *catalog, uint32_t metric,
                        struct profdb_text unit)
{
    uint64_t key = profdb_map_pair((uint32_t)catalog->sources.count, metric);
    struct profdb_text known = profdb_catalog_text(catalog, catalog->metrics.items[metric].unit);
    return profdb_map_get(&catalog->source_units, key) == PROFDB_NONE &&
           profdb_number_count_power(unit) >= 0 && profdb_number_count_power(known) >= 0;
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
    uint64_t key = profdb_map_pair((uint32_t)catalog->sources.count, *metric);
    if (*metric == PROFDB_MAX_METRICS)
        return profdb_error_new(PROFDB_ERROR_LIMIT, "the run has more metrics than the limit of %d",
                                PROFDB_MAX_METRICS);
    if (*metric == catalog->metrics.count)
        PROFDB_TRY(PROFDB_PUSH(&catalog->metrics, wanted));
    else if (profdb_map_get(&catalog->source_units, key) == wanted.unit)
        return NULL;
    uint32_t *known = &catalog->metrics.items[*metric].unit;
    if (*known != wanted.unit && !may_convert(catalog, *metric, unit))
        return profdb_error_new(PROFDB_ERROR_INPUT,
                                "metric %.*s is in %.*s here, and was in %s before; a run "
                                "holds one unit for each metric",
                                PROFDB_SHOW(name), PROFDB_SHOW(unit),
                                profdb_catalog_text(catalog, *known).data);
    if (profdb_number_unit_factor(profdb_catalog_text(catalog, *known), unit))
        *known = wanted.unit;
    return profdb_map_put(&catalog->source_units, key, wanted.unit);
}

int64_t profdb_catalog_factor(const struct profdb_catalog *catalog, uint32_t lane, uint32_t metric)
{
    uint32_t unit = profdb_map_get(&catalog->source_units,
                                   profdb_map_pair(catalog->lanes.items[lane].source, metric));
    if (unit == PROFDB_NONE || unit == catalog->metrics.items[metric].unit)
        return 1;
    return profdb_number_unit_factor(
        profdb_catalog_text(catalog, unit),
        profdb_catalog_text(catalog, catalog->metrics.items[metric].unit));
}

profdb_error *profdb_catalog_blame(const struct profdb_catalog *catalog, uint32_t lane,
                                   profdb_error *error)
{
    enum profdb_code code = profdb_error_code(error);
    if (code != PROFDB_ERROR_INPUT && code != PROFDB_ERROR_LIMIT)
        return error;
    const struct profdb_new_lane *blamed = &catalog->lanes.items[lane];
    if (blamed->tid != PROFDB_NONE)
        error = profdb_error_at(error, "thread %s", profdb_catalog_text(catalog, blamed->tid).data);
    if (!blamed->source)
        return error;
    uint32_t path = catalog->sources.items[blamed->source - 1].path;
    return profdb_error_at(error, "%s", profdb_catalog_text(catalog, path).data);
}
