/* The `graph` report, and what top, tree and callers make of runs of kind `graph`. */
#include "support/reports.h"

#include "base/buffer.h"
#include "query/result.h"
#include "store/database.h"

#define MARKED "name calls/self/total estimated/self_estimated"
#define GPROF "relation name calls/recursive/callee_calls self/total"

/* main calls a and b. Both call shared, which calls leaf. */
static const char diamond[] =
    "events: Ir\n"
    "ob=app\nfn=main\n1 10\ncfn=a\ncalls=1 1\n1 70\ncfn=b\ncalls=1 1\n1 25\n"
    "fn=a\n1 10\ncob=lib\ncfn=shared\ncalls=3 1\n1 60\n"
    "fn=b\n1 5\ncob=lib\ncfn=shared\ncalls=1 1\n1 20\n"
    "ob=lib\nfn=shared\n1 40\ncfn=leaf\ncalls=8 1\n1 40\n"
    "fn=leaf\n1 40\n";

static const char recursive_calls[] =
    "name,start_ns,end_ns\nmain,0,100\nf,10,50\ng,12,20\nf,25,45\ng,30,40\nf,32,36\nf,60,90\n";

static void graph_puts_each_function_between_its_callers_and_callees(void **state)
{
    import_text(*state, recursive_calls);
    assert_columns(*state, graph, GPROF,
                   "function main 1/0/- 30/100, callee f 2/-/3 42/70, "
                   "caller g 1/-/3 4/4, caller f 1/-/- 10/20, caller main 2/-/3 42/70, "
                   "function f 4/1/- 56/70, callee f 1/-/- 10/20, callee g 2/-/2 14/18, "
                   "caller f 2/-/2 14/18, function g 2/0/- 14/18, callee f 1/-/3 4/4",
                   .limit = 0);
}

static void graph_of_a_selection_shows_the_callers_above_it(void **state)
{
    import_text(*state, "main;a;f;g 3\nmain;f 2\nmain;g 9\n");
    assert_columns(
        *state, graph, "relation name index total",
        "caller main - 2, caller a - 3, function f 1 5, callee g 2 3, caller f 1 3, function g 2 3",
        .selector = "f");
}

static void graph_counts_an_edge_once_and_also_sums_it(void **state)
{
    import_text(*state, "f;f;f 5\nf;f 2\n");
    assert_columns(*state, graph, "relation total/summed", "caller 7/12, function 7/-, callee 7/12",
                   .limit = 0);
}

static void graph_is_cut_by_entries(void **state)
{
    import_text(*state, diamond);
    assert_columns(*state, graph, "entry name index self",
                   "1 main 1 10, 1 a 3 10, 1 b 5 5, 2 (others: 4) - 95", .limit = 1);
    assert_columns(*state, graph, GPROF,
                   "function app -/-/- 25/105, callee lib 4/-/4 80/80, caller app 4/-/4 80/80, "
                   "function lib 4/0/- 80/80",
                   .by = PROFDB_BY_LIBRARY);
}

static void deeper_rows_are_shared_out_and_marked(void **state)
{
    import_text(*state, diamond);
    assert_columns(
        *state, tree, MARKED,
        "a 1/10/70 false/false, a>shared 3/30/60 false/true, a>shared>leaf 6/30/30 true/true",
        .selector = "a");
    assert_columns(*state, top, MARKED,
                   "shared 3/30/60 false/true, leaf 6/30/30 true/true, a 1/10/70 false/false",
                   .selector = "a");
    assert_columns(*state, callers, "name calls/total estimated",
                   "leaf 8/40 false, leaf<shared 8/40 false, leaf<shared<a 6/30 true, "
                   "leaf<shared<a<main 6/30 true, "
                   "leaf<shared<b 2/10 true, leaf<shared<b<main 2/10 true",
                   .selector = "leaf");
}

static void what_the_graph_determines_is_exact_at_any_depth(void **state)
{
    import_text(*state, diamond);
    assert_columns(*state, tree, MARKED, "app -/25/105 false/false, app>lib 4/80/80 false/false",
                   .by = PROFDB_BY_LIBRARY);
    assert_columns(*state, callers, "name calls/total estimated",
                   "leaf 8/40 false, main 8/40 false, shared 8/40 false, a 6/30 true, b 2/10 true",
                   .selector = "leaf", .flat = true, .sort = PROFDB_SORT_CALLS);
    assert_columns(*state, top, MARKED,
                   "main -/10/25 false/false, a 1/10/10 false/false, b 1/5/5 false/false",
                   .exclude = SELECTORS("shared"));
    assert_columns(*state, top, MARKED,
                   "a 1/70/70 false/false, b 1/25/25 false/false, main -/10/105 false/false",
                   .hide = SELECTORS("lib"));
    assert_columns(*state, top, "name calls/total estimated", "shared 1/20 false, leaf 2/10 true",
                   .selector = "shared", .under = SELECTORS("b"));
}

