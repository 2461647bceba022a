#include "query/source/path_table.h"

#include "sql/stacks.h"

/* Reads upwards from `id`, and gives the first path that has a number already, if any. */
static profdb_error *read_unknown(struct profdb_path_table *paths, int64_t id, uint32_t *known)
{
    for (*known = PROFDB_NONE; *known == PROFDB_NONE;) {
        struct profdb_unread_path unread = {.id = id};
        PROFDB_TRY(profdb_cursor_find(&paths->rows, id));
        PROFDB_TRY(profdb_functions_index(
            paths->functions, sqlite3_column_int64(paths->rows.stmt, 2), &unread.function));
        PROFDB_TRY(PROFDB_PUSH(&paths->waiting, unread));
        id = profdb_sql_column_integer(paths->rows.stmt, 1);
        if (id == PROFDB_UNKNOWN)
            break;
        if (id >= unread.id)
            return profdb_database_damaged(paths->rows.db, "a path comes before its parent");
        *known = profdb_map_get(&paths->by_id, (uint64_t)id);
    }
    return NULL;
}

profdb_error *profdb_path_table_read(struct profdb_path_table *paths, int64_t id, uint32_t *path)
{
    paths->rows.db = paths->functions->db;
    paths->rows.sql = profdb_sql_stacks_paths_from;
    PROFDB_TRY(read_unknown(paths, id, path));
    while (paths->waiting.count) {
        struct profdb_unread_path unread = paths->waiting.items[--paths->waiting.count];
        uint32_t depth = *path == PROFDB_NONE ? 0 : paths->all.items[*path].depth + 1;
        PROFDB_TRY(
            PROFDB_PUSH(&paths->all, (struct profdb_path_entry){*path, unread.function, depth}));
        *path = (uint32_t)paths->all.count - 1;
        PROFDB_TRY(profdb_map_put(&paths->by_id, (uint64_t)unread.id, *path));
    }
    return NULL;
}

void profdb_path_table_cleanup(struct profdb_path_table *paths)
{
    free(paths->all.items);
    profdb_map_cleanup(&paths->by_id);
    profdb_cursor_cleanup(&paths->rows);
    free(paths->waiting.items);
}

void profdb_lineage_cleanup(struct profdb_lineage *lineage)
{
    free(lineage->open.items);
    free(lineage->ahead.items);
}
