/* The invariant on totals, for each kind of run. */
#include "support/fixture.h"

#include "store/run/invariant.h"

static void assert_broken_by(struct fixture *fixture, const char *input, const char *change,
                             const char *fault)
{
    import_text(fixture, input);
    assert_ok(profdb_invariant_check(fixture->db, 1, true));
    assert_int_equal(sqlite3_exec(fixture->db->sqlite, change, NULL, NULL, NULL), SQLITE_OK);
    assert_fails(profdb_invariant_check(fixture->db, 1, true), PROFDB_ERROR_INPUT, fault);
    profdb_error *error = profdb_invariant_check(fixture->db, 1, false);
    assert_contains(profdb_error_message(error), "damaged");
    profdb_error_free(error);
}

static void a_thread_spends_no_more_than_it_ran(void **state)
{
    assert_broken_by(*state, "[{\"ph\":\"X\",\"name\":\"f\",\"ts\":0,\"dur\":5}]",
                     "UPDATE run SET duration = 4999", "more than the run lasted");
}

static void self_costs_fit_in_the_run(void **state)
{
    assert_broken_by(*state, "a 2\nb;c 3\n", "UPDATE metric SET total = 4", "more than its total");
}

static void no_total_exceeds_the_run(void **state)
{
    assert_broken_by(*state, "events: Ir\nfn=f\n1 5\n", "UPDATE _function_total SET total = 6",
                     "function 1 exceeds that of metric Ir");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_thread_spends_no_more_than_it_ran),
        FIXTURE_TEST(self_costs_fit_in_the_run),
        FIXTURE_TEST(no_total_exceeds_the_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
