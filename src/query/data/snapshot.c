#include "query/data/snapshot.h"

#include "sql/stacks.h"

enum {
    KEPT_SNAPSHOTS = 4 /* enough for both sides of a diff, and for the two together */
};

struct profdb_snapshot_cache {
    unsigned file_version;
    struct profdb_snapshot *kept[KEPT_SNAPSHOTS]; /* the most recently used first */
};

/* ---- Functions ---- */

static profdb_error *add_function(struct profdb_snapshot *snapshot, struct profdb_id_cursor *rows,
                                  int64_t id)
{
    if (profdb_map_get(&snapshot->function_by_id, (uint64_t)id) != PROFDB_NONE)
        return NULL;
    PROFDB_TRY(profdb_id_cursor_find(rows, id));
    struct profdb_identity identity = {.name = profdb_sql_column_text(rows->stmt, 1),
                                       .file = profdb_sql_column_text(rows->stmt, 2),
                                       .line = sqlite3_column_int64(rows->stmt, 3),
                                       .library = profdb_sql_column_text(rows->stmt, 4)};
    uint32_t function;
    PROFDB_TRY(profdb_function_table_add(&snapshot->functions, &identity, &function));
    if (function == snapshot->function_ids.count)
        PROFDB_TRY(PROFDB_PUSH(&snapshot->function_ids, id));
    return profdb_map_put(&snapshot->function_by_id, (uint64_t)id, function);
}

static profdb_error *load_functions(struct profdb_snapshot *snapshot,
                                    const struct profdb_run_set *runs)
{
    profdb *db = snapshot->db;
    PROFDB_AUTO(stmt) sqlite3_stmt *ids = NULL;
    PROFDB_AUTO(id_cursor)
    struct profdb_id_cursor rows = {.db = db, .sql = profdb_sql_stacks_functions_from};
    PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_stacks_run_functions, &ids));
    for (size_t i = 0; i < runs->count; i++) {
        PROFDB_TRY(PROFDB_PUSH(&snapshot->runs, runs->items[i]));
        PROFDB_TRY(PROFDB_BIND(db, ids, profdb_sql_integer(runs->items[i].id)));
        while (PROFDB_TRY_ROW(db, ids))
            PROFDB_TRY(add_function(snapshot, &rows, sqlite3_column_int64(ids, 0)));
    }
    return NULL;
}

profdb_error *profdb_snapshot_add_vocabulary(struct profdb_snapshot *snapshot)
{
    const struct profdb_function_table *functions = &snapshot->vocabulary->functions;
    for (uint32_t i = 0; i < functions->all.count; i++) {
        struct profdb_identity identity = profdb_function_table_get(functions, i);
        PROFDB_TRY(profdb_function_table_add(&snapshot->functions, &identity, &(uint32_t){0}));
        PROFDB_TRY(PROFDB_PUSH(&snapshot->function_ids, PROFDB_UNKNOWN));
    }
    return NULL;
}

profdb_error *profdb_snapshot_function(const struct profdb_snapshot *snapshot, int64_t id,
                                       uint32_t *function)
{
    *function = profdb_map_get(&snapshot->function_by_id, (uint64_t)id);
    if (*function == PROFDB_NONE)
        return profdb_database_damaged(snapshot->db, "a run's totals lack one of its functions");
    return NULL;
}

/* ---- Paths ---- */

void profdb_path_reader_cleanup(struct profdb_path_reader *reader)
{
    profdb_id_cursor_cleanup(&reader->rows);
    free(reader->waiting.items);
}

/* Reads upwards from `id`, and gives the first path that has a number already, if any. */
static profdb_error *read_unnumbered(struct profdb_path_reader *reader, int64_t id, uint32_t *known)
{
    for (*known = PROFDB_NONE; *known == PROFDB_NONE;) {
        struct profdb_unnumbered_path path = {.id = id};
        PROFDB_TRY(profdb_id_cursor_find(&reader->rows, id));
        PROFDB_TRY(profdb_snapshot_function(
            reader->snapshot, sqlite3_column_int64(reader->rows.stmt, 2), &path.function));
        PROFDB_TRY(PROFDB_PUSH(&reader->waiting, path));
        id = profdb_sql_column_integer(reader->rows.stmt, 1);
        if (id == PROFDB_UNKNOWN)
            break;
        if (id >= path.id)
            return profdb_database_damaged(reader->rows.db, "a path comes before its parent");
        *known = profdb_snapshot_path(reader->snapshot, id);
    }
    return NULL;
}

