/* Runs whose counts have fractions go together with runs whose counts have none. */
#include "compare/runs.h"

static void import_runs(struct fixture *fixture)
{
    import_text(fixture, "main;f 2\nmain;g 4\n");
    import_text(fixture, "main;f 2.5\nmain;g 4\n");
    import_text(fixture, "main;f 3\nmain;g 4\n");
}

static void diff_and_history_use_the_smallest_unit(void **state)
{
    struct fixture *fixture = *state;
    import_runs(fixture);
    profdb_result *result;
    struct profdb_query query = {.size = sizeof query, .selector = "f"};
    assert_ok(profdb_report_diff(fixture->db, &query, NULL, &result));
    assert_string_equal(profdb_result_summary(result)->unit, "thousandths");
    assert_string_equal(COLUMNS(fixture, result, "name", "old_total", "total"), "f 2500 3000");
    assert_ok(profdb_report_history(fixture->db, &query, &result));
    assert_string_equal(profdb_result_summary(result)->unit, "thousandths");
    assert_string_equal(COLUMNS(fixture, result, "total"), "2000, 2500, 3000");
}

static void runs_merge_in_the_smallest_unit(void **state)
{
    struct fixture *fixture = *state;
    import_runs(fixture);
    profdb_result *result;
    struct profdb_query query = {.size = sizeof query, .run = "all", .min = "8"};
    assert_ok(profdb_report_top(fixture->db, &query, &result));
    assert_string_equal(COLUMNS(fixture, result, "name", "total"), "g 12000, main 19500, f 7500");
}

static void files_of_one_run_merge_in_the_smallest_unit(void **state)
{
    struct fixture *fixture = *state;
    const char *paths[] = {write_file(fixture, "a", "m;f 2\n", 6),
                           write_file(fixture, "b", "m;f .5\n", 7),
                           write_file(fixture, "c", "m;f 3\n", 6), NULL};
    assert_ok(profdb_import(fixture->db, paths, &fixture->options, NULL));
    assert_totals(fixture, "samples", "f -/5500/5500, m -/0/5500");
    assert_query(fixture, "SELECT unit FROM metric", "thousandths");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(diff_and_history_use_the_smallest_unit),
        FIXTURE_TEST(runs_merge_in_the_smallest_unit),
        FIXTURE_TEST(files_of_one_run_merge_in_the_smallest_unit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
