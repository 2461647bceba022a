/* Each report and option on the worked example. */
#include "example.h"

static void top_counts_recursion_once(void **state)
{
    assert_report(*state, top, "f 3/32/70, g 3/24/38, main 1/20/100, h 2/14/14, a 1/10/40", );
    assert_report(*state, top, "app 1/62/100, libg 3/38/38", .by = PROFDB_BY_LIBRARY);
    assert_report(*state, top, "(unknown) 1/100/100", .by = PROFDB_BY_FILE);
    assert_report(*state, top, "main 1/20/50, f 1/12/20, a 1/10/10, g 1/4/8, h 1/4/4",
                  .exclude = SELECTORS("n=1"));
    assert_report(*state, top, "g 1/10/20, h 1/10/10", .selector = "g", .under = SELECTORS("a"));
    assert_report(*state, top, "main 1/20/100, f 3/32/70, (others: 3) 6/48/58",
                  .sort = PROFDB_SORT_TOTAL, .limit = 2);
}

static void top_gives_costs_per_call(void **state)
{
    const char *columns = "name calls/outermost self_per_call/total_per_call";
    assert_columns(*state, top, columns, "f 3/2 11/35, g 3/3 8/13, h 2/2 7/7", .selector = "f");
    assert_columns(*state, top, columns, "f 3/2 11/35, g 3/3 8/13, h 2/2 7/7", .selector = "f",
                   .fold_recursion = true);
}

static void tree_merges_subtrees(void **state)
{
    assert_report(*state, tree, "f 2/22/70, f>g 2/14/28, f>g>h 2/14/14, f>f 1/10/20, f>f>g 1/10/10",
                  .selector = "f");
    assert_report(*state, tree, "f 3/32/70, f>g 3/24/38, f>g>h 2/14/14", .selector = "f",
                  .fold_recursion = true);
    assert_report(*state, tree, "f 2/20/50, f>g 2/20/30, f>g>h 1/10/10",
                  .selector = "function=f and n=1");
    assert_report(*state, tree, "f 2/36/70, f>f 1/20/20, f>h 2/14/14", .selector = "f",
                  .hide = SELECTORS("g"));
    assert_report(*state, tree, "f[n=2] 1/20/40, f[n=2]>f[n=1] 1/20/20, f[n=1] 1/30/30",
                  .selector = "f", .hide = SELECTORS("libg"), .split = "n");
}

static void cuts_leave_one_row_for_the_others(void **state)
{
    assert_report(*state, tree, "f 2/22/70, f>(others: 2) 3/48/48", .selector = "f", .depth = 1);
    assert_report(*state, tree,
                  "f 2/22/70, f>g 2/14/28, f>g>h 2/14/14, "
                  "f>f … 1/20/20",
                  .selector = "f", .min = "40%");
    assert_report(*state, tree, "f … 2/70/70", .selector = "f", .min = "0.071us");
    assert_columns(*state, top, "name others", "f false, (others: 4) true", .limit = 1);
}

static void callers_attributes_each_call_to_its_own_chain(void **state)
{
    assert_report(*state, callers,
                  "f 3/32/70, f<a 1/10/30, f<a<main 1/10/30, f<main 1/12/20, f<f 1/10/20, "
                  "f<f<main 1/10/20",
                  .selector = "f");
    assert_report(*state, callers, "f 3/32/70, f<main 2/22/40, f<a 1/10/30, f<a<main 1/10/30",
                  .selector = "f", .fold_recursion = true);
    assert_report(*state, callers, "f 3/24/38, g 3/24/38, main 3/24/38, a 1/10/20", .selector = "g",
                  .flat = true);
}

static void breakdown_groups_by_value(void **state)
{
    assert_report(*state, breakdown, "1 2/20/50, 2 1/12/40", .selector = "f", .key = "n");
    assert_columns(*state, breakdown, "name value min/mean/p50/p95/p99/max",
                   "(absent) - 40/70/40/100/100/100, 1 1 20/25/20/30/30/30, 2 2 40/40/40/40/40/40",
                   .selector = "app", .key = "n");
    assert_contains(
        summary_text(*state, profdb_report_breakdown, QUERY(.selector = "f", .key = "n")),
        "70; nested calls with different values count in each");
    assert_columns(*state, breakdown, "name calls numeric", "n 3 3", .selector = "f");
    assert_columns(*state, breakdown, "name calls numeric", "n 1 1", .under = SELECTORS("a"));
    assert_string_equal(summary_text(*state, profdb_report_breakdown, QUERY(.selector = "g")),
                        "-; the selected calls have no attributes");
}

