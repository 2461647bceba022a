/* A file of format 1 answers as it is, and loses nothing when a change brings it to format 2. The
 * figures here are those that profdb 0.1.0 gives. tests/faults/ interrupts the same changes. */
#include "support/command.h"
#include "support/reports.h"
#include "support/version1.h"

#include "store/database.h"

#include <sys/stat.h>
#include <unistd.h>

enum {
    NOBODY = 65534
};

#define assert_unchanged(fixture) assert_status(run_shell(fixture, "cmp old.pdb test.pdb"), 0)

static void assert_figures_of_calls(struct fixture *fixture)
{
    assert_report(fixture, top,
                  "serve 1800/69300000/162000000, query 1812/55200000/55200000, "
                  "parse 1800/38700000/38700000, main 1/18000000/180000000, "
                  "flush 12/4962000/6162000",
                  .run = "server", .from = "100ms", .to = "280ms");
    assert_report(fixture, top,
                  "serve 1452/52640000/87120000, main 1/26000000/113120000, "
                  "parse 1452/21780000/21780000, query 1460/13100000/13100000, "
                  "flush 8/2800000/3200000",
                  .run = "server", .metric = "cpu", .exclude = SELECTORS("size>7"));
    assert_columns(fixture, breakdown, "name calls/self/p99",
                   "pay 967/37230000/90000, cart 967/37229000/90000, search 966/37191000/90000",
                   .run = "server", .selector = "serve", .key = "route");
    assert_columns(fixture, calls, "id self", "8193 29010000, 16932 419000, - 270771000",
                   .run = "server", .limit = 2);
    assert_report(fixture, top, "fetch 3/2100000/2100000", .run = "server", .thread = "async");
    assert_report(fixture, tree, "flush 9/3735000/4635000, flush>query 9/900000/900000",
                  .run = "server", .selector = "duration>510us", .thread = "worker");
    assert_columns(fixture, backtrace, "id start attrs",
                   "16390 273205000 {\"route\":\"search\",\"size\":12}, 8193 0 -",
                   .selector = "16390");
}

static void assert_figures(struct fixture *fixture)
{
    assert_figures_of_calls(fixture);
    assert_columns(fixture, top, "self/total", "50000000/70000000, 20000000/70000000",
                   .run = "labelled", .selector = "currency=EUR", .limit = 1);
    assert_contains(report_text(fixture, profdb_report_top, QUERY(.run = "perf")),
                    "burn -/390781560/396793584, shop::pack_box -/16032064/30060120");
    assert_refused(fixture, top, PROFDB_ERROR_UNAVAILABLE, "run 5 has no times", .run = "perf",
                   .to = "1s");
    assert_contains(report_text(fixture, profdb_report_top, QUERY(.run = "6")),
                    "php::usleep 1/1000/1000, walk 3/600/1600");
    assert_ok(profdb_check(fixture->db, NULL));
}

/* The tables of old.pdb, but for the counters of ids, that have a row in one file and not in the
 * other. The files are "old", and "main" for the fixture's. */
static const char *tables_with_rows_only_in(struct fixture *fixture, const char *one)
{
    const char *attach = format_text(fixture, "ATTACH '%s/old.pdb' AS old;", fixture->folder);
    const char *other = strcmp(one, "old") == 0 ? "main" : "old";
    const char *query = query_text(
        fixture,
        format_text(
            fixture,
            "%s SELECT group_concat(printf('SELECT %%Q WHERE EXISTS (SELECT %%s FROM %s.%%s "
            "EXCEPT SELECT %%s FROM %s.%%s)', name, columns, name, columns, name), ';') "
            "FROM (SELECT name, (SELECT group_concat(name) FROM pragma_table_info(tbl_name, "
            "'old')) AS columns "
            "FROM old.sqlite_schema WHERE type = 'table' AND name NOT GLOB '*_sequence')",
            attach, one, other));
    assert_contains(query, "FROM old.call");
    return query_text(fixture, format_text(fixture, "%s %s", attach, query));
}

