/* Histories large enough to cross blocks of the index, to spill, and to overflow a C stack. */
#include "query/result.h"
#include "support/reports.h"

enum {
    MANY = 300000,
    DEEP = 100000,
};

PROFDB_DEFINE_CLEANUP(writer, profdb_writer *, profdb_writer_free)

static void enter(profdb_writer *writer, const char *name, int64_t time)
{
    assert_ok(profdb_writer_enter(writer, 1, &(struct profdb_function){.name = name}, time));
}

static int64_t count_rows(struct fixture *fixture, report_function *report,
                          const struct profdb_query *query)
{
    PROFDB_AUTO(result) profdb_result *result = NULL;
    assert_ok(report(fixture->db, query, &result));
    for (int64_t count = 0;; count++) {
        const struct profdb_row *row = NULL;
        assert_ok(profdb_result_next(result, &row));
        if (!row)
            return count;
    }
}

/* Call i has `serial` i, `parity` i % 2, and a duration from 1 to 100 that rises with i. */
static void many_calls_spill_and_stay_exact(void **state)
{
    struct fixture *fixture = *state;
    PROFDB_AUTO(writer) profdb_writer *writer = NULL;
    assert_ok(profdb_writer_open(fixture->db, NULL, &writer));
    for (int64_t i = 0; i < MANY; i++) {
        enter(writer, i % 10000 == 9999 ? "rare" : "f", i * 100);
        assert_ok(profdb_writer_set_integer(writer, 1, "serial", i));
        assert_ok(profdb_writer_set_integer(writer, 1, "parity", i % 2));
        assert_ok(profdb_writer_leave(writer, 1, i * 100 + 1 + i / (MANY / 100)));
    }
    assert_ok(profdb_writer_commit(writer, NULL));

    const char *columns = "calls/total min/mean/p50/p95/p99/max";
    assert_columns(fixture, breakdown, columns,
                   "150000/7575000 1/51/50/95/99/100, 150000/7575000 1/51/50/95/99/100",
                   .key = "parity");
    assert_columns(fixture, breakdown, columns,
                   "1/100 100/100/100/100/100/100, 299999/15149900 1/50/50/95/99/100",
                   .key = "serial", .limit = 1);
    assert_int_equal(count_rows(fixture, profdb_report_breakdown, QUERY(.key = "serial")), MANY);
    assert_int_equal(count_rows(fixture, profdb_report_calls, QUERY(.selector = "f")), MANY - 30);
    assert_columns(fixture, calls, "id duration", "300000 100, 290000 97, - -", .selector = "rare",
                   .limit = 2);
    assert_report(fixture, top, "f 2/14/14, rare 1/7/7", .from = "1999.8us", .to = "2000.1us");
    assert_refused(fixture, top, PROFDB_ERROR_LIMIT, "too many values", .split = "serial");
}

static void deep_recursion_is_unfolded_only_as_far_as_asked(void **state)
{
    struct fixture *fixture = *state;
    PROFDB_AUTO(writer) profdb_writer *writer = NULL;
    assert_ok(profdb_writer_open(fixture->db, NULL, &writer));
    for (int64_t i = 0; i <= DEEP; i++)
        enter(writer, i ? "f" : "main", i);
    for (int64_t i = 0; i <= DEEP; i++)
        assert_ok(profdb_writer_leave(writer, 1, DEEP + 1));
    assert_ok(profdb_writer_commit(writer, NULL));

    assert_report(fixture, top, "f 100000/100000/100000, main 1/1/100001", );
    assert_report(fixture, callers,
                  "f 100000/100000/100000, f<f 99999/99999/99999, "
                  "f<f<(others: 2) 99999/99999/99999, f<main 1/1/1",
                  .selector = "f", .depth = 2);
    assert_int_equal(count_rows(fixture, profdb_report_callers, QUERY(.selector = "f")), 2 * DEEP);
    assert_int_equal(count_rows(fixture, profdb_report_tree, QUERY(.selector = "duration>0")),
                     DEEP + 1);
    assert_int_equal(count_rows(fixture, profdb_report_backtrace, QUERY(.selector = "100001")),
                     DEEP + 1);
}

static void many_sought_functions_are_found(void **state)
{
    struct fixture *fixture = *state;
    PROFDB_AUTO(writer) profdb_writer *writer = NULL;
    assert_ok(profdb_writer_open(fixture->db, NULL, &writer));
    for (int64_t i = 0; i < 20000; i++) {
        enter(writer, format_text(fixture, "f%d", (int)(i % 1000)), i);
        assert_ok(profdb_writer_leave(writer, 1, i + 1));
    }
    assert_ok(profdb_writer_commit(writer, NULL));
    assert_int_equal(count_rows(fixture, profdb_report_calls, QUERY(.selector = "function~*7")),
                     2000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(many_calls_spill_and_stay_exact),
        FIXTURE_TEST(deep_recursion_is_unfolded_only_as_far_as_asked),
        FIXTURE_TEST(many_sought_functions_are_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
