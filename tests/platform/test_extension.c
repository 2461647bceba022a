/* The table-valued functions: loaded into the stock shell and Python, and built into `profdb sql`.
 * Times are those of the worked example, in microseconds. */
#include "platform/histories.h"

static const char extension[] = BUILD_DIR "/profdb.so";

#ifndef STOCK_PYTHON
#define STOCK_PYTHON ""
#endif

/* Has SQLite load the extension into each connection that this process opens. */
static int load_extension(sqlite3 *sqlite, char **message, const sqlite3_api_routines *api)
{
    (void)api;
    sqlite3_enable_load_extension(sqlite, true);
    return sqlite3_load_extension(sqlite, extension, NULL, message);
}

static const char *error_of(struct fixture *fixture, const char *sql)
{
    sqlite3 *sqlite;
    assert_int_equal(sqlite3_open_v2(fixture->path, &sqlite, SQLITE_OPEN_READONLY, NULL),
                     SQLITE_OK);
    assert_int_equal(sqlite3_exec(sqlite, sql, NULL, NULL, NULL), SQLITE_ERROR);
    const char *message = format_text(fixture, "%s", sqlite3_errmsg(sqlite));
    assert_int_equal(sqlite3_close(sqlite), SQLITE_OK);
    return message;
}

#define assert_answer(sql, rows) assert_query(*state, sql, rows)
#define FIGURES "SELECT name, calls, self / 1000, total / 1000 FROM "

static void gives_each_report(void **state)
{
    import_text(*state, CALLS_INPUT);
    assert_answer(FIGURES "profdb_top",
                  "f|3|32|70, g|3|24|38, main|1|20|100, h|2|14|14, a|1|10|40");
    assert_answer(FIGURES "profdb_tree('function=f and n=1') WHERE depth < 2",
                  "f|2|20|50, g|2|20|30");
    assert_answer(
        "SELECT position, parent, depth, name, estimated FROM profdb_callers('h') LIMIT 3",
        "1|-|0|h|0, 2|1|1|g|0, 3|2|2|f|0");
    assert_answer("SELECT value, typeof(value), calls, p50 FROM profdb_breakdown('f', 'n')",
                  "1|integer|2|20000, 2|integer|1|40000");
    assert_answer("SELECT id, attrs FROM profdb_calls('f')",
                  "2|{\"n\":2}, 8|{\"n\":1}, 5|{\"n\":1}");
    assert_answer("SELECT id, name FROM profdb_backtrace(6)", "6|g, 5|f, 2|f, 1|main");
    assert_answer("SELECT name, calls, \"distinct\", repeated, total FROM profdb_repeats",
                  "f|3|2|1|30000");
    assert_answer("SELECT name, exponent > 0, estimated FROM profdb_growth('g', '@start')"
                  " WHERE name = 'g'",
                  "g|1|1");
    assert_answer("SELECT count(selector) FROM profdb_explain('f')", "0");
    assert_answer("SELECT total FROM profdb_callers('f', '{\"sum\": \"n\"}') LIMIT 1", "4");
    assert_answer("SELECT old_calls, calls FROM profdb_diff('g', '{\"new_selector\": \"^n=1\"}') "
                  "WHERE name = 'h'",
                  "1|0.5");

    import_text(*state, SPAN("g", "libg", 0, 50, ""));
    assert_answer("SELECT name, old_total, total, change FROM profdb_diff('g') WHERE name = 'g'",
                  "g|38000|50000|12000");
    assert_answer("SELECT depth, change FROM profdb_diff('g', '{\"old\": 2, \"new\": 1, "
                  "\"tree\": true}') WHERE name = 'h'",
                  "1|14000");
}

static void takes_options(void **state)
{
    import_each_kind(*state);
    assert_answer(FIGURES "profdb_top(NULL, '{\"run\": 1, \"by\": \"library\", \"min\": null}')",
                  "app|1|62|100, libg|3|38|38");
    assert_answer(FIGURES "profdb_tree('f', json_object('run', 1, 'fold_recursion', true))",
                  "f|3|32|70, g|3|24|38, h|2|14|14");
    assert_answer(FIGURES "profdb_top WHERE options = '{\"run\": 1, \"exclude\": [\"n=1\", \"h\"], "
                          "\"under\": \"f\", \"sort\": \"total\"}'",
                  "f|1|12|16, g|1|4|4");
    assert_answer("SELECT others FROM profdb_top(NULL, '{\"run\": 1, \"limit\": 1}')", "0, 1");
}

static void joins(void **state)
{
    import_text(*state, CALLS_INPUT);
    import_text(*state, SPAN("g", "libg", 0, 50, ""));
    assert_answer(
        "SELECT run.id, top.total FROM profdb_top('g', json_object('run', run.id)) AS top, "
        "run WHERE top.name = 'g'",
        "1|38000, 2|50000");
    assert_answer(
        "SELECT name, whole.calls, part.calls "
        "FROM profdb_top('f', '{\"run\": 1}') AS whole "
        "LEFT JOIN profdb_top('n=2', '{\"run\": 1, \"hide\": \"h\"}') AS part USING (name)",
        "f|3|2, g|3|2, h|2|-");
    assert_answer("SELECT calls.id, count(*) FROM calls, profdb_backtrace(calls.id) "
                  "WHERE function = 'h' GROUP BY 1",
                  "4|4, 10|5");
}

