#include "store/stored_calls.h"

#include "sql/calls.h"

#include <inttypes.h>

static const char pointer_type[] = "profdb_visiting";

enum argument {
    VISITING,
    ATTRS_VALID,
    ATTRS,
    SELF_CPU,
    CPU,
    SELF,
    DURATION,
    START,
    DESCENDANT_COUNT,
    PARENT_OFFSET,
    PATH,
    THREAD,
    ID,
    NET,
    SELF_NET,
    ARGUMENTS
};

struct visiting {
    profdb_call_visitor *visit;
    void *context;
    int64_t next; /* the id that must come */
    profdb_error *error;
};

static int64_t optional(sqlite3_value *value)
{
    return sqlite3_value_type(value) == SQLITE_NULL ? PROFDB_UNKNOWN : sqlite3_value_int64(value);
}

static void take_row(sqlite3_context *result, int count, sqlite3_value **values)
{
    (void)count;
    struct visiting *visiting = sqlite3_value_pointer(values[VISITING], pointer_type);
    const char *attrs = sqlite3_value_blob(values[ATTRS]);
    struct profdb_stored_call call = {
        .id = sqlite3_value_int64(values[ID]),
        .thread = sqlite3_value_int64(values[THREAD]),
        .path = sqlite3_value_int64(values[PATH]),
        .parent_offset = optional(values[PARENT_OFFSET]),
        .descendant_count = sqlite3_value_int64(values[DESCENDANT_COUNT]),
        .start = sqlite3_value_int64(values[START]),
        .duration = sqlite3_value_int64(values[DURATION]),
        .self = sqlite3_value_int64(values[SELF]),
        .cpu = optional(values[CPU]),
        .self_cpu = optional(values[SELF_CPU]),
        .net = optional(values[NET]),
        .self_net = optional(values[SELF_NET]),
        .attrs = {attrs, attrs ? (size_t)sqlite3_value_bytes(values[ATTRS]) : 0},
        .attrs_valid = sqlite3_value_int(values[ATTRS_VALID]),
    };
    if (visiting && call.id == visiting->next) {
        visiting->next++;
        if (!(visiting->error = visiting->visit(visiting->context, &call)))
            return;
    }
    /* A row in the result ends the reading. */
    sqlite3_result_int(result, 1);
}

/* Defining it again would make SQLite prepare every statement again, even a rollback. It is busy
 * only where a borrowed connection has the function already. */
static profdb_error *require_function(profdb *db)
{
    if (db->has_call_function)
        return NULL;
    int status =
        sqlite3_create_function(db->sqlite, "_profdb_take_call", ARGUMENTS,
                                SQLITE_UTF8 | SQLITE_DIRECTONLY, NULL, take_row, NULL, NULL);
    db->has_call_function = status == SQLITE_OK || status == SQLITE_BUSY;
    return db->has_call_function ? NULL : profdb_sql_error(db);
}

profdb_error *profdb_stored_calls_visit(profdb *db, int64_t first, int64_t last,
                                        profdb_call_visitor *visit, void *context)
{
    PROFDB_TRY(require_function(db));
    struct visiting visiting = {visit, context, .next = first};
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(PROFDB_SELECT(
        db, db->format > 1 ? profdb_sql_calls_visit : profdb_sql_calls_visit_without_net, &stmt,
        profdb_sql_integer(first), profdb_sql_integer(last)));
    if (sqlite3_bind_pointer(stmt, 3, &visiting, pointer_type, NULL) != SQLITE_OK)
        return profdb_sql_error(db);
    profdb_error *err;
    profdb_sql_row(db, stmt, &err);
    if (visiting.error) {
        profdb_error_free(err);
        return visiting.error;
    }
    return err || visiting.next > last
               ? err
               : profdb_run_damaged(db, PROFDB_UNKNOWN, "call %" PRId64 " is missing",
                                    visiting.next);
}
