/* The views: their figures, and that the filters they name keep their work small. */
#include "platform/histories.h"

static void calls_have_names_and_parents(void **state)
{
    import_text(*state, CALLS_INPUT);
    assert_query(*state, "SELECT * FROM calls WHERE id IN (1, 5)",
                 "1|1|1|-|0|main|app.c|app|0|100000|20000|-|-|-, "
                 "5|1|1|2|2|f|app.c|app|25000|20000|10000|-|-|{\"n\":1}");
    assert_query(*state, "SELECT id FROM calls WHERE parent = 2 ORDER BY id", "3, 5");
}

static void closures_include_recursion(void **state)
{
    import_text(*state, CALLS_INPUT);
    assert_query(*state, "SELECT descendant, distance FROM descendants WHERE call = 2 ORDER BY 1",
                 "2|0, 3|1, 4|2, 5|1, 6|2");
    assert_query(*state, "SELECT ancestor, distance FROM ancestors WHERE call = 6 ORDER BY 2",
                 "6|0, 5|1, 2|2, 1|3");
    assert_query(
        *state,
        "SELECT count(*), count(ancestor) FROM descendants AS down LEFT JOIN ancestors AS up "
        "ON (up.call, ancestor, up.distance) = (descendant, down.call, down.distance)",
        "31|31");
    assert_query(*state,
                 "SELECT name, distance FROM path_ancestors JOIN path ON path.id = ancestor "
                 "JOIN function ON function.id = function "
                 "WHERE path_ancestors.path = (SELECT path FROM call WHERE id = 6) ORDER BY 2",
                 "g|0, f|1, f|2, main|3");
}

static void cycles_end(void **state)
{
    struct fixture *fixture = *state;
    import_text(fixture, CALLS_INPUT);
    edit_file(fixture->path, "UPDATE call SET parent_offset = -1 WHERE id = 1;"
                             "UPDATE path SET parent = 2 WHERE id = 1");
    assert_query(fixture, "SELECT count(*) FROM ancestors WHERE call = 2", "2");
    assert_query(fixture, "SELECT count(*) FROM path_ancestors WHERE path = 2", "2");
}

static void totals_cover_each_kind_and_level(void **state)
{
    import_each_kind(*state);
    assert_query(*state,
                 "SELECT run, metric, calls, self, total, estimated FROM totals "
                 "WHERE function IN ('f', 'sampled', 'counted') ORDER BY run",
                 "1|wall|3|32000|70000|0, 2|samples|-|3|3|0, 3|Ir|2|30|30|0");
    assert_query(*state, "SELECT * FROM library_totals WHERE run = 1 ORDER BY library",
                 "1|wall|app|1|62000|100000|0, 1|wall|libg|3|38000|38000|0");
    assert_query(*state, "SELECT file, total FROM file_totals WHERE run = 1 ORDER BY file",
                 "-|38000, app.c|100000");
}

/* Gaps of every size from 1 to 300 calls, over several blocks and runs. */
static void calls_by_function_has_the_rows_of_calls(void **state)
{
    struct fixture *fixture = *state;
    profdb_writer *writer;
    import_each_kind(fixture);
    assert_ok(profdb_writer_open(fixture->db, NULL, &writer));
    for (int64_t gap = 1, time = 0; gap <= 300; gap++) {
        for (int64_t i = 0; i < gap; i++, time++) {
            const char *name = i == 0 ? "f" : i == 1 && gap % 20 == 0 ? "rare" : "common";
            assert_ok(
                profdb_writer_enter(writer, 1, &(struct profdb_function){.name = name}, time));
            assert_ok(profdb_writer_leave(writer, 1, time + 1));
        }
    }
    assert_ok(profdb_writer_commit(writer, NULL));
    profdb_writer_free(writer);

    assert_query(fixture, "SELECT run, count(*) FROM calls_by_function GROUP BY run",
                 "1|10, 4|45150");
    assert_query(fixture, "SELECT * FROM calls EXCEPT SELECT * FROM calls_by_function", "");
}

/* Steps of SQLite's virtual machine, which stand for the plan in any version of it. */
static int steps_of(const char *path, const char *sql)
{
    sqlite3 *sqlite;
    sqlite3_stmt *stmt;
    assert_int_equal(sqlite3_open_v2(path, &sqlite, SQLITE_OPEN_READONLY, NULL), SQLITE_OK);
    assert_int_equal(sqlite3_prepare_v2(sqlite, sql, -1, &stmt, NULL), SQLITE_OK);
    assert_int_equal(sqlite3_step(stmt), SQLITE_ROW);
    while (sqlite3_step(stmt) == SQLITE_ROW)
        continue;
    int steps = sqlite3_stmt_status(stmt, SQLITE_STMTSTATUS_VM_STEP, 0);
    assert_int_equal(sqlite3_finalize(stmt), SQLITE_OK);
    sqlite3_close(sqlite);
    return steps;
}

