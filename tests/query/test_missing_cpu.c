/* A row whose calls all lack CPU times shows none, even where other rows have them. */
#include "support/reports.h"
#include "support/trace_text.h"

/* Only the inner call of f has a CPU time. */
static void import_calls(struct fixture *fixture)
{
    import_text(fixture,
                double_quoted(fixture, "[{'ph':'X','name':'main','ts':0,'dur':200},"
                                       "{'ph':'X','name':'f','ts':1,'dur':100},"
                                       "{'ph':'X','name':'f','ts':10,'dur':50,'tts':0,'tdur':30},"
                                       "{'ph':'X','name':'g','ts':150,'dur':10}]"));
}

static void a_chain_of_callers(void **state)
{
    import_calls(*state);
    assert_report(*state, callers,
                  "f 2/30000/30000, f<f 1/30000/30000, f<f<main 1/30000/30000, f<main 1/-/-",
                  .selector = "f", .metric = "cpu");
}

static void the_calls_that_are_cut(void **state)
{
    import_calls(*state);
    assert_columns(*state, calls, "id self/total", "3 30000/30000, - -/30000", .metric = "cpu",
                   .sort = PROFDB_SORT_SELF, .limit = 1);
    assert_columns(*state, calls, "id self/total", "1 -/30000, 2 -/30000, - 30000/30000",
                   .metric = "cpu", .limit = 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_chain_of_callers),
        FIXTURE_TEST(the_calls_that_are_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