static profdb_error *number_next_path(struct profdb_snapshot *snapshot, uint64_t id)
{
    uint32_t page;
    PROFDB_TRY(
        PROFDB_EXTEND(&snapshot->path_pages, (snapshot->page_by_id.count + 1) * PROFDB_PATH_PAGE));
    PROFDB_TRY(profdb_map_number(&snapshot->page_by_id, id / PROFDB_PATH_PAGE, &page));
    snapshot->path_pages.items[(size_t)page * PROFDB_PATH_PAGE + id % PROFDB_PATH_PAGE] =
        (uint32_t)snapshot->paths.count + 1;
    return NULL;
}

profdb_error *profdb_path_reader_load(struct profdb_path_reader *reader, int64_t id, uint32_t *path)
{
    __typeof__(reader->snapshot->paths) *paths = &reader->snapshot->paths;
    reader->rows.db = reader->snapshot->db;
    reader->rows.sql = profdb_sql_stacks_paths_from;
    PROFDB_TRY(read_unnumbered(reader, id, path));
    /* With room for all, a failure cannot leave the snapshot's map and array at odds. */
    PROFDB_TRY(PROFDB_RESERVE(paths, paths->count + reader->waiting.count));
    while (reader->waiting.count) {
        struct profdb_unnumbered_path next = reader->waiting.items[--reader->waiting.count];
        PROFDB_TRY(number_next_path(reader->snapshot, (uint64_t)next.id));
        uint32_t depth = *path == PROFDB_NONE ? 0 : paths->items[*path].depth + 1;
        paths->items[paths->count] = (struct profdb_path_entry){*path, next.function, depth};
        *path = (uint32_t)paths->count++;
    }
    return NULL;
}

/* ---- Costs ---- */

/* Links the path to its parent, and so on up to a path that is linked already. */
static profdb_error *link_path(struct profdb_snapshot *snapshot, uint32_t path)
{
    while (snapshot->costs.count <= path)
        PROFDB_TRY(PROFDB_PUSH(&snapshot->costs,
                               (struct profdb_path_cost){PROFDB_UNKNOWN, PROFDB_UNKNOWN,
                                                         PROFDB_NONE, PROFDB_NONE, false}));
    struct profdb_path_cost *costs = snapshot->costs.items;
    while (path != PROFDB_NONE && !costs[path].linked) {
        uint32_t parent = snapshot->paths.items[path].parent;
        uint32_t *first =
            parent == PROFDB_NONE ? &snapshot->first_root : &costs[parent].first_child;
        costs[path].next_sibling = *first;
        costs[path].linked = true;
        *first = path;
        path = parent;
    }
    return NULL;
}

static profdb_error *add_lane_costs(struct profdb_path_reader *reader, sqlite3_stmt *rows,
                                    const struct profdb_metric *metric,
                                    const struct profdb_lane *lane)
{
    struct profdb_snapshot *snapshot = reader->snapshot;
    PROFDB_TRY(profdb_lane_bind(snapshot->db, rows, lane));
    while (PROFDB_TRY_ROW(snapshot->db, rows)) {
        uint32_t path;
        int64_t self = profdb_sql_column_integer(rows, 2);
        PROFDB_TRY(profdb_task_poll(&snapshot->db->task));
        PROFDB_TRY(profdb_path_reader_find(reader, sqlite3_column_int64(rows, 0), &path));
        PROFDB_TRY(link_path(snapshot, path));
        PROFDB_TRY(profdb_metric_convert(metric, lane->run, &self));
        PROFDB_TRY(profdb_number_add(&snapshot->costs.items[path].self, self));
        PROFDB_TRY(profdb_number_add(&snapshot->costs.items[path].calls,
                                     profdb_sql_column_integer(rows, 1)));
    }
    return NULL;
}