static void reports_leave_the_file_as_it_is(void **state)
{
    use_version1(*state);
    assert_figures(*state);
    assert_status(run_shell(*state, "profdb report test.pdb --run server -o page.html && "
                                    "profdb export test.pdb --run server --as csv -o calls.csv && "
                                    "profdb diff test.pdb 2 3 --to 1ms && "
                                    "profdb import copy.pdb test.pdb && profdb check copy.pdb"),
                  0);
    assert_unchanged(*state);
}

/* Permissions do not bind root, so root reads as another user. */
static int enter_read_only_folder(void **state)
{
    fixture_setup(state);
    struct fixture *fixture = *state;
    use_version1(fixture);
    profdb_close(PROFDB_MOVE(fixture->db));
    return chmod(fixture->path, 0444) || chmod(fixture->folder, 0555) ||
           (getuid() == 0 && seteuid(NOBODY));
}

static int leave_read_only_folder(void **state)
{
    struct fixture *fixture = *state;
    return seteuid(getuid()) || chmod(fixture->folder, 0700) || fixture_teardown(state);
}

static void a_read_only_folder_allows_reports_but_no_upgrade(void **state)
{
    struct fixture *fixture = *state;
    assert_ok(profdb_open(fixture->path, NULL, &fixture->db));
    assert_figures(fixture);
    assert_fails(profdb_upgrade(fixture->db, NULL, NULL), PROFDB_ERROR_USAGE, "open for reading");

    profdb_close(PROFDB_MOVE(fixture->db));
    struct profdb_open_options options = {.size = sizeof options, .mode = PROFDB_WRITE};
    assert_ok(profdb_open(fixture->path, &options, &fixture->db));
    assert_fails(profdb_upgrade(fixture->db, NULL, NULL), PROFDB_ERROR_SYSTEM, "read-only");
    assert_figures(fixture);
}

static void every_migration_keeps_rows_ids_and_figures(void **state)
{
    struct fixture *fixture = *state;
    const char *own =
        "SELECT sql FROM sqlite_schema WHERE name IN ('notes', 'noted', 'long_calls')";
    for (const struct migration *migration = migrations; migration->name; migration++) {
        use_version1(fixture);
        const char *own_before = query_text(fixture, own);
        assert_ok(migration->run(fixture->db, NULL, NULL));

        assert_query(fixture, "PRAGMA user_version", "2");
        assert_int_equal(*tables_with_rows_only_in(fixture, "old") != 0, migration->deletes_run);
        assert_int_equal(*tables_with_rows_only_in(fixture, "main") != 0, migration->adds_runs);
        assert_query(fixture, own, own_before);
        assert_query(fixture, "SELECT * FROM noted", "serve|in the second block");
        assert_query(fixture,
                     "SELECT id FROM call INDEXED BY long_calls WHERE duration > 100000 "
                     "ORDER BY id LIMIT 1",
                     "8193");
        assert_figures(fixture);
    }
}

static void a_delete_that_migrates_removes_what_any_delete_does(void **state)
{
    struct fixture *fixture = *state;
    use_version1(fixture);
    assert_status(run_shell(fixture, "profdb upgrade old.pdb && profdb delete old.pdb 2 4 && "
                                     "profdb delete test.pdb 2 4 && profdb check test.pdb"),
                  0);
    assert_string_equal(tables_with_rows_only_in(fixture, "old"), "");
    assert_string_equal(tables_with_rows_only_in(fixture, "main"), "");
    assert_query(fixture, "SELECT min(id), max(id) FROM call", "24577|24586");
}

