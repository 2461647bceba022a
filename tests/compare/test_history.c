/* history: a selection's figures in each run. */
#include "compare/runs.h"

#include "store/database.h"

static const char *history(struct fixture *fixture, struct profdb_query query)
{
    profdb_result *result;
    query.size = sizeof query;
    assert_ok(profdb_report_history(fixture->db, &query, &result));
    return COLUMNS(fixture, result, "id", "calls", "self", "total");
}

#define HISTORY(...) history(*state, (struct profdb_query){__VA_ARGS__})

static void add_runs(struct fixture *fixture)
{
    RUN(fixture, "branch=main", {"main", 1, 0, "main.c"});
    RUN(fixture, "branch=main", {"main", 1, 0, "main.c"}, {"f", 10, 1, "a.c", 5, "liba", .size = 9},
        {"f", 20, 2, "a.c", 5, "liba", .size = 1}, {"g", 4, 3, "a.c", 30, "liba"});
    RUN(fixture, "branch=topic", {"main", 1, 0, "main.c"},
        {"f", 50, 1, "a.c", 8, "liba", .size = 9}, {"h", 7, 2, "b.c", 1, "liba"});
}

static int allow_rollups_only(void *context, int action, const char *table, const char *column,
                              const char *schema, const char *view)
{
    (void)context, (void)column, (void)schema, (void)view;
    bool detailed = action == SQLITE_READ && (!strcmp(table, "call") || !strcmp(table, "closure"));
    return detailed ? SQLITE_DENY : SQLITE_OK;
}

static void answers_plain_selectors_from_the_rollups(void **state)
{
    struct fixture *fixture = *state;
    add_runs(fixture);
    assert_ok(profdb_sql_script(fixture->db, "DELETE FROM cost"));
    sqlite3_set_authorizer(fixture->db->sqlite, allow_rollups_only, NULL);
    assert_string_equal(HISTORY(.selector = NULL), "1 1 1 1, 2 4 35 35, 3 3 58 58");
    assert_string_equal(HISTORY(.selector = "f"), "1 0 0 0, 2 2 30 34, 3 1 50 57");
    assert_string_equal(HISTORY(.selector = "a.c"), "1 0 0 0, 2 3 34 34, 3 1 50 57");
    assert_string_equal(HISTORY(.selector = "liba"), "1 0 0 0, 2 3 34 34, 3 2 57 57");
}

static void asks_each_run_for_anything_else(void **state)
{
    add_runs(*state);
    assert_string_equal(HISTORY(.selector = "size>5"), "1 0 0 0, 2 1 10 34, 3 1 50 57");
    assert_string_equal(HISTORY(.selector = "function~[fm]*"), "1 1 1 1, 2 3 31 35, 3 2 51 58");
    assert_string_equal(HISTORY(.exclude = (const char *[]){"g", NULL}),
                        "1 1 1 1, 2 3 31 31, 3 3 58 58");
}

static void chooses_runs_by_label_and_keeps_the_latest(void **state)
{
    add_runs(*state);
    assert_string_equal(HISTORY(.selector = "f", .run = "branch=main"), "1 0 0 0, 2 2 30 34");
    assert_string_equal(HISTORY(.selector = "g", .limit = 1), "3 0 0 0");
}

static void leaves_out_runs_of_another_metric_and_says_so(void **state)
{
    struct fixture *fixture = *state;
    add_runs(fixture);
    import_text(fixture, "main;f 5\n");
    assert_string_equal(HISTORY(.selector = "f"), "4 - 5 5");
    assert_string_equal(HISTORY(.selector = "h", .metric = "wall"), "1 0 0 0, 2 0 0 0, 3 1 7 7");

    PROFDB_AUTO(result) profdb_result *result = NULL;
    assert_ok(profdb_report_history(fixture->db, NULL, &result));
    assert_contains(profdb_result_summary(result)->notes[0], "3 runs are left out");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(answers_plain_selectors_from_the_rollups),
        FIXTURE_TEST(asks_each_run_for_anything_else),
        FIXTURE_TEST(chooses_runs_by_label_and_keeps_the_latest),
        FIXTURE_TEST(leaves_out_runs_of_another_metric_and_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
