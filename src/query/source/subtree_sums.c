#include "query/source/subtree_sums.h"

#include "base/number.h"
#include "sql/calls.h"

static profdb_error *add_call(struct profdb_subtree_sums *sums, uint32_t path, int64_t self)
{
    PROFDB_TRY(PROFDB_EXTEND(&sums->entry_of_path, (size_t)path + 1));
    uint32_t entry = sums->entry_of_path.items[path];
    if (entry < sums->entries.count && sums->entries.items[entry].path == path) {
        sums->entries.items[entry].calls++;
        return profdb_number_add(&sums->entries.items[entry].self, self);
    }
    sums->entry_of_path.items[path] = (uint32_t)sums->entries.count;
    return PROFDB_PUSH(&sums->entries, (struct profdb_path_sum){path, 1, self});
}

profdb_error *profdb_subtree_sums_read(struct profdb_subtree_sums *sums,
                                       struct profdb_path_reader *paths,
                                       const struct profdb_call *call)
{
    profdb *db = paths->snapshot->db;
    sums->entries.count = 0;
    if (call->last == call->id)
        return NULL;
    if (!sums->rows)
        PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_calls_costs_after, &sums->rows));
    PROFDB_TRY(PROFDB_BIND(db, sums->rows, profdb_sql_integer(call->id)));
    for (int64_t id = call->id; id < call->last; id++) {
        uint32_t path;
        db->task.progress.done++;
        PROFDB_TRY(profdb_task_poll(&db->task));
        if (!PROFDB_TRY_ROW(db, sums->rows))
            return profdb_database_damaged(db, "a call is missing");
        PROFDB_TRY(profdb_path_reader_find(paths, sqlite3_column_int64(sums->rows, 0), &path));
        PROFDB_TRY(add_call(sums, path, sqlite3_column_int64(sums->rows, 1)));
    }
    return NULL;
}

void profdb_subtree_sums_cleanup(struct profdb_subtree_sums *sums)
{
    free(sums->entries.items);
    free(sums->entry_of_path.items);
    sqlite3_finalize(sums->rows);
}