static void an_upgraded_file_has_the_tables_of_a_new_one_and_reuses_no_id(void **state)
{
    struct fixture *fixture = *state;
    /* Only some builds of SQLite make table sqlite_stat4. */
    const char *objects = "SELECT type, name FROM sqlite_schema WHERE name NOT IN "
                          "('notes', 'noted', 'long_calls', 'sqlite_stat4') ORDER BY name";
    const char *of_new_file = query_text(fixture, objects);
    use_version1(fixture);
    assert_ok(profdb_delete(fixture->db, (int64_t[]){3, 6}, 2, NULL));
    assert_query(fixture, objects, of_new_file);
    import_file(fixture, DATA_DIR "/query/example.json");
    assert_query(fixture, "SELECT id, first_call FROM run ORDER BY id DESC LIMIT 1", "7|32769");
}

static void a_refused_change_does_not_migrate(void **state)
{
    struct fixture *fixture = *state;
    use_version1(fixture);
    assert_fails(profdb_delete(fixture->db, (int64_t[]){1}, 1, NULL), PROFDB_ERROR_NOT_FOUND,
                 "no run 1");
    assert_fails(try_import_file(fixture, fixture->path), PROFDB_ERROR_USAGE, "database itself");
    assert_unchanged(fixture);
    assert_figures(fixture);
}

static void a_handle_goes_on_answering_after_another_upgrades(void **state)
{
    struct fixture *fixture = *state;
    use_version1(fixture);
    assert_figures(fixture);
    assert_status(PROFDB_COMMAND(fixture, "import", "test.pdb",
                                 (DATA_DIR "/perf/shop-dwarf.perf-script.txt.gz")),
                  0);
    assert_figures(fixture);
    assert_string_equal(report_text(fixture, profdb_report_top, QUERY(.run = "7", .from = "0s")),
                        report_text(fixture, profdb_report_top, QUERY(.run = "perf")));
    bool changed = true;
    assert_ok(profdb_upgrade(fixture->db, NULL, &changed));
    assert_false(changed);
}

static void a_newer_format_is_refused(void **state)
{
    struct fixture *fixture = *state;
    use_version1(fixture);
    query_text(fixture,
               format_text(fixture, "PRAGMA user_version = %d", PROFDB_FORMAT_VERSION + 1));
    assert_status(run_shell(fixture, "cp test.pdb old.pdb"), 0);

    assert_refused(fixture, top, PROFDB_ERROR_DATABASE, "newer profdb", .run = "server");
    for (const struct migration *migration = migrations; migration->name; migration++)
        assert_fails(migration->run(fixture->db, NULL, NULL), PROFDB_ERROR_DATABASE,
                     "newer profdb");
    assert_contains(PROFDB_COMMAND(fixture, "upgrade", "test.pdb").err, "; upgrade profdb");
    assert_contains(PROFDB_COMMAND(fixture, "import", "new.pdb", "test.pdb").err, "newer profdb");
    assert_unchanged(fixture);
}

static void a_name_that_format_2_needs_is_refused_with_the_remedy(void **state)
{
    static const char *const cases[][3] = {
        {"CREATE TABLE _stripe(a)", "your table _stripe", "ALTER TABLE _stripe RENAME TO span"},
        {"CREATE TABLE _PACK(a)", "your table _PACK", "ALTER TABLE _PACK RENAME TO pack"},
        {"CREATE TABLE _sample(a)", "your table _sample", "ALTER TABLE _sample RENAME TO sample"},
        {"CREATE VIEW _sample AS SELECT 1", "your view _sample", "DROP VIEW _sample"},
        {"CREATE INDEX _stripe ON notes(note)", "your index _stripe", "DROP INDEX _stripe"},
    };
    struct fixture *fixture = *state;
    for (size_t i = 0; i < PROFDB_COUNT(cases); i++) {
        use_version1(fixture);
        query_text(fixture, cases[i][0]);
        assert_status(run_shell(fixture, "cp test.pdb old.pdb"), 0);
        for (const struct migration *migration = migrations; migration->name; migration++)
            assert_fails(migration->run(fixture->db, NULL, NULL), PROFDB_ERROR_DATABASE,
                         cases[i][1]);
        assert_unchanged(fixture);
        assert_figures(fixture);

        query_text(fixture, cases[i][2]);
        assert_ok(profdb_upgrade(fixture->db, NULL, NULL));
    }
}