static void a_connection_sees_a_later_import(void **state)
{
    struct fixture *fixture = *state;
    import_text(fixture, CALLS_INPUT);
    sqlite3 *sqlite;
    sqlite3_stmt *stmt;
    assert_int_equal(sqlite3_open_v2(fixture->path, &sqlite, SQLITE_OPEN_READONLY, NULL),
                     SQLITE_OK);
    assert_int_equal(
        sqlite3_prepare_v2(sqlite, "SELECT count(*) FROM profdb_calls('g', '{\"run\": \"all\"}')",
                           -1, &stmt, NULL),
        SQLITE_OK);
    for (int calls = 3; calls < 6; calls++) {
        assert_int_equal(sqlite3_step(stmt), SQLITE_ROW);
        assert_int_equal(sqlite3_column_int(stmt, 0), calls);
        sqlite3_reset(stmt);
        import_text(fixture, SPAN("g", "libg", 0, 50, ""));
    }
    sqlite3_finalize(stmt);
    assert_int_equal(sqlite3_close(sqlite), SQLITE_OK);
}

static void explains_mistakes(void **state)
{
    static const char *const cases[][2] = {
        {"profdb_top('mian')", "main"},
        {"profdb_top(NULL, '--by file')", "must be a JSON object"},
        {"profdb_top(NULL, '[1]')", "must be a JSON object"},
        {"profdb_top(NULL, '{\"old\": 1}')", "`old` does not apply to top"},
        {"profdb_top(NULL, '{\"by\": \"line\"}')", "`by` takes function|"},
        {"profdb_top(NULL, '{\"run\": [1, 2]}')", "`run` takes one"},
        {"profdb_top(NULL, '{\"run\": []}')", "`run` takes one"},
        {"profdb_top(NULL, '{\"run\": {\"id\": 1}}')", "`run` takes one"},
        {"profdb_top(NULL, '{\"limit\": \"few\"}')", "`limit` takes a whole"},
        {"profdb_tree(NULL, '{\"fold_recursion\": \"no\"}')", "takes true or false"},
    };
    struct fixture *fixture = *state;
    import_text(fixture, CALLS_INPUT);
    for (size_t i = 0; i < PROFDB_COUNT(cases); i++) {
        const char *answer =
            error_of(fixture, format_text(fixture, "SELECT * FROM %s", cases[i][0]));
        assert_contains(answer, "profdb_t");
        assert_contains(answer, cases[i][1]);
    }
    edit_file(fixture->path, "CREATE VIEW stored AS SELECT * FROM profdb_top");
    assert_contains(error_of(fixture, "SELECT * FROM stored"), "unsafe use");
    edit_file(fixture->path, "PRAGMA application_id = 7");
    assert_contains(error_of(fixture, "SELECT * FROM profdb_top"), "not a profdb database");
}

#define HOST_QUERY "SELECT total FROM profdb_tree('f') WHERE depth = 0"

static void is_built_into_the_command(void **state)
{
    struct fixture *fixture = *state;
    import_text(fixture, CALLS_INPUT);
    struct outcome sql = PROFDB_COMMAND(fixture, "sql", fixture->path, HOST_QUERY, "--format=csv");
    assert_status(sql, 0);
    assert_contains(sql.out, "\n70000");
}

static void loads_into_the_shell_and_python(void **state)
{
    struct fixture *fixture = *state;
#ifdef SANITIZED
    skip_case(SKIP_BUILD, "no stock program can load a sanitized extension");
#endif
    if (!STOCK_PYTHON[0])
        skip_case(SKIP_MISSING, "no python3 that can load SQLite extensions is installed");
    import_text(fixture, CALLS_INPUT);
    const char *load = format_text(fixture, ".load '%s'", extension);
    struct outcome shell =
        run_program(fixture, WORDS("sqlite3", "-readonly", fixture->path, load, HOST_QUERY));
    assert_string_equal(shell.out, "70000\n");

    const char *script = "import sqlite3, sys\n"
                         "db = sqlite3.connect(f'file:{sys.argv[1]}?mode=ro', uri=True)\n"
                         "db.enable_load_extension(True)\n"
                         "db.load_extension(sys.argv[2])\n"
                         "print(db.execute(sys.argv[3]).fetchall())\n";
    struct outcome python = run_program(
        fixture, WORDS(STOCK_PYTHON, "-c", script, fixture->path, extension, HOST_QUERY));
    assert_string_equal(python.out, "[(70000,)]\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(gives_each_report),
        FIXTURE_TEST(takes_options),
        FIXTURE_TEST(joins),
        FIXTURE_TEST(a_connection_sees_a_later_import),
        FIXTURE_TEST(explains_mistakes),
        FIXTURE_TEST(is_built_into_the_command),
        FIXTURE_TEST(loads_into_the_shell_and_python),
    };
    sqlite3_auto_extension((void (*)(void))load_extension);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
