/* Damaged and hand-edited files. Every command must end, in an answer or an error, within bounds
 * of CPU time, memory and output that are a hundred times what it needs. */
#include "faults/inject.h"
#include "faults/questions.h"
#include "faults/scene.h"
#include "store/database.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_SECONDS = 20,
    MOST_MEMORY = 256 << 20,
    MOST_OUTPUT = 16 << 20,
    PAGE_SIZE = 8192,
};

static struct profdb_buffer sound; /* the file before any damage */
static int files_tried, files_failed;
static bool memory_is_limited;

static int setup(void **state)
{
    fixture_setup(state);
    struct fixture *fixture = *state;
    import_every_kind(fixture);
    profdb_close(PROFDB_MOVE(fixture->db));
    read_bytes(fixture->path, &sound);
    files_failed = 0;
    memory_is_limited = can_limit_memory();
    return 0;
}

/* ---- In a process of its own ---- */

static const char *doing = "opening";

static void give_up(int signal_number)
{
    /* NOLINTNEXTLINE(bugprone-signal-handler): the process is lost anyway */
    dprintf(STDERR_FILENO, "signal %d during: %s\n", signal_number, doing);
    _exit(1);
}

static ssize_t discard(void *context, const char *bytes, size_t length)
{
    (void)bytes;
    if ((*(size_t *)context += length) > MOST_OUTPUT)
        give_up(SIGXFSZ);
    return (ssize_t)length;
}

static void accept_outcome(profdb_error *err)
{
    if (profdb_error_code(err) == PROFDB_ERROR_MEMORY)
        give_up(SIGSEGV);
    profdb_error_free(err);
}

static void set_bounds(void)
{
    static const int signals[] = {SIGXCPU, SIGXFSZ, SIGSEGV, SIGFPE, SIGBUS, SIGILL, SIGABRT};
    for (size_t i = 0; i < PROFDB_COUNT(signals); i++)
        signal(signals[i], give_up);
    setrlimit(RLIMIT_CPU, &(struct rlimit){MOST_SECONDS, MOST_SECONDS + 1});
    if (memory_is_limited)
        setrlimit(RLIMIT_DATA, &(struct rlimit){MOST_MEMORY, MOST_MEMORY});
}

static void ask_everything(profdb *db)
{
    size_t written = 0;
    FILE *out = fopencookie(&written, "w", (cookie_io_functions_t){.write = discard});
    for (const struct question *question = questions; question->name; question++) {
        doing = question->name;
        for (const char *kind = question->kinds; *kind; kind++)
            accept_outcome(ask(db, question, *kind, out));
    }
    fclose(out);
}

static void try_every_command(struct fixture *fixture)
{
    PROFDB_AUTO(database) profdb *db = NULL, *other = NULL;
    accept_outcome(try_open(fixture->path, PROFDB_WRITE, &db));
    if (!db)
        return;
    ask_everything(db);
    doing = "check";
    accept_outcome(profdb_check(db, NULL));
    doing = "copying";
    accept_outcome(
        try_open(format_text(fixture, "%s/copy.pdb", fixture->folder), PROFDB_CREATE, &other));
    accept_outcome(profdb_import(other, WORDS(fixture->path), NULL, NULL));
    remove(other->path);
    doing = "import";
    accept_outcome(profdb_import(db, WORDS(DATA_DIR "/query/example.json"), NULL, NULL));
    doing = "delete";
    accept_outcome(profdb_delete(db, (int64_t[]){2, 4, 6}, 3, NULL));
}

