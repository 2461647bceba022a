#include "query/source/digest.h"

#include "base/number.h"
#include "sql/calls.h"

static profdb_error *add_call(struct profdb_digest *digest, uint32_t path, int64_t self)
{
    PROFDB_TRY(PROFDB_EXTEND(&digest->places, (size_t)path + 1));
    uint32_t place = digest->places.items[path];
    if (place < digest->entries.count && digest->entries.items[place].path == path) {
        digest->entries.items[place].calls++;
        return profdb_number_add(&digest->entries.items[place].self, self);
    }
    digest->places.items[path] = (uint32_t)digest->entries.count;
    return PROFDB_PUSH(&digest->entries, (struct profdb_digest_entry){path, 1, self});
}

profdb_error *profdb_digest_make(struct profdb_digest *digest, struct profdb_path_table *paths,
                                 const struct profdb_call *call)
{
    profdb *db = paths->functions->db;
    digest->entries.count = 0;
    if (call->last == call->id)
        return NULL;
    if (!digest->rows)
        PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_calls_costs_after, &digest->rows));
    PROFDB_TRY(PROFDB_BIND(db, digest->rows, profdb_sql_integer(call->id)));
    for (int64_t id = call->id; id < call->last; id++) {
        profdb_error *err;
        uint32_t path;
        if (!profdb_sql_row(db, digest->rows, &err))
            return err ? err : profdb_database_damaged(db, "a call is missing");
        PROFDB_TRY(profdb_path_table_find(paths, sqlite3_column_int64(digest->rows, 0), &path));
        PROFDB_TRY(add_call(digest, path, sqlite3_column_int64(digest->rows, 1)));
    }
    return NULL;
}

void profdb_digest_cleanup(struct profdb_digest *digest)
{
    free(digest->entries.items);
    free(digest->places.items);
    sqlite3_finalize(digest->rows);
}