static void filters_read_no_other_run(void **state)
{
    static const char *const queries[] = {
        "SELECT * FROM calls WHERE id = 5",
        "SELECT * FROM calls WHERE parent = 2",
        "SELECT * FROM calls WHERE thread = 1",
        "SELECT function, sum(self) FROM calls WHERE run = 1 GROUP BY function",
        "SELECT * FROM calls_by_function WHERE function = 'f' ORDER BY duration",
        "SELECT * FROM calls_by_function WHERE library = 'libg' AND run = 1",
        "SELECT * FROM calls JOIN descendants ON descendant = id WHERE call = 2",
        "SELECT * FROM calls JOIN ancestors ON ancestor = id WHERE call = 6 ORDER BY distance",
        "SELECT * FROM path_ancestors WHERE path = 6",
        ("SELECT below.function, count(*) FROM calls_by_function AS f "
         "JOIN calls AS below ON below.parent = f.id WHERE f.function = 'f' GROUP BY 1"),
        ("SELECT below.function, sum(below.self) FROM calls_by_function AS f "
         "JOIN descendants ON call = f.id JOIN calls AS below ON below.id = descendant "
         "WHERE f.function = 'f' GROUP BY 1"),
        ("SELECT above.function, count(*) FROM calls_by_function AS f "
         "JOIN ancestors ON call = f.id JOIN calls AS above ON above.id = ancestor "
         "WHERE f.function = 'f' GROUP BY 1"),
        "SELECT * FROM totals WHERE run = 1",
        "SELECT * FROM file_totals WHERE run = 1",
        "SELECT * FROM library_totals WHERE run = 1",
    };
    enum {
        OTHERS = 3000
    };
    struct fixture *fixture = *state;
    profdb_writer *writer;
    import_text(fixture, CALLS_INPUT);
    assert_ok(profdb_writer_open(fixture->db, NULL, &writer));
    for (int i = 0; i < OTHERS; i++) {
        const char *name = format_text(fixture, "other%d", i % 50);
        struct profdb_function function = {name, .file = name, .library = name};
        assert_ok(profdb_writer_enter(writer, 1, &function, i));
        assert_ok(profdb_writer_leave(writer, 1, i + 1));
    }
    assert_ok(profdb_writer_commit(writer, NULL));
    profdb_writer_free(writer);

    for (size_t i = 0; i < PROFDB_COUNT(queries); i++) {
        int steps = steps_of(fixture->path, queries[i]);
        if (steps > OTHERS)
            fail_msg("%d steps for %s", steps, queries[i]);
    }
}

/* Root may write anywhere, so it reads as another user. */
static void work_in_the_stock_shell_from_a_read_only_folder(void **state)
{
    struct fixture *fixture = *state;
    import_text(fixture, CALLS_INPUT);
    copy_database(fixture, "shared.pdb");
    struct outcome shell = run_shell(
        fixture,
        "chmod 444 shared.pdb; chmod 555 .; trap 'chmod 755 .' EXIT\n"
        "[ $UID != 0 ] || as='setpriv --reuid 65534'\n"
        "for view in $(sqlite3 shared.pdb \"SELECT name FROM pragma_table_list "
        "WHERE type = 'view' ORDER BY 1\"); do\n"
        "  echo $view $($as sqlite3 -init /dev/null shared.pdb 'PRAGMA trusted_schema = OFF' "
        "\"SELECT * FROM $view\" | wc -l)\n"
        "done");
    assert_string_equal(shell.out,
                        "ancestors 31\ncalls 10\ncalls_by_function 10\ndescendants 31\n"
                        "file_totals 2\nlibrary_totals 2\npath_ancestors 31\ntotals 5\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(calls_have_names_and_parents),
        FIXTURE_TEST(closures_include_recursion),
        FIXTURE_TEST(cycles_end),
        FIXTURE_TEST(totals_cover_each_kind_and_level),
        FIXTURE_TEST(calls_by_function_has_the_rows_of_calls),
        FIXTURE_TEST(filters_read_no_other_run),
        FIXTURE_TEST(work_in_the_stock_shell_from_a_read_only_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