/* The examples in docs/call-graphs.md of options that turn exact figures into estimates. */
static void options_give_estimates_where_a_function_has_two_callers(void **state)
{
    import_file(*state, DATA_DIR "/callgrind/diamond.callgrind");
    assert_columns(*state, top, "name total estimated",
                   "shared 40 false, main 65 false, a 40 true, b 15 true",
                   .exclude = SELECTORS("leaf"));
    assert_columns(
        *state, top, "name self/total estimated/self_estimated",
        "a 40/70 false/true, leaf 40/40 true/false, b 15/25 false/true, main 10/105 false/false",
        .hide = SELECTORS("shared"));
}

static void others_are_totalled_as_one_group(void **state)
{
    import_text(*state, diamond);
    assert_report(*state, top, "main -/10/105, (others: 4) 14/95/95", .sort = PROFDB_SORT_TOTAL,
                  .limit = 1);
    assert_report(*state, tree,
                  "main -/10/105, main>a 1/10/70, main>a>shared … 3/60/60, main>b … 1/25/25",
                  .depth = 2, .min = "50%");
}

static void runs_merge(void **state)
{
    import_text(*state, diamond);
    import_text(*state, diamond);
    assert_columns(*state, top, MARKED, "lib 8/160/160 false/false, app -/50/210 false/false",
                   .run = "all", .by = PROFDB_BY_LIBRARY);
}

static void rows_of_one_function_in_a_flat_profile_may_nest(void **state)
{
    import_text(*state, "main:1  T(s):9e-9  #:1  A(ms):1\nf:3:a  T(s):2e-9  #:1  A(ms):1\nf:3:b  "
                        "T(s):1e-9  #:1  A(ms):1\n");
    assert_columns(*state, top, "name total estimated", "main 9 false, f 3 true", .limit = 0);
}

static void estimated_recursion_is_folded(void **state)
{
    import_file(*state, DATA_DIR "/callgrind/xdebug-recursion.callgrind");
    assert_columns(*state, tree, "name calls/total estimated",
                   "walk 1/1600 false, walk>walk 2/960 true, walk>walk>php::usleep 1/600 true, "
                   "walk>php::usleep 0/400 true",
                   .selector = "walk");
    assert_columns(*state, tree, MARKED,
                   "walk 3/600/1600 false/false, walk>php::usleep 1/1000/1000 false/false",
                   .selector = "walk", .fold_recursion = true);
}

static void says_what_a_graph_lacks(void **state)
{
    import_text(*state, diamond);
    assert_refused(*state, top, PROFDB_ERROR_UNAVAILABLE, "stacks to fold", .fold_recursion = true);
    assert_refused(*state, graph, PROFDB_ERROR_UNAVAILABLE, "caller and callee", .from = "1ms");
    assert_refused(*state, graph, PROFDB_ERROR_USAGE, "depth", .depth = 2);
}

/* Every function calls every other, so there are more paths than could ever be listed. */
static void import_dense_graph(struct fixture *fixture, int count)
{
    PROFDB_AUTO(buffer) struct profdb_buffer text = {0};
    profdb_buffer_puts(&text, "events: Ir\nfn=main\n");
    for (int caller = -1; caller < count; caller++) {
        if (caller >= 0)
            profdb_buffer_printf(&text, "fn=f%d\n1 1000000000\n", caller);
        for (int callee = 0; callee < count; callee++)
            profdb_buffer_printf(&text, "cfn=f%d\ncalls=1000 1\n1 1000000000\n", callee);
    }
    import_text(fixture, profdb_buffer_string(&text));
}

static int64_t count_rows(struct fixture *fixture, report_function *report,
                          const struct profdb_query *query)
{
    PROFDB_AUTO(result) profdb_result *result = NULL;
    assert_ok(report(fixture->db, query, &result));
    int64_t count = 0;
    for (const struct profdb_row *row; !profdb_result_next(result, &row) && row; count++)
        assert_true(row->total <= profdb_result_summary(result)->total);
    return count;
}

static void a_dense_graph_is_cut_by_default_and_says_so(void **state)
{
    import_dense_graph(*state, 12);
    assert_in_range(count_rows(*state, profdb_report_tree, QUERY(.limit = 0)), 144, 4000);
    assert_in_range(count_rows(*state, profdb_report_callers, QUERY(.selector = "f0")), 12, 4000);
    assert_int_equal(count_rows(*state, profdb_report_top, QUERY(.limit = 0)), 13);
    assert_contains(summary_text(*state, profdb_report_tree, QUERY(.limit = 0)), "default cut");
}

static void no_option_lets_a_tree_explode(void **state)
{
    import_dense_graph(*state, 50);
    assert_contains(summary_text(*state, profdb_report_tree, QUERY(.min = "0")), "too many paths");
}

static void a_long_ring_is_totalled(void **state)
{
    PROFDB_AUTO(buffer) struct profdb_buffer text = {0};
    profdb_buffer_puts(&text, "events: Ir\n");
    for (int i = 0; i < 2000; i++)
        profdb_buffer_printf(&text, "fn=f%d\n1 1\ncfn=f%d\ncalls=1 1\n1 %d\n", i, (i + 1) % 2000,
                             1999 - i);
    import_text(*state, profdb_buffer_string(&text));
    assert_report(*state, top, "f0 1/1/2000, (others: 1999) 1999/1999/1999", .limit = 1);
}

