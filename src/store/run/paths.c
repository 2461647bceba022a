#include "store/run/paths.h"

#include "sql/store.h"

static profdb_error *count_closure(struct profdb_paths *paths, uint32_t distinct)
{
    if (distinct > PROFDB_MAX_DISTINCT_ON_STACK)
        return PROFDB_PAST_LIMIT("a stack holds more distinct functions than the limit of %d",
                                 PROFDB_MAX_DISTINCT_ON_STACK);
    paths->closure_rows += distinct;
    if (paths->closure_rows > PROFDB_MAX_CLOSURE)
        return PROFDB_PAST_LIMIT("the distinct stacks hold more functions in all than the limit of "
                                 "%d; import a part of the recording",
                                 PROFDB_MAX_CLOSURE);
    return NULL;
}

profdb_error *profdb_paths_add(struct profdb_paths *paths, uint32_t parent, uint32_t function)
{
    uint32_t path = (uint32_t)paths->nodes.count;
    uint32_t depth = parent == PROFDB_NONE ? 0 : paths->nodes.items[parent].depth + 1;
    if (depth >= PROFDB_MAX_DEPTH)
        return profdb_stack_too_deep();
    if (path == PROFDB_NONE)
        return profdb_error_no_memory();
    PROFDB_TRY(PROFDB_PUSH(&paths->nodes, (struct profdb_path){parent, function, depth, path, 1}));

    struct profdb_path *nodes = paths->nodes.items;
    uint32_t above = profdb_paths_outer(paths, path);
    while (above != PROFDB_NONE && nodes[above].function != function)
        above = profdb_paths_outer(paths, above);
    if (above != PROFDB_NONE)
        nodes[path].outermost = nodes[parent].outermost;
    if (parent != PROFDB_NONE)
        nodes[path].distinct = nodes[parent].distinct + (above == PROFDB_NONE);
    PROFDB_TRY(count_closure(paths, nodes[path].distinct));
    return profdb_map_put(&paths->children, profdb_map_pair(parent, function), path);
}

void profdb_paths_cleanup(struct profdb_paths *paths)
{
    free(paths->nodes.items);
    profdb_map_cleanup(&paths->children);
}

profdb_error *profdb_path_rows_begin(struct profdb_path_rows *rows, struct profdb_storing *storing)
{
    rows->storing = storing;
    rows->inserts = (struct profdb_bulk){.db = storing->db, .sql = profdb_sql_store_insert_path};
    PROFDB_TRY(profdb_storing_last_id(storing->db, profdb_sql_store_last_path, &rows->last_old));
    rows->last = rows->last_old;
    return profdb_sql_prepare(storing->db, profdb_sql_store_find_path, &rows->find);
}

profdb_error *profdb_path_rows_add(struct profdb_path_rows *rows, const struct profdb_path *path)
{
    profdb *db = rows->storing->db;
    int64_t parent = path->parent == PROFDB_NONE ? PROFDB_UNKNOWN : rows->ids.items[path->parent];
    int64_t function;
    PROFDB_TRY(profdb_storing_function(rows->storing, path->function, &function));
    if (parent <= rows->last_old) { /* the children of a new path cannot be in the file */
        PROFDB_TRY(
            PROFDB_BIND(db, rows->find, profdb_sql_integer(parent), profdb_sql_integer(function)));
        int64_t found;
        PROFDB_TRY(profdb_sql_first(db, rows->find, &found));
        if (found != PROFDB_UNKNOWN)
            return PROFDB_PUSH(&rows->ids, found);
    }
    PROFDB_TRY(PROFDB_PUSH(&rows->ids, ++rows->last));
    return PROFDB_BULK_ADD_INTEGERS(&rows->inserts, rows->last, parent, function, path->depth);
}

/* Inserts a path's rows of the closure, outermost first, which is the order of the table's key. */
static profdb_error *store_closure(const struct profdb_path_rows *rows,
                                   const struct profdb_paths *paths, uint32_t path,
                                   struct profdb_bulk *closure)
{
    const struct profdb_path *nodes = paths->nodes.items;
    uint32_t ancestors[PROFDB_MAX_DISTINCT_ON_STACK];
    size_t count = 0;
    for (uint32_t at = nodes[path].outermost; at != PROFDB_NONE; at = profdb_paths_outer(paths, at))
        ancestors[count++] = at;
    while (count--)
        PROFDB_TRY(PROFDB_BULK_ADD_INTEGERS(closure, rows->ids.items[ancestors[count]],
                                            rows->ids.items[path],
                                            nodes[path].depth - nodes[ancestors[count]].depth));
    return NULL;
}

profdb_error *profdb_path_rows_finish(struct profdb_path_rows *rows,
                                      const struct profdb_paths *paths)
{
    PROFDB_AUTO(bulk)
    struct profdb_bulk closure = {.db = rows->storing->db, .sql = profdb_sql_store_insert_closure};
    for (uint32_t path = 0; path < paths->nodes.count; path++) {
        if (path == rows->ids.count)
            PROFDB_TRY(profdb_path_rows_add(rows, &paths->nodes.items[path]));
        if (rows->ids.items[path] > rows->last_old)
            PROFDB_TRY(store_closure(rows, paths, path, &closure));
        if (path % 256 == 0) /* more often than a poll, as a path may have thousands of rows */
            PROFDB_TRY(profdb_task_report(rows->storing->task));
    }
    PROFDB_TRY(profdb_bulk_flush(&rows->inserts));
    return profdb_bulk_flush(&closure);
}

void profdb_path_rows_cleanup(struct profdb_path_rows *rows)
{
    free(rows->ids.items);
    sqlite3_finalize(rows->find);
    profdb_bulk_cleanup(&rows->inserts);
}