profdb_error *profdb_snapshot_load_costs(struct profdb_snapshot *snapshot,
                                         const struct profdb_dataset *dataset)
{
    PROFDB_AUTO(buffer) struct profdb_buffer key = {0};
    profdb_buffer_write(&key, &dataset->metric.fraction_digits, sizeof(int));
    for (size_t i = 0; i < dataset->lanes.count; i++) {
        int64_t ids[] = {dataset->lanes.items[i].id, dataset->lanes.items[i].run->metric};
        profdb_buffer_write(&key, ids, sizeof ids);
    }
    PROFDB_TRY(profdb_buffer_check(&key));
    if (profdb_text_equal(profdb_buffer_text(&key), profdb_buffer_text(&snapshot->costs_key)))
        return NULL;

    PROFDB_AUTO(path_reader) struct profdb_path_reader reader = {.snapshot = snapshot};
    PROFDB_AUTO(stmt) sqlite3_stmt *rows = NULL;
    profdb_buffer_cleanup(&snapshot->costs_key);
    snapshot->costs.count = 0;
    snapshot->first_root = PROFDB_NONE;
    PROFDB_TRY(profdb_sql_prepare(snapshot->db, profdb_sql_stacks_costs, &rows));
    for (size_t i = 0; i < dataset->lanes.count; i++)
        PROFDB_TRY(add_lane_costs(&reader, rows, &dataset->metric, &dataset->lanes.items[i]));
    snapshot->costs_key = key;
    key.data = NULL;
    return NULL;
}

/* ---- Keeping snapshots ---- */

void profdb_snapshot_release(struct profdb_snapshot *snapshot)
{
    if (!snapshot || --snapshot->references)
        return;
    free(snapshot->runs.items);
    profdb_function_table_cleanup(&snapshot->functions);
    free(snapshot->function_ids.items);
    profdb_map_cleanup(&snapshot->function_by_id);
    free(snapshot->paths.items);
    profdb_map_cleanup(&snapshot->page_by_id);
    free(snapshot->path_pages.items);
    free(snapshot->costs.items);
    profdb_buffer_cleanup(&snapshot->costs_key);
    profdb_buffer_cleanup(&snapshot->percentiles_key);
    free(snapshot->percentiles.items);
    free(snapshot);
}

profdb_error *profdb_snapshot_load(profdb *db, const struct profdb_run_set *runs,
                                   const struct profdb_vocabulary *vocabulary,
                                   struct profdb_snapshot **snapshot)
{
    PROFDB_AUTO(snapshot) struct profdb_snapshot *made = NULL;
    PROFDB_TRY(PROFDB_NEW(made, .db = db, .references = 1, .vocabulary = vocabulary));
    PROFDB_TRY(load_functions(made, runs));
    *snapshot = PROFDB_MOVE(made);
    return NULL;
}

static void free_cache(struct profdb_snapshot_cache *cache)
{
    for (size_t i = 0; i < KEPT_SNAPSHOTS; i++)
        profdb_snapshot_release(cache->kept[i]);
    free(cache);
}

/* SQLite's version of the file changes with every commit, from whichever connection. Gives NULL if
 * there is no memory. */
static struct profdb_snapshot_cache *current_cache(profdb *db)
{
    unsigned version = 0;
    sqlite3_file_control(db->sqlite, "main", SQLITE_FCNTL_DATA_VERSION, &version);
    if (db->snapshots && db->snapshots->file_version == version)
        return db->snapshots;
    profdb_database_drop_snapshots(db);
    db->free_snapshots = free_cache;
    if ((db->snapshots = calloc(1, sizeof *db->snapshots)))
        db->snapshots->file_version = version;
    return db->snapshots;
}

static bool is_of_runs(const struct profdb_snapshot *snapshot, const struct profdb_run_set *runs)
{
    bool same = snapshot->runs.count == runs->count;
    for (size_t i = 0; same && i < runs->count; i++)
        same = snapshot->runs.items[i].id == runs->items[i].id &&
               snapshot->runs.items[i].kind == runs->items[i].kind;
    return same;
}

profdb_error *profdb_snapshot_acquire(profdb *db, const struct profdb_run_set *runs,
                                      struct profdb_snapshot **snapshot)
{
    struct profdb_snapshot_cache *cache = current_cache(db);
    if (!cache)
        return profdb_error_no_memory();
    struct profdb_snapshot **kept = cache->kept;
    size_t at = 0;
    while (at + 1 < KEPT_SNAPSHOTS && kept[at] && !is_of_runs(kept[at], runs))
        at++;
    if (!kept[at] || !is_of_runs(kept[at], runs)) {
        profdb_snapshot_release(PROFDB_MOVE(kept[at]));
        PROFDB_TRY(profdb_snapshot_load(db, runs, NULL, &kept[at]));
    }
    *snapshot = kept[at];
    memmove(kept + 1, kept, at * sizeof *kept);
    kept[0] = *snapshot;
    kept[0]->references++;
    return NULL;
}
