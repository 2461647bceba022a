#include "support/fixture.h"

#include "base/buffer.h"

#include <ftw.h>
#include <sqlite3.h>
#include <stdio.h>

static const char *keep(struct fixture *fixture, char *string)
{
    assert_non_null(string);
    assert_ok(PROFDB_PUSH(&fixture->strings, string));
    return string;
}

const char *format_text(struct fixture *fixture, const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    assert_true(length >= 0);
    return keep(fixture, text);
}

int fixture_setup(void **state)
{
    reset_skips();
    struct fixture *fixture = *state = calloc(1, sizeof *fixture);
    if (!fixture)
        return -1;
    char folder[] = "/tmp/profdb-test-XXXXXX";
    assert_non_null(mkdtemp(folder));
    fixture->folder = format_text(fixture, "%s", folder);
    fixture->path = format_text(fixture, "%s/test.pdb", folder);
    fixture->options.size = sizeof fixture->options;
    struct profdb_open_options options = {.size = sizeof options, .mode = PROFDB_CREATE};
    assert_ok(profdb_open(fixture->path, &options, &fixture->db));
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

int fixture_teardown(void **state)
{
    struct fixture *fixture = *state;
    profdb_close(fixture->db);
    int status = nftw(fixture->folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    while (fixture->strings.count)
        free(fixture->strings.items[--fixture->strings.count]);
    free(fixture->strings.items);
    free(fixture);
    return status;
}

const char *write_file(struct fixture *fixture, const char *name, const void *bytes, size_t length)
{
    const char *path = format_text(fixture, "%s/%s", fixture->folder, name);
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(length ? fwrite(bytes, 1, length, file) : 0, length);
    assert_int_equal(fclose(file), 0);
    return path;
}

profdb_error *try_import_file(struct fixture *fixture, const char *path)
{
    return profdb_import(fixture->db, (const char *[]){path, NULL}, &fixture->options, NULL);
}

profdb_error *try_import_text(struct fixture *fixture, const char *text)
{
    return try_import_file(fixture, write_file(fixture, "input", text, strlen(text)));
}

void import_file(struct fixture *fixture, const char *path)
{
    assert_ok(try_import_file(fixture, path));
}

void import_text(struct fixture *fixture, const char *text)
{
    assert_ok(try_import_text(fixture, text));
}

static int append_row(void *context, int count, char **cells, char **names)
{
    struct profdb_buffer *rows = context;
    (void)names;
    for (int i = 0; i < count; i++)
        profdb_buffer_printf(rows, "%s%s", i ? "|" : ", ", cells[i] ? cells[i] : "-");
    return 0;
}

const char *query_text(struct fixture *fixture, const char *sql)
{
    PROFDB_AUTO(buffer) struct profdb_buffer rows = {0};
    sqlite3 *sqlite;
    assert_int_equal(sqlite3_open_v2(fixture->path, &sqlite, SQLITE_OPEN_READWRITE, NULL),
                     SQLITE_OK);
    sqlite3_db_config(sqlite, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    if (sqlite3_exec(sqlite, sql, append_row, &rows, NULL) != SQLITE_OK)
        fail_msg("%s: %s", sql, sqlite3_errmsg(sqlite));
    sqlite3_close(sqlite);
    return format_text(fixture, "%s", rows.length ? rows.data + 2 : "");
}

const char *totals_text(struct fixture *fixture, const char *metric)
{
    return query_text(fixture,
                      format_text(fixture,
                                  "SELECT function || ' ' || ifnull(calls, '-') || '/' ||"
                                  "  ifnull(self, '-') || '/' || ifnull(total, '-') "
                                  "FROM totals WHERE run = (SELECT max(id) FROM run)"
                                  "  AND metric = '%s' ORDER BY function, file, library, 1",
                                  metric));
}

const char *repairs_text(struct fixture *fixture)
{
    return query_text(fixture, "SELECT count || ' x ' || what FROM repair "
                               "WHERE run = (SELECT max(id) FROM run) ORDER BY what");
}

void check_contains(const char *text, const char *part, const char *file, int line)
{
    if (strstr(text, part))
        return;
    print_error("\"%s\" does not contain \"%s\"\n", text, part);
    _fail(file, line);
}

void check_error(profdb_error *error, enum profdb_code code, const char *part, const char *file,
                 int line)
{
    bool expected = profdb_error_code(error) == code && strstr(profdb_error_message(error), part);
    if (!expected)
        print_error("expected code %d with \"%s\", got code %d: %s\n", code, part,
                    profdb_error_code(error), profdb_error_message(error));
    profdb_error_free(error);
    if (!expected)
        _fail(file, line);
}
