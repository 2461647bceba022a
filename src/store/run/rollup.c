#include "store/run/rollup.h"

#include "base/number.h"

struct sum {
    bool present;
    struct profdb_rollup rollup;
};

/* The flat profile by function, by file or by library. */
struct profile {
    const struct profdb_catalog *catalog;
    const struct profdb_paths *paths;
    enum profdb_level level;
};

/* Sets each path's total, and the run's. Children come after their parents, so it goes backwards.
 */
static profdb_error *add_totals(const struct profdb_paths *paths, struct profdb_path_rollup *costs,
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

static uint32_t group_of(const struct profile *profile, uint32_t path)
{
    return profdb_catalog_group(profile->catalog, profile->level,
                                profile->paths->nodes.items[path].function);
}

/* Whether no frame above the path's last is of the same group. */
static bool is_outermost(const struct profile *profile, uint32_t path, uint32_t group)
{
    bool first_of_function = profile->paths->nodes.items[path].outermost == path;
    if (!first_of_function || profile->level == PROFDB_BY_FUNCTION)
        return first_of_function;
    while ((path = profdb_paths_outer(profile->paths, path)) != PROFDB_NONE)
        if (group_of(profile, path) == group)
            return false;
    return true;
}

static profdb_error *add_path(const struct profile *profile, uint32_t path,
                              const struct profdb_path_rollup *cost, struct sum *sums)
{
    uint32_t group = group_of(profile, path), parent = profile->paths->nodes.items[path].parent;
    struct sum *sum = &sums[group];
    if (!sum->present)
        *sum = (struct sum){
            true, {PROFDB_UNKNOWN, PROFDB_UNKNOWN, PROFDB_UNKNOWN, PROFDB_UNKNOWN, false}};
    PROFDB_TRY(profdb_number_add(&sum->rollup.self, cost->self));
    /* A file or a library counts only the calls that come from outside it. */
    if (profile->level == PROFDB_BY_FUNCTION || parent == PROFDB_NONE ||
        group_of(profile, parent) != group)
        PROFDB_TRY(profdb_number_add(&sum->rollup.calls, cost->calls));
    if (!is_outermost(profile, path, group))
        return NULL;
    PROFDB_TRY(profdb_number_add(&sum->rollup.outermost, cost->calls));
    return profdb_number_add(&sum->rollup.total, cost->total);
}

profdb_error *profdb_rollup_store(struct profdb_storing *storing, const struct profdb_paths *paths,
                                  uint32_t metric, struct profdb_path_rollup *costs)
{
    PROFDB_TRY(add_totals(paths, costs, &storing->totals[metric]));
    for (enum profdb_level level = PROFDB_BY_FUNCTION; level <= PROFDB_BY_LIBRARY; level++) {
        struct profile profile = {storing->catalog, paths, level};
        size_t count = profdb_catalog_group_count(storing->catalog, level);
        PROFDB_AUTO(memory) struct sum *sums = NULL;
        PROFDB_TRY(PROFDB_ALLOCATE(sums, count));
        for (uint32_t path = 0; path < paths->nodes.count; path++)
            if (costs[path].present)
                PROFDB_TRY(add_path(&profile, path, &costs[path], sums));
        for (uint32_t group = 0; group < count; group++)
            if (sums[group].present)
                PROFDB_TRY(
                    profdb_storing_rollup(storing, metric, level, group, &sums[group].rollup));
    }
    return NULL;
}
