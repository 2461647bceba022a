#include "query/question/functions.h"

#include "query/source/cursor.h"
#include "sql/stacks.h"

static profdb_error *add_text(struct profdb_functions *functions, sqlite3_stmt *stmt, int column,
                              uint32_t *text)
{
    return profdb_intern_add(&functions->texts, profdb_sql_column_text(stmt, column), text);
}

static profdb_error *add_function(struct profdb_functions *functions, struct profdb_cursor *rows,
                                  int64_t id)
{
    if (profdb_map_get(&functions->by_id, (uint64_t)id) != PROFDB_NONE)
        return NULL;
    PROFDB_TRY(profdb_cursor_find(rows, id));
    struct profdb_stored_function entry = {.id = id,
                                           .line = profdb_sql_column_integer(rows->stmt, 3)};
    PROFDB_TRY(add_text(functions, rows->stmt, 1, &entry.name));
    PROFDB_TRY(add_text(functions, rows->stmt, 2, &entry.file));
    PROFDB_TRY(add_text(functions, rows->stmt, 4, &entry.library));
    PROFDB_TRY(profdb_map_put(&functions->by_id, (uint64_t)id, (uint32_t)functions->all.count));
    return PROFDB_PUSH(&functions->all, entry);
}

profdb_error *profdb_functions_load(profdb *db, const struct profdb_run_set *runs,
                                    struct profdb_functions *functions)
{
    PROFDB_AUTO(stmt) sqlite3_stmt *ids = NULL;
    PROFDB_AUTO(cursor)
    struct profdb_cursor rows = {.db = db, .sql = profdb_sql_stacks_functions_from};
    uint32_t no_text;
    functions->db = db;
    PROFDB_TRY(profdb_intern_add(&functions->texts, profdb_text_of(""), &no_text));
    PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_stacks_run_functions, &ids));
    for (size_t i = 0; i < runs->count; i++) {
        PROFDB_TRY(PROFDB_BIND(db, ids, profdb_sql_integer(runs->items[i].id)));
        profdb_error *err;
        while (profdb_sql_row(db, ids, &err))
            PROFDB_TRY(add_function(functions, &rows, sqlite3_column_int64(ids, 0)));
        PROFDB_TRY(err);
    }
    return NULL;
}

void profdb_functions_cleanup(struct profdb_functions *functions)
{
    free(functions->all.items);
    profdb_intern_cleanup(&functions->texts);
    profdb_map_cleanup(&functions->by_id);
}

profdb_error *profdb_functions_index(const struct profdb_functions *functions, int64_t id,
                                     uint32_t *function)
{
    *function = profdb_map_get(&functions->by_id, (uint64_t)id);
    if (*function == PROFDB_NONE)
        return profdb_database_damaged(functions->db, "a run's totals lack one of its functions");
    return NULL;
}
