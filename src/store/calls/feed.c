#include "store/calls/feed.h"

static const char table_name[] = "_new_calls";
static const char declaration[] = "CREATE TABLE x(path, parent_offset, descendant_count, start, "
                                  "duration, self, cpu, self_cpu, attrs)";

enum column {
    PATH,
    PARENT_OFFSET,
    DESCENDANT_COUNT,
    START,
    DURATION,
    SELF,
    CPU,
    SELF_CPU,
    ATTRS,
};

/* There is one scan at a time, so its cursor lives in the table. */
struct table {
    sqlite3_vtab base;
    const profdb *db;
    struct cursor {
        sqlite3_vtab_cursor base;
        struct profdb_feed feed;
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

static struct profdb_feed *feed_of(sqlite3_vtab_cursor *cursor)
{
    return &((struct cursor *)cursor)->feed;
}

static int start_scan(sqlite3_vtab_cursor *cursor, int number, const char *name, int count,
                      sqlite3_value **arguments)
{
    (void)number, (void)name, (void)count, (void)arguments;
    *feed_of(cursor) = *((struct table *)cursor->pVtab)->db->feed;
    return SQLITE_OK;
}

static int next_row(sqlite3_vtab_cursor *cursor)
{
    feed_of(cursor)->row++;
    return SQLITE_OK;
}

static int is_done(sqlite3_vtab_cursor *cursor)
{
    return feed_of(cursor)->row == feed_of(cursor)->end;
}

static int64_t number_in(const struct profdb_feed *feed, enum column column)
{
    const struct profdb_call_row *row = feed->row;
    switch (column) {
    case PATH:
        return feed->path_ids[row->path];
    case PARENT_OFFSET:
        return row->parent_offset;
    case DESCENDANT_COUNT:
        return row->outcome.descendant_count;
    case START:
        return row->start;
    case DURATION:
        return row->outcome.duration;
    case SELF:
        return row->outcome.self;
    case CPU:
        return row->outcome.cpu;
    case SELF_CPU:
        return row->outcome.self_cpu;
    default:
        return PROFDB_UNKNOWN;
    }
}

/* A column that is given no result is NULL. */
static int read_column(sqlite3_vtab_cursor *cursor, sqlite3_context *result, int column)
{
    const struct profdb_feed *feed = feed_of(cursor);
    int64_t number = number_in(feed, (enum column)column);
    struct profdb_batch_bytes attrs = feed->row->outcome.attrs;
    if (number != PROFDB_UNKNOWN)
        sqlite3_result_int64(result, number);
    else if (column == ATTRS && attrs.length)
        sqlite3_result_text(result, feed->bytes + attrs.offset, (int)attrs.length, SQLITE_STATIC);
    return SQLITE_OK;
}

profdb_error *profdb_feed_attach(profdb *db, struct profdb_feed *feed)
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
    if (!db->has_feed_table && sqlite3_create_module(db->sqlite, table_name, &module, db))
        return profdb_sql_error(db);
    db->has_feed_table = true;
    db->feed = feed;
    return NULL;
}

void profdb_feed_detach(profdb *db)
{
    db->feed = NULL;
}