static void the_command_says_whether_it_changed_the_file(void **state)
{
    struct fixture *fixture = *state;
    use_version1(fixture);
    struct outcome first = PROFDB_COMMAND(fixture, "upgrade", "test.pdb");
    assert_status(first, 0);
    assert_string_equal(first.out, "test.pdb: upgraded to format 2\n");

    assert_status(run_shell(fixture, "cp test.pdb old.pdb"), 0);
    struct outcome second = PROFDB_COMMAND(fixture, "upgrade", "test.pdb");
    assert_status(second, 0);
    assert_string_equal(second.out, "test.pdb: already of format 2\n");
    assert_unchanged(fixture);
}

static void a_slow_question_suggests_the_upgrade(void **state)
{
    struct fixture *fixture = *state;
    profdb_writer *writer;
    assert_ok(profdb_writer_open(fixture->db, NULL, &writer));
    for (int64_t time = 0; time < 1000000; time++) {
        assert_ok(profdb_writer_enter(writer, 1, &(struct profdb_function){.name = "f"}, time));
        assert_ok(profdb_writer_leave(writer, 1, time + 1));
    }
    assert_ok(profdb_writer_commit(writer, NULL));
    profdb_writer_free(writer);
    assert_int_equal(profdb_file_format(fixture->db), 2);
    assert_string_equal(PROFDB_COMMAND(fixture, "top", "test.pdb", "--to", "5ns").err, "");

    downgrade_to_version1(fixture);
    assert_int_equal(profdb_file_format(fixture->db), 1);
    assert_string_equal(PROFDB_COMMAND(fixture, "top", "test.pdb").err, "");
    assert_contains(PROFDB_COMMAND(fixture, "top", "test.pdb", "--to", "5ns").err,
                    "run `profdb upgrade test.pdb` once");
}

static void the_command_refuses_what_is_not_one_database(void **state)
{
    struct fixture *fixture = *state;
    assert_status(PROFDB_COMMAND(fixture, "upgrade"), 2);
    assert_status(PROFDB_COMMAND(fixture, "upgrade", "test.pdb", "test.pdb"), 2);

    struct outcome absent = PROFDB_COMMAND(fixture, "upgrade", "absent.pdb");
    assert_status(absent, 1);
    assert_contains(absent.err, "there is no database absent.pdb");
    assert_status(run_shell(fixture, "test -e absent.pdb"), 1);

    write_file(fixture, "text", "main 1\n", strlen("main 1\n"));
    struct outcome text = PROFDB_COMMAND(fixture, "upgrade", "text");
    assert_status(text, 1);
    assert_contains(text.err, "not a profdb database");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(reports_leave_the_file_as_it_is),
        cmocka_unit_test_setup_teardown(a_read_only_folder_allows_reports_but_no_upgrade,
                                        enter_read_only_folder, leave_read_only_folder),
        FIXTURE_TEST(every_migration_keeps_rows_ids_and_figures),
        FIXTURE_TEST(a_delete_that_migrates_removes_what_any_delete_does),
        FIXTURE_TEST(an_upgraded_file_has_the_tables_of_a_new_one_and_reuses_no_id),
        FIXTURE_TEST(a_refused_change_does_not_migrate),
        FIXTURE_TEST(a_handle_goes_on_answering_after_another_upgrades),
        FIXTURE_TEST(a_newer_format_is_refused),
        FIXTURE_TEST(a_name_that_format_2_needs_is_refused_with_the_remedy),
        FIXTURE_TEST(the_command_says_whether_it_changed_the_file),
        FIXTURE_TEST(a_slow_question_suggests_the_upgrade),
        FIXTURE_TEST(the_command_refuses_what_is_not_one_database),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