static void try_file(struct fixture *fixture, const char *damage)
{
    pid_t child = fork();
    if (!child) {
        set_bounds();
        int64_t live = live_resources();
        try_every_command(fixture);
        doing = "the count of leaks";
        if (live_resources() > live + 1) /* the fixture keeps one path */
            give_up(SIGABRT);
        _exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    files_tried++;
    files_failed += status != 0;
    if (status)
        print_error("  after: %s\n", damage);
    remove(format_text(fixture, "%s-journal", fixture->path));
}

/* ---- Edits ---- */

/* Says whether the edit could be made. */
static bool edit(struct fixture *fixture, const char *sql)
{
    sqlite3 *sqlite;
    write_bytes(fixture->path, &sound);
    assert_int_equal(sqlite3_open(fixture->path, &sqlite), SQLITE_OK);
    bool made = sqlite3_exec(sqlite, sql, NULL, NULL, NULL) == SQLITE_OK;
    sqlite3_close(sqlite);
    return made;
}

/* Damage to a page can put any value anywhere, so the edit is made with the constraints lifted. */
static const char *without_constraints(struct fixture *fixture, const char *table, const char *sql)
{
    return format_text(
        fixture,
        "CREATE TEMP TABLE kept AS SELECT sql FROM sqlite_schema WHERE name = '%s';"
        "PRAGMA ignore_check_constraints = ON; PRAGMA writable_schema = ON;"
        "UPDATE sqlite_schema SET sql = replace(replace(replace(sql, ' NOT NULL', ''),"
        "  ') STRICT,', ')'), ') STRICT', ')') WHERE name = '%s';"
        "PRAGMA writable_schema = RESET; %s; PRAGMA writable_schema = ON;"
        "UPDATE sqlite_schema SET sql = (SELECT sql FROM kept) WHERE name = '%s'",
        table, table, sql, table);
}

/* Gives the first item of a list, and leaves the rest. */
static char *split_off(char **list, const char *separator)
{
    char *item = *list, *end = strstr(item, separator);
    *list = end ? end + strlen(separator) : item + strlen(item);
    if (end)
        *end = '\0';
    return item;
}

/* Picks a row by its whole key, which tables without a rowid need. The table may be empty, as is
 * the sqlite_stat4 that some builds of SQLite add. */
static const char *random_row(struct fixture *fixture, const char *table)
{
    const char *key = query_text(fixture, format_text(fixture,
                                                      "SELECT ifnull(group_concat(name), 'rowid') "
                                                      "FROM pragma_table_info('%s') WHERE pk",
                                                      table));
    return format_text(
        fixture,
        "(%s) = (SELECT %s FROM %s LIMIT 1 OFFSET %d %% (SELECT max(count(*), 1) FROM %s))", key,
        key, table, (int)random_below(1000), table);
}

static void edit_column(struct fixture *fixture, const char *table, const char *column, bool text)
{
    /* A %s stands for the old value. */
    static const char *const numbers[] = {"NULL",
                                          "0",
                                          "-1",
                                          "%s + 1",
                                          "%s - 1",
                                          "-%s",
                                          "99",
                                          "1e8",
                                          "2147483648",
                                          "4294967295",
                                          "1 << 40",
                                          "(1 << 62) + %s",
                                          "9223372036854775807",
                                          "-9223372036854775807",
                                          "-9223372036854775808",
                                          "'text'"};
    static const char *const texts[] = {"NULL",
                                        "''",
                                        "7",
                                        "'calls'",
                                        "'stacks'",
                                        "'graph'",
                                        "'[1]'",
                                        "'{\"n\":'",
                                        "'{\"n\":\"\\'",
                                        "'{\"99999999999\":{\"n\":1e999},\"-1\":2}'",
                                        "substr(%s, 1, 3)",
                                        "CAST(x'ff00c3' AS TEXT)",
                                        "x'ffffffffffffffffffffff'",
                                        "zeroblob(9000)",
                                        "replace(hex(zeroblob(9000)), '00', '{\"n\":')",
                                        "%s || char(0) || 'x'"};
    int count = PROFDB_COUNT(numbers), first = (int)random_below(count);
    int64_t wanted = sample_unless_thorough(2, 2 * (int64_t)count);
    for (int i = 0; i < wanted; i++) {
        write_bytes(fixture->path, &sound);
        const char *value = (text ? texts : numbers)[(first + i * 7) % count];
        /* One row in the first round of values, and every row in the second. */
        const char *rows = i < wanted / 2 ? random_row(fixture, table) : "1";
        const char *sql = format_text(fixture, "UPDATE OR IGNORE %s SET %s = %s WHERE %s", table,
                                      column, format_text(fixture, value, column), rows);
        if (edit(fixture, without_constraints(fixture, table, sql)))
            try_file(fixture, sql);
    }
}

static void an_edit_of_any_column(void **state)
{
    struct fixture *fixture = *state;
    char *columns = (char *)query_text(
        fixture, "SELECT item.name, info.name, info.type IN ('TEXT', 'BLOB', 'ANY') "
                 "FROM sqlite_schema AS item, pragma_table_info(item.name) AS info "
                 "WHERE item.type = 'table'");
    while (*columns) {
        char *row = split_off(&columns, ", "), *table = split_off(&row, "|");
        char *column = split_off(&row, "|");
        edit_column(fixture, table, column, *row == '1');
    }
    assert_true(files_tried > 150);
    assert_int_equal(files_failed, 0);
}

static void rows_lost_from_any_table(void **state)
{
    struct fixture *fixture = *state;
    char *tables =
        (char *)query_text(fixture, "SELECT name FROM sqlite_schema WHERE type = 'table'");
    while (*tables) {
        const char *table = split_off(&tables, ", ");
        for (int64_t i = 0, tries = sample_unless_thorough(2, 8); i < tries; i++) {
            write_bytes(fixture->path, &sound);
            const char *sql = format_text(fixture, "DELETE FROM %s WHERE %s", table,
                                          i ? random_row(fixture, table) : "1");
            assert_true(edit(fixture, sql));
            try_file(fixture, sql);
        }
    }
    assert_int_equal(files_failed, 0);
}

#define ENDLESS \
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"
#define REDEFINE(table, old, new)                                                    \
    "PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = replace(sql, '" old \
    "', '" new "') WHERE name = '" table "'"

static void edits_of_structure(void **state)
{
    static const char *const edits[] = {
        "UPDATE OR IGNORE path SET parent = id",
        "UPDATE OR IGNORE path SET parent = id + 1 - 2 * (id % 2 = 0)",
        "UPDATE OR IGNORE path SET parent = id + 1 - 2 * (id % 2 = 0), depth = 1 << 40",
        "UPDATE call SET parent_offset = 1 - 2 * (id % 2)",
        "UPDATE call SET parent_offset = 0, descendant_count = 1 << 60",
        "UPDATE thread SET first_call = last_call, last_call = first_call",
        "UPDATE thread SET first_call = 1, last_call = 1 << 62",
        "UPDATE run SET first_call = -(1 << 62), last_call = 1 << 62",
        "UPDATE run SET last_call = 1 << 62 WHERE id = 2;"
        "UPDATE thread SET last_call = 1 << 62 WHERE run = 2",
        "UPDATE OR IGNORE edge SET callee = caller",
        "INSERT INTO path VALUES (1 << 40, 1, 1, 1); UPDATE call SET path = 1 << 40",
        "INSERT INTO function VALUES (1 << 31, 'f', NULL, NULL, NULL);"
        "UPDATE OR IGNORE path SET function = 1 << 31",
        "INSERT INTO path VALUES (1e9, 1, 1, 1)",
        "INSERT INTO function VALUES (1e9, 'f', NULL, NULL, NULL)",
        "CREATE TRIGGER a AFTER INSERT ON call BEGIN " ENDLESS "; END;"
        "CREATE TRIGGER b BEFORE DELETE ON run BEGIN " ENDLESS "; END",
        "CREATE VIEW pragma_foreign_key_check AS " ENDLESS,
        "CREATE VIEW pragma_integrity_check(integrity_check) AS " ENDLESS,
        "DROP VIEW totals; CREATE VIEW totals AS " ENDLESS,
        "DROP INDEX _path_by_parent; DROP INDEX _function_by_name; DROP INDEX _thread_by_run",
        "CREATE UNIQUE INDEX one_a_name ON function(name, id > 0, line, library)",
        "ALTER TABLE call ADD COLUMN note TEXT; ALTER TABLE run ADD COLUMN note TEXT",
        "ALTER TABLE run DROP COLUMN origin",
        REDEFINE("path", "depth INTEGER", "level INTEGER"),
        REDEFINE("call", "id INTEGER PRIMARY KEY", "id INTEGER"),
        REDEFINE("path", "id INTEGER PRIMARY KEY", "id INTEGER"),
        REDEFINE("function", "id INTEGER PRIMARY KEY", "id INTEGER"),
        REDEFINE("run", "id INTEGER PRIMARY KEY AUTOINCREMENT", "id INTEGER"),
        REDEFINE("call", "attrs TEXT", "attrs TEXT AS (hex(zeroblob(400000000)))"),
        REDEFINE("call", "attrs TEXT", "attrs TEXT CHECK (length(hex(zeroblob(400000000))))"),
        REDEFINE("function", "name TEXT NOT NULL", "name TEXT COLLATE NOCASE"),
        REDEFINE("cost", "PRIMARY KEY (run, metric, thread, path",
                 "PRIMARY KEY (path, thread, metric, run"),
        REDEFINE("thread", "CREATE TABLE", "CREATE TALBE"),
        "PRAGMA writable_schema = ON; UPDATE sqlite_schema SET rootpage = 3 WHERE name = 'call'",
        "ANALYZE; UPDATE sqlite_stat1 SET stat = '1000000000 1000000000 1000000000'",
        "PRAGMA journal_mode = WAL",
    };
    for (size_t i = 0; i < PROFDB_COUNT(edits); i++) {
        if (!edit(*state, edits[i]))
            fail_msg("cannot %s", edits[i]);
        try_file(*state, edits[i]);
    }
    assert_int_equal(files_failed, 0);
}

/* A page's header and pointers are at its start, and its rows at its end. */
static void garbled_pages(void **state)
{
    struct fixture *fixture = *state;
    PROFDB_AUTO(buffer) struct profdb_buffer bytes = {0};
    int64_t pages = (int64_t)sound.length / PAGE_SIZE;
    int64_t tries = sample_unless_thorough(2, 40) * pages;
    for (int i = 0; i < tries; i++) {
        profdb_buffer_clear(&bytes);
        profdb_buffer_append(&bytes, profdb_buffer_text(&sound));
        int64_t page = i % pages * PAGE_SIZE;
        int64_t at = page + (i / pages % 2 ? random_below(page ? 32 : 128)
                                           : PAGE_SIZE - 2 - random_below(200));
        bytes.data[at] = (char)random_below(256);
        bytes.data[at + 1] = (char)(bytes.data[at + 1] ^ random_below(2) << random_below(8));
        if (i % 16 == 15)
            bytes.length = (size_t)at;
        write_bytes(fixture->path, &bytes);
        try_file(fixture, format_text(fixture, "garbling %d, of byte %d", i, (int)at));
    }
    assert_int_equal(files_failed, 0);
}

static void a_file_in_wal_mode_works(void **state)
{
    struct fixture *fixture = *state;
    assert_true(edit(fixture, "PRAGMA journal_mode = WAL"));
    assert_status(run_shell(fixture, "profdb import test.pdb input && profdb delete test.pdb 1 && "
                                     "profdb top test.pdb && profdb check test.pdb"),
                  0);
    assert_int_equal(count_entries(fixture->folder), 2);
    assert_query(fixture, "SELECT group_concat(id) FROM run", "2,3,4,5,6,7");
}

static int print_count(void **state)
{
    (void)state;
    print_message("%d damaged files\n", files_tried);
    return 0;
}

#define DAMAGE_TEST(test) cmocka_unit_test_setup_teardown(test, setup, fixture_teardown)

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        DAMAGE_TEST(an_edit_of_any_column),    DAMAGE_TEST(rows_lost_from_any_table),
        DAMAGE_TEST(edits_of_structure),       DAMAGE_TEST(garbled_pages),
        DAMAGE_TEST(a_file_in_wal_mode_works),
    };
    faults_install();
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, print_count);
}
