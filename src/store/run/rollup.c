#include "store/run/rollup.h"

#include "base/number.h"

struct sum {
    bool present;
    struct profdb_rollup rollup;
};

/* One way of grouping functions. */
struct level {
    const char *name;           /* NULL where each function is its own group */
    struct profdb_intern names; /* of the groups */
    uint32_t *groups;           /* of each function */
    struct sum *sums;           /* of each group */
    size_t count;
};

static void profdb_level_cleanup(struct level *level)
{
    profdb_intern_cleanup(&level->names);
    free(level->groups);
    free(level->sums);
}

static profdb_error *add_totals(const struct profdb_paths *paths, struct profdb_path_cost *costs,
                                int64_t *run_total)
{
    for (size_t path = paths->nodes.count; path-- > 0;) {
        if (!costs[path].present)
            continue;
        PROFDB_TRY(profdb_number_add(&costs[path].total, costs[path].self));
        uint32_t parent = paths->nodes.items[path].parent;
        int64_t *above =
            parent == PROFDB_NONE ? run_total : &profdb_path_cost_touch(&costs[parent], 0)->total;
        PROFDB_TRY(profdb_number_add(above, costs[path].total));
    }
    return NULL;
}

static profdb_error *group_functions(struct level *level, const struct profdb_catalog *catalog)
{
    size_t count = profdb_catalog_function_count(catalog);
    level->groups = calloc(count + 1, sizeof *level->groups);
    if (!level->groups)
        return profdb_error_no_memory();
    for (uint32_t function = 0; function < count; function++) {
        struct profdb_identity frame = profdb_catalog_frame(catalog, function);
        level->groups[function] = function;
        if (level->name)
            PROFDB_TRY(profdb_intern_add(&level->names,
                                         strcmp(level->name, "file") ? frame.library : frame.file,
                                         &level->groups[function]));
    }
    level->count = level->name ? profdb_intern_count(&level->names) : count;
    level->sums = calloc(level->count + 1, sizeof *level->sums);
    return level->sums ? NULL : profdb_error_no_memory();
}

static uint32_t group_of(const struct level *level, const struct profdb_paths *paths, uint32_t path)
{
    return level->groups[paths->nodes.items[path].function];
}

/* Whether no frame above the path's last is of the same group. */
static bool is_outermost(const struct level *level, const struct profdb_paths *paths, uint32_t path)
{
    if (paths->nodes.items[path].outermost != path)
        return false;
    for (uint32_t at = path; level->name && (at = profdb_paths_outer(paths, at)) != PROFDB_NONE;)
        if (group_of(level, paths, at) == group_of(level, paths, path))
            return false;
    return true;
}

static profdb_error *add_path(struct level *level, const struct profdb_paths *paths, uint32_t path,
                              const struct profdb_path_cost *cost)
{
    uint32_t group = group_of(level, paths, path), parent = paths->nodes.items[path].parent;
    struct sum *sum = &level->sums[group];
    if (!sum->present)
        *sum = (struct sum){
            true, {PROFDB_UNKNOWN, PROFDB_UNKNOWN, PROFDB_UNKNOWN, PROFDB_UNKNOWN, false}};
    PROFDB_TRY(profdb_number_add(&sum->rollup.self, cost->self));
    if (!level->name || parent == PROFDB_NONE || group_of(level, paths, parent) != group)
        PROFDB_TRY(profdb_number_add(&sum->rollup.calls, cost->calls));
    if (!is_outermost(level, paths, path))
        return NULL;
    PROFDB_TRY(profdb_number_add(&sum->rollup.outermost, cost->calls));
    return profdb_number_add(&sum->rollup.total, cost->total);
}

profdb_error *profdb_rollup_store(struct profdb_storing *storing, const struct profdb_paths *paths,
                                  uint32_t metric, struct profdb_path_cost *costs)
{
    static const char *const levels[] = {NULL, "file", "library"};
    PROFDB_TRY(add_totals(paths, costs, &storing->totals[metric]));
    for (size_t i = 0; i < PROFDB_COUNT(levels); i++) {
        PROFDB_AUTO(level) struct level level = {.name = levels[i]};
        PROFDB_TRY(group_functions(&level, storing->catalog));
        for (uint32_t path = 0; path < paths->nodes.count; path++)
            if (costs[path].present)
                PROFDB_TRY(add_path(&level, paths, path, &costs[path]));
        for (uint32_t group = 0; group < level.count; group++) {
            const struct sum *sum = &level.sums[group];
            if (sum->present && level.name)
                PROFDB_TRY(profdb_storing_group_total(storing, metric, level.name,
                                                      profdb_intern_text(&level.names, group),
                                                      &sum->rollup));
            else if (sum->present)
                PROFDB_TRY(profdb_storing_function_total(storing, metric, group, &sum->rollup));
        }
    }
    return NULL;
}
