#include "store/calls/batch_table.h"

static const char declaration[] =
    "CREATE TABLE x(parent_offset, start, descendant_count, duration, "
    "self, cpu, self_cpu, net, self_net, path, attrs)";

/* Where a row has each of the columns before `path`. */
static const size_t offsets[] = {
    offsetof(struct profdb_batch_call, parent_offset),
    offsetof(struct profdb_batch_call, start),
    offsetof(struct profdb_batch_call, outcome.costs.descendant_count),
    offsetof(struct profdb_batch_call, outcome.costs.duration),
    offsetof(struct profdb_batch_call, outcome.costs.self),
    offsetof(struct profdb_batch_call, outcome.costs.cpu),
    offsetof(struct profdb_batch_call, outcome.costs.self_cpu),
    offsetof(struct profdb_batch_call, outcome.costs.net),
    offsetof(struct profdb_batch_call, outcome.costs.self_net),
};

enum {
    PATH_COLUMN = PROFDB_COUNT(offsets)
};

/* There is one scan at a time, so its cursor lives in the table. */
struct table {
    sqlite3_vtab base;
    const profdb *db;
    struct cursor {
        sqlite3_vtab_cursor base;
        struct profdb_call_range range;
    } cursor;
};

static int connect_table(sqlite3 *sqlite, void *db, int count, const char *const *arguments,
                         sqlite3_vtab **connected, char **message)
{
    (void)count, (void)arguments, (void)message;
    int status = sqlite3_declare_vtab(sqlite, declaration);
    struct table *table = status == SQLITE_OK ? sqlite3_malloc(sizeof *table) : NULL;
    if (!table)
        return status == SQLITE_OK ? SQLITE_NOMEM : status;
    *table = (struct table){.db = db};
    *connected = &table->base;
    return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *table)
{
    sqlite3_free(table);
    return SQLITE_OK;
}

static int plan(sqlite3_vtab *table, sqlite3_index_info *info)
{
    (void)table, (void)info;
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **cursor)
{
    *cursor = &((struct table *)table)->cursor.base;
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
    (void)cursor;
    return SQLITE_OK;
}

static struct profdb_call_range *range_of(sqlite3_vtab_cursor *cursor)
{
    return &((struct cursor *)cursor)->range;
}

static int start_scan(sqlite3_vtab_cursor *cursor, int number, const char *name, int count,
                      sqlite3_value **arguments)
{
    (void)number, (void)name, (void)count, (void)arguments;
    const profdb *db = ((struct table *)cursor->pVtab)->db;
    *range_of(cursor) = db->new_calls ? *db->new_calls : (struct profdb_call_range){0};
    return SQLITE_OK;
}

static int next_row(sqlite3_vtab_cursor *cursor)
{
    range_of(cursor)->row++;
    return SQLITE_OK;
}

static int is_done(sqlite3_vtab_cursor *cursor)
{
    return range_of(cursor)->row == range_of(cursor)->end;
}

/* A column that is given no result is NULL. */
static int read_column(sqlite3_vtab_cursor *cursor, sqlite3_context *result, int column)
{
    const struct profdb_call_range *range = range_of(cursor);
    const struct profdb_batch_call *row = range->row;
    if (column < PATH_COLUMN) {
        int64_t number;
        memcpy(&number, (const char *)row + offsets[column], sizeof number);
        if (number != PROFDB_UNKNOWN)
            sqlite3_result_int64(result, number);
    } else if (column == PATH_COLUMN) {
        sqlite3_result_int64(result, range->path_ids[row->path]);
    } else if (row->outcome.attrs.length) {
        sqlite3_result_text(result, range->bytes + row->outcome.attrs.offset,
                            (int)row->outcome.attrs.length, SQLITE_STATIC);
    }
    return SQLITE_OK;
}

profdb_error *profdb_batch_table_create(profdb *db)
{
    static const sqlite3_module module = {
        .xConnect = connect_table,
        .xBestIndex = plan,
        .xDisconnect = disconnect_table,
        .xOpen = open_cursor,
        .xClose = close_cursor,
        .xFilter = start_scan,
        .xNext = next_row,
        .xEof = is_done,
        .xColumn = read_column,
    };
    /* The table stays: dropping it would expire the connection's prepared rollback. */
    if (!db->has_batch_table && sqlite3_create_module(db->sqlite, "_new_calls", &module, db))
        return profdb_sql_error(db);
    db->has_batch_table = true;
    return NULL;
}
