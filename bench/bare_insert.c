/* The floor under an import: SQLite inserting the same call rows, and nothing else.
 *
 *     bare_insert FROM.pdb NEW.db
 *
 * Reads the rows into memory, then prints the seconds taken to insert them, 100 a statement, into
 * the same table in a new file with the same page size, and to commit.
 */
#include <sqlite3.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    NUMBERS = 7,
    COLUMNS = NUMBERS + 1,
    BATCH = 100,
};

#define COLUMN_NAMES "thread, path, parent_offset, descendant_count, start, duration, self, attrs"

struct row {
    int64_t numbers[NUMBERS];
    char *attrs;
};

static void require(int condition, sqlite3 *db)
{
    if (condition)
        return;
    fprintf(stderr, "bare_insert: %s\n", sqlite3_errmsg(db));
    exit(1);
}

static sqlite3_stmt *prepare(sqlite3 *db, const char *sql)
{
    sqlite3_stmt *stmt;
    require(sqlite3_prepare_v2(db, sql, -1, &stmt, NULL) == SQLITE_OK, db);
    return stmt;
}

static struct row *read_rows(sqlite3 *db, size_t *count)
{
    sqlite3_stmt *stmt = prepare(db, "SELECT count(*) FROM call");
    require(sqlite3_step(stmt) == SQLITE_ROW, db);
    *count = (size_t)sqlite3_column_int64(stmt, 0);
    sqlite3_finalize(stmt);
    struct row *rows = calloc(*count, sizeof *rows);
    require(rows != NULL, NULL);
    stmt = prepare(db, "SELECT " COLUMN_NAMES " FROM call");
    for (struct row *row = rows; sqlite3_step(stmt) == SQLITE_ROW; row++) {
        for (int i = 0; i < NUMBERS; i++)
            row->numbers[i] = sqlite3_column_int64(stmt, i);
        const char *attrs = (const char *)sqlite3_column_text(stmt, NUMBERS);
        row->attrs = attrs ? strdup(attrs) : NULL;
    }
    sqlite3_finalize(stmt);
    return rows;
}

static void copy_table(sqlite3 *from, sqlite3 *to)
{
    sqlite3_stmt *stmt = prepare(from, "SELECT 'PRAGMA page_size = ' || page_size || ';' || sql "
                                       "FROM pragma_page_size, sqlite_schema WHERE name = 'call'");
    require(sqlite3_step(stmt) == SQLITE_ROW, from);
    require(!sqlite3_exec(to, (const char *)sqlite3_column_text(stmt, 0), NULL, NULL, NULL), to);
    sqlite3_finalize(stmt);
}

/* Inserts as many whole batches as there are, and gives how many rows that was. */
static size_t insert(sqlite3 *db, const struct row *rows, size_t count, size_t batch)
{
    sqlite3_str *sql = sqlite3_str_new(db);
    sqlite3_str_appendall(sql, "INSERT OR FAIL INTO call(" COLUMN_NAMES ") VALUES ");
    for (size_t i = 0; i < batch; i++)
        sqlite3_str_appendf(sql, "%s(?, ?, ?, ?, ?, ?, ?, ?)", i ? "," : "");
    sqlite3_stmt *stmt = prepare(db, sqlite3_str_value(sql));
    sqlite3_free(sqlite3_str_finish(sql));
    size_t done = 0;
    while (count - done >= batch) {
        for (int base = 0; base < (int)batch * COLUMNS; base += COLUMNS, done++) {
            for (int i = 0; i < NUMBERS; i++)
                sqlite3_bind_int64(stmt, base + i + 1, rows[done].numbers[i]);
            sqlite3_bind_text(stmt, base + COLUMNS, rows[done].attrs, -1, SQLITE_STATIC);
        }
        require(sqlite3_step(stmt) == SQLITE_DONE, db);
        sqlite3_reset(stmt);
    }
    sqlite3_finalize(stmt);
    return done;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    sqlite3 *from, *to;
    size_t count;
    if (argc != 3)
        return 2;
    require(!sqlite3_open_v2(argv[1], &from, SQLITE_OPEN_READONLY, NULL), NULL);
    struct row *rows = read_rows(from, &count);

    double start = now();
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    require(!sqlite3_open_v2(argv[2], &to, flags, NULL), NULL);
    copy_table(from, to);
    require(!sqlite3_exec(to, "BEGIN", NULL, NULL, NULL), to);
    size_t done = insert(to, rows, count, BATCH);
    insert(to, rows + done, count - done, 1);
    require(!sqlite3_exec(to, "COMMIT", NULL, NULL, NULL), to);
    printf("%f\n", now() - start);
    return 0;
}