static void calls_come_slowest_first(void **state)
{
    assert_columns(*state, calls, "id name thread start duration self attrs",
                   "2 f 1 10 40 12 {\"n\":2}, 8 f 1 60 30 10 {\"n\":1}, 5 f 1 25 20 10 {\"n\":1}",
                   .selector = "f");
    assert_columns(*state, calls, "name self/total", "f 12/40, (others: 2) 20/50", .selector = "f",
                   .limit = 1);
}

static void backtrace_takes_an_id_or_a_selector(void **state)
{
    assert_columns(*state, backtrace, "name attrs", "g -, f {\"n\":1}, f {\"n\":2}, main -",
                   .selector = "6");
    assert_columns(*state, backtrace, "id name", "10 h, 9 g, 8 f, 7 a, 1 main", .selector = "h");
    assert_columns(*state, backtrace, "id name", "4 h, 1 main", .selector = "h",
                   .exclude = SELECTORS("a"), .hide = SELECTORS("g", "n=2"));
    assert_columns(*state, backtrace, "name total", "h 10, g 20, (others: 3) 100", .selector = "10",
                   .limit = 2);
    assert_refused(*state, backtrace, PROFDB_ERROR_NOT_FOUND, "no call has the id 11",
                   .selector = "11");
    assert_refused(*state, backtrace, PROFDB_ERROR_NOT_FOUND, "no call is selected",
                   .selector = "n=7");
    assert_refused(*state, backtrace, PROFDB_ERROR_USAGE, "an id already picks one call",
                   .selector = "6", .from = "1ns");
    assert_refused(*state, backtrace, PROFDB_ERROR_USAGE, "needs a call", );
}

static void a_window_clips_the_calls_that_cross_it(void **state)
{
    assert_report(*state, tree,
                  "main 1/5/22, main>f 1/5/10, main>f>f 1/5/5, main>a 1/5/7, main>a>f 1/2/2",
                  .from = "40ns", .to = "0.062us");
    assert_columns(*state, calls, "id start duration self",
                   "1 16 1 0, 2 16 1 0, 3 16 1 0, 4 16 1 1", .from = "16", .to = "17");
    assert_report(*state, top, "", .from = "1s");
    assert_refused(*state, top, PROFDB_ERROR_USAGE, "later than `from`", .from = "2s", .to = "1s");
    assert_refused(*state, top, PROFDB_ERROR_USAGE, "`to` 'noon' is not a time", .to = "noon");
}

static void hidden_roots_are_accounted_for(void **state)
{
    assert_string_equal(summary_text(*state, profdb_report_tree, QUERY(.hide = SELECTORS("main"))),
                        "80; the self cost of hidden frames that have no caller is left out");
}

static void an_option_that_cannot_be_honoured_is_refused(void **state)
{
    assert_refused(*state, top, PROFDB_ERROR_USAGE, "`depth` does not apply to top", .depth = 2);
    assert_refused(*state, tree, PROFDB_ERROR_USAGE, "`flat` does not apply", .flat = true);
    assert_refused(*state, calls, PROFDB_ERROR_USAGE, "`by` does not apply", .by = PROFDB_BY_FILE);
    assert_refused(*state, calls, PROFDB_ERROR_USAGE, "one call", .sort = PROFDB_SORT_CALLS);
    assert_refused(*state, callers, PROFDB_ERROR_USAGE, "needs a selector", );
    assert_refused(*state, breakdown, PROFDB_ERROR_USAGE, "`buckets` does not apply", .buckets = 3);
    assert_refused(*state, top, PROFDB_ERROR_USAGE, "such as 1% or 5ms", .min = "5kB");
    assert_refused(*state, top, PROFDB_ERROR_USAGE, "neither a share", .min = "101%");
    assert_refused(*state, top, PROFDB_ERROR_USAGE, "`limit` is negative", .limit = -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE_TEST(top_counts_recursion_once),
        EXAMPLE_TEST(top_gives_costs_per_call),
        EXAMPLE_TEST(tree_merges_subtrees),
        EXAMPLE_TEST(cuts_leave_one_row_for_the_others),
        EXAMPLE_TEST(callers_attributes_each_call_to_its_own_chain),
        EXAMPLE_TEST(breakdown_groups_by_value),
        EXAMPLE_TEST(calls_come_slowest_first),
        EXAMPLE_TEST(backtrace_takes_an_id_or_a_selector),
        EXAMPLE_TEST(a_window_clips_the_calls_that_cross_it),
        EXAMPLE_TEST(hidden_roots_are_accounted_for),
        EXAMPLE_TEST(an_option_that_cannot_be_honoured_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