/* Each function calls three others, scattered so that nearly all of them form one cycle. */
static void import_large_cycle(struct fixture *fixture, int count)
{
    PROFDB_AUTO(buffer) struct profdb_buffer text = {0};
    profdb_buffer_puts(&text, "events: Ir\nfn=main\n");
    for (int i = 0; i < count; i++)
        profdb_buffer_printf(&text, "cfn=f%d\ncalls=1 1\n1 1000\n", i);
    for (int i = 0; i < count; i++) {
        profdb_buffer_printf(&text, "fn=f%d\n1 1000\n", i);
        for (int k = 1; k <= 3; k++)
            profdb_buffer_printf(&text, "cfn=f%d\ncalls=1 1\n1 500\n", (i * 7 + k) % count);
    }
    import_text(fixture, profdb_buffer_string(&text));
}

struct progress_calls {
    int64_t count;
    int64_t stop_at; /* the call that cancels, from 1; 0 for none */
};

static bool count_call(void *context, const struct profdb_progress *progress)
{
    struct progress_calls *calls = context;
    assert_int_equal(progress->stage, PROFDB_STAGE_ANSWERING);
    return ++calls->count != calls->stop_at;
}

static void reports_on_a_large_graph_can_be_cancelled_throughout(void **state)
{
    struct fixture *fixture = *state;
    import_large_cycle(fixture, 600);
    struct progress_calls calls = {0};
    struct profdb_open_options options = {
        .size = sizeof options, .context = &calls, .on_progress = count_call};
    PROFDB_AUTO(database) profdb *db = NULL;
    assert_ok(profdb_open(fixture->path, &options, &db));
    const struct {
        const char *report;
        const struct profdb_query *query;
    } questions[] = {
        {"top", QUERY(.selector = "main")},
        {"tree", QUERY(.fold_recursion = true, .depth = 2, .limit = 1)},
        {"tree", QUERY(.hide = SELECTORS("function~f[1-4]*"), .depth = 1)},
        {"callers", QUERY(.selector = "f1", .flat = true, .limit = 1)},
        {"graph", QUERY(.limit = 1)},
    };
    for (size_t i = 0; i < PROFDB_COUNT(questions); i++) {
        PROFDB_AUTO(result) profdb_result *result = NULL;
        calls = (struct progress_calls){0};
        assert_ok(profdb_report(db, questions[i].report, questions[i].query, &result));
        /* Reading the graph's 3,000 rows accounts for two calls, so the rest are from arithmetic.
         */
        int64_t all = calls.count;
        assert_true(all > 50);
        for (int64_t stop_at = 1; stop_at < all * 9 / 10; stop_at += 1 + stop_at / 2) {
            PROFDB_AUTO(result) profdb_result *cancelled = NULL;
            calls = (struct progress_calls){.stop_at = stop_at};
            assert_fails(profdb_report(db, questions[i].report, questions[i].query, &cancelled),
                         PROFDB_ERROR_CANCELLED, "cancelled");
            assert_int_equal(calls.count, stop_at);
        }
    }
}

static void damage_is_an_error(void **state)
{
    struct fixture *fixture = *state;
    import_text(fixture, diamond);
    assert_ok(profdb_sql_script(fixture->db, "UPDATE edge SET summed = 9e18"));
    profdb_error *error = try_report(fixture, profdb_report_tree, QUERY(.limit = 0));
    assert_contains(profdb_error_message(error), "64");
    profdb_error_free(error);
    assert_ok(profdb_sql_script(fixture->db, "UPDATE edge SET summed = -1"));
    assert_refused(fixture, top, PROFDB_ERROR_DATABASE, "negative", .limit = 0);
    assert_ok(profdb_sql_script(fixture->db, "UPDATE edge SET callee_context = 9"));
    assert_refused(fixture, graph, PROFDB_ERROR_DATABASE, "no vertex", .limit = 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(graph_puts_each_function_between_its_callers_and_callees),
        FIXTURE_TEST(graph_of_a_selection_shows_the_callers_above_it),
        FIXTURE_TEST(graph_counts_an_edge_once_and_also_sums_it),
        FIXTURE_TEST(graph_is_cut_by_entries),
        FIXTURE_TEST(deeper_rows_are_shared_out_and_marked),
        FIXTURE_TEST(what_the_graph_determines_is_exact_at_any_depth),
        FIXTURE_TEST(options_give_estimates_where_a_function_has_two_callers),
        FIXTURE_TEST(others_are_totalled_as_one_group),
        FIXTURE_TEST(runs_merge),
        FIXTURE_TEST(rows_of_one_function_in_a_flat_profile_may_nest),
        FIXTURE_TEST(estimated_recursion_is_folded),
        FIXTURE_TEST(says_what_a_graph_lacks),
        FIXTURE_TEST(a_dense_graph_is_cut_by_default_and_says_so),
        FIXTURE_TEST(no_option_lets_a_tree_explode),
        FIXTURE_TEST(a_long_ring_is_totalled),
        FIXTURE_TEST(reports_on_a_large_graph_can_be_cancelled_throughout),
        FIXTURE_TEST(damage_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
