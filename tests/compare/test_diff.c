/* diff: its rows, how it matches functions across runs, its medians and its gate. */
#include "compare/runs.h"

#include <math.h>

struct request {
    struct profdb_query query;
    struct profdb_diff_options options;
};

static profdb_error *try_diff(struct fixture *fixture, struct request request,
                              profdb_result **result)
{
    request.query.size = sizeof request.query;
    request.options.size = sizeof request.options;
    return profdb_report_diff(fixture->db, &request.query, &request.options, result);
}

static profdb_result *diff(struct fixture *fixture, struct request request)
{
    profdb_result *result;
    assert_ok(try_diff(fixture, request, &result));
    return result;
}

static int64_t regressions(struct fixture *fixture, struct request request)
{
    PROFDB_AUTO(result) profdb_result *result = diff(fixture, request);
    return profdb_result_summary(result)->regressions;
}

static const char *notes(struct fixture *fixture, struct request request)
{
    PROFDB_AUTO(result) profdb_result *result = diff(fixture, request);
    const struct profdb_summary *summary = profdb_result_summary(result);
    const char *text = "";
    for (size_t i = 0; i < summary->note_count; i++)
        text = format_text(fixture, "%s%s\n", text, summary->notes[i]);
    return text;
}

#define NOTES(...) notes(*state, (struct request){__VA_ARGS__})
#define GATE(old, new) .options = {.old_run = (old), .new_run = (new), .fail_above = "10%"}
#define DIFF(...) diff(*state, (struct request){__VA_ARGS__})
#define TOTALS(...) COLUMNS(*state, DIFF(__VA_ARGS__), "name", "old_total", "total")
#define REGRESSIONS(...) regressions(*state, (struct request){__VA_ARGS__})
#define assert_refused(code, part, ...) \
    assert_fails(try_diff(*state, (struct request){__VA_ARGS__}, &(profdb_result *){0}), code, part)
#define PLAIN .query.selector = NULL

static void compares_the_last_two_runs_largest_change_first(void **state)
{
    RUN(*state, NULL, {"ancient", 1});
    RUN(*state, NULL, {"main", 10}, {"f", 20, 1}, {"gone", 7, 1});
    RUN(*state, NULL, {"main", 10}, {"f", 30, 1}, {"f", 20, 1}, {"fresh", 2, 1});
    assert_string_equal(COLUMNS(*state, DIFF(PLAIN), "name", "old_calls", "calls", "change"),
                        "f 1 2 30, main 1 1 25, gone 1 0 -7, fresh 0 1 2");
    assert_string_equal(TOTALS(.query.sort = PROFDB_SORT_SELF, .query.limit = 2),
                        "f 20 50, gone 7 0, (others: 2) - -");
    assert_string_equal(TOTALS(.query.min = "10"), "f 20 50, main 37 62, (others: 2) - -");
}

static void selects_what_only_one_side_has(void **state)
{
    RUN(*state, NULL, {"main", 10}, {"gone", 7, 1});
    RUN(*state, NULL, {"main", 10}, {"f", 30, 1, .size = 5}, {"f", 20, 1, .size = 1});
    assert_string_equal(TOTALS(.query.selector = "size>2"), "f 0 30");
    assert_string_equal(TOTALS(.query.selector = "gone"), "gone 7 0");
    assert_string_equal(TOTALS(.query.exclude = (const char *[]){"gone", "f", NULL}), "main 10 10");
    assert_refused(PROFDB_ERROR_NOT_FOUND, "nowhere", .query.selector = "nowhere");
}

static void keeps_a_tree_node_whose_children_trade_cost(void **state)
{
    RUN(*state, NULL, {"main", 1}, {"a", 50, 1}, {"b", 10, 1}, {"c", 3, 1}, {"d", 4, 2});
    RUN(*state, NULL, {"main", 1}, {"a", 10, 1}, {"b", 50, 1}, {"c", 3, 1}, {"d", 4, 2});
    assert_string_equal(COLUMNS(*state, DIFF(.options.tree = true, .query.min = "10%"), "depth",
                                "name", "old_total", "total"),
                        "0 main 68 68, 1 b 10 50, 1 a 50 10, 1 c … 7 7");
    assert_string_equal(TOTALS(.options.tree = true, .query.depth = 1),
                        "main 68 68, (others: 3) 67 67");
}

static void matches_a_function_whose_column_moved(void **state)
{
    RUN(*state, NULL, {"e (column 30)", 1, .file = "a.js", 1},
        {"(anonymous)", 2, .file = "a.js", 7}, {"e (column 90)", 4, .file = "a.js", 1});
    RUN(*state, NULL, {"e (column 90)", 8, .file = "a.js", 1},
        {"e (column 95)", 2, .file = "a.js", 1}, {"(anonymous) (column 12)", 5, .file = "a.js", 7});
    assert_string_equal(TOTALS(PLAIN),
                        "e (column 90) 4 8, (anonymous) (column 12) 2 5, e (column 95) 1 2");
}

static void matches_functions_whose_line_and_folder_moved(void **state)
{
    RUN(*state, NULL, {"init", 1, .file = "/b/1/net/io.c", 10, "/b/1/app"},
        {"init", 2, .file = "/b/1/disk/io.c", 20, "/b/1/app"},
        {"moved", 3, .file = "/b/1/old.c", 5, "/b/1/libz.so.1"});
    RUN(*state, NULL, {"init", 200, .file = "/tmp/x/disk/io.c", 9, "/tmp/x/app"},
        {"init", 100, .file = "/tmp/x/net/io.c", 21, "/tmp/x/app"},
        {"init", 50, .file = "/tmp/x/new.c", 10, "/tmp/x/app"},
        {"moved", 4, .file = "/tmp/x/new.c", 7, "/tmp/x/libz.so.2"});
    assert_string_equal(TOTALS(PLAIN), "init 2 200, init 1 100, init 0 50, moved 3 4");
    assert_string_equal(TOTALS(.query.by = PROFDB_BY_FILE),
                        "/tmp/x/disk/io.c 2 200, /tmp/x/net/io.c 1 100, /tmp/x/new.c 0 54, "
                        "/b/1/old.c 3 0");
}

static void matches_namesakes_within_a_file(void **state)
{
#define LAMBDA(cost, line) {"<lambda>", cost, .file = "a.py", line}
    RUN(*state, NULL, LAMBDA(1, 10), LAMBDA(2, 20), LAMBDA(3, 30));
    RUN(*state, NULL, LAMBDA(10, 20), LAMBDA(20, 30), LAMBDA(30, 40));
    assert_string_equal(COLUMNS(*state, DIFF(PLAIN), "line", "old_total"), "40 3, 30 2, 20 1");
    RUN(*state, NULL, LAMBDA(100, 20), LAMBDA(300, 41));
    assert_string_equal(COLUMNS(*state, DIFF(PLAIN), "line", "old_total", "total"),
                        "41 30 300, 20 10 100, 30 20 0");
}

static void takes_the_median_of_a_side(void **state)
{
    RUN(*state, "branch=main", {"f", 10}, {"rare", 50});
    RUN(*state, "branch=topic", {"f", 20}, {"half", 8});
    RUN(*state, "branch=main", {"f", 900});
    RUN(*state, "branch=main", {"f", 12});
    RUN(*state, "branch=topic", {"f", 31});
    assert_string_equal(TOTALS(.options.old_run = "branch=main", .options.new_run = "branch=topic"),
                        "f 12 25, half 0 4, rare 0 0");
}

static void trips_only_above_the_threshold_and_the_floor(void **state)
{
    RUN(*state, NULL, {"steady", 8990}, {"f", 1000}, {"tiny", 10});
    RUN(*state, NULL, {"steady", 8990}, {"f", 1100}, {"tiny", 109});
    assert_int_equal(REGRESSIONS(.options.fail_above = "10%"), 0);
    assert_int_equal(REGRESSIONS(.options.fail_above = "9.99%"), 1);
    assert_int_equal(REGRESSIONS(.options.fail_above = "1%"), 2);
    assert_int_equal(REGRESSIONS(.options.fail_above = "10%", .options.noise = "99ns"), 1);
    assert_int_equal(REGRESSIONS(.options.fail_above = "10%", .query.selector = "tiny"), 2);
    assert_int_equal(REGRESSIONS(.options = {.old_run = "2", "1", .fail_above = "0%"}), 0);
    assert_contains(NOTES(.options.fail_above = "10%"), "noise floor of 1%: tiny by 990.0%\n");
}

static void allows_for_the_spread_of_five_old_runs(void **state)
{
    static const int64_t noisy[] = {700, 1300, 1000, 800, 1200, 1400};
    for (size_t i = 0; i < PROFDB_COUNT(noisy); i++)
        RUN(*state, NULL, {"main", 9000}, {"caller", 10, 1}, {"steady", i < 5 ? 1000 : 1400, 2},
            {"noisy", noisy[i], 1});
    assert_int_equal(REGRESSIONS(GATE("1..4", "6")), 3);
    assert_int_equal(REGRESSIONS(GATE("1..5", "6")), 2);
    assert_contains(NOTES(GATE("1..5", "6")),
                    "! steady has grown by 40.0%\n"
                    "! caller has grown by 39.6%, mostly in what it calls\n"
                    "grown, but no more than the runs vary: noisy by 40.0%\n");
    assert_string_equal(
        COLUMNS(*state, DIFF(.query.last = 5, .query.selector = "noisy"), "name", "spread"),
        "noisy 255");
}

static void sees_past_outliers_among_the_old_runs(void **state)
{
    for (int i = 0; i < 10; i++)
        RUN(*state, "side=old", {"stalled", i == 4 ? 8000 : 1000 + i},
            {"added", i < 2 ? 0 : 1000 + i});
    for (int i = 0; i < 3; i++)
        RUN(*state, "side=new", {"stalled", 1500 + i}, {"added", 1500 + i});
    assert_contains(NOTES(GATE("side=old", "latest")), "! added has grown");
    assert_contains(NOTES(GATE("side=old", "latest")),
                    "the runs vary: the total by 49.4%, stalled");
    assert_contains(NOTES(GATE("side=old", "side=new")), "! stalled has grown");
}

static void allows_for_a_stray_sample(void **state)
{
    for (int i = 0; i < 8; i++)
        import_text(*state, format_text(*state, "main;work 90\nmain;stray%d 1\n", i));
    import_text(*state, "main;work 90\nmain;caught 2\n");
    import_text(*state, "main;work 90\nmain;added 9\n");
    assert_int_equal(REGRESSIONS(GATE("1..4", "9")), 1);
    assert_int_equal(REGRESSIONS(GATE("1..8", "9")), 0);
    assert_contains(NOTES(GATE("1..8", "10")), "! added has grown from nothing");
}

/* A cost with log-normal noise of 12%. */
static int64_t with_noise(unsigned short *seed, double cost)
{
    double normal = sqrt(-2 * log(1 - erand48(seed))) * cos(2 * M_PI * erand48(seed));
    return llround(cost * exp(0.12 * normal));
}

static void add_noisy_run(struct fixture *fixture, unsigned short *seed, double growth)
{
    struct call calls[32] = {{"main", 1000}};
    for (int i = 1; i <= 30; i++)
        calls[i] =
            (struct call){format_text(fixture, "f%d", i),
                          with_noise(seed, (i == 7 ? growth : 1) * (80000 + 1000 * i)), .depth = 1};
    add_run(fixture, NULL, calls);
}

static void seldom_fails_noise_and_seldom_misses_a_change(void **state)
{
    enum {
        TRIALS = 40,
        RUNS = 20 /* of a trial: ten old, five unchanged and five slower */
    };
    unsigned short seed[3] = {1, 2, 3};
    int false_alarms = 0, false_alarms_of_one = 0, found = 0;
    for (int trial = 0, first = 1; trial < TRIALS; trial++, first += RUNS) {
        for (int i = 0; i < RUNS; i++)
            add_noisy_run(*state, seed, i < 15 ? 1 : 1.6);
        const char *old = format_text(*state, "%d..%d", first, first + 9);
        false_alarms +=
            REGRESSIONS(GATE(old, format_text(*state, "%d..%d", first + 10, first + 14))) > 0;
        false_alarms_of_one += REGRESSIONS(GATE(old, format_text(*state, "%d", first + 10))) > 0;
        found +=
            strstr(NOTES(GATE(old, format_text(*state, "%d..", first + 15))), "! f7 has") != NULL;
    }
    assert_in_range(false_alarms, 0, TRIALS / 20);
    assert_in_range(false_alarms_of_one, 0, TRIALS / 20);
    assert_in_range(found, TRIALS * 9 / 10, TRIALS);
}

static const char *ids_of(struct fixture *fixture, const char *run, int64_t last)
{
    profdb_result *result;
    struct profdb_query query = {.size = sizeof query, .run = run, .last = last};
    assert_ok(profdb_report(fixture->db, "runs", &query, &result));
    return COLUMNS(fixture, result, "id");
}

static void takes_lists_ranges_and_the_latest_of_runs(void **state)
{
    for (int64_t i = 1; i <= 6; i++)
        RUN(*state, i % 2 ? "branch=main" : "note=this and that", {"f", i});
    assert_ok(profdb_delete(((struct fixture *)*state)->db, (int64_t[]){4}, 1, NULL));
    assert_string_equal(ids_of(*state, "latest", 0), "6");
    assert_string_equal(ids_of(*state, "5, 1,2..3,1", 0), "1, 2, 3, 5");
    assert_string_equal(ids_of(*state, "id:3..", 0), "3, 5, 6");
    assert_string_equal(ids_of(*state, "branch=main and 2..9 and r", 0), "3, 5");
    assert_string_equal(ids_of(*state, "note=this and that", 0), "2, 6");
    assert_string_equal(ids_of(*state, "branch=main", 2), "3, 5");
    assert_string_equal(ids_of(*state, NULL, 3), "3, 5, 6");
    assert_string_equal(TOTALS(.query.last = 3), "f 3 6");
    assert_string_equal(TOTALS(.query.last = 1, .options = {.old_run = "branch=main", "5"}),
                        "f 3 5");
    const char *const unknown[] = {"1,4",    "7..9", "3..1", "1,", "01", "branch=main and x",
                                   "1 and 2"};
    for (size_t i = 0; i < PROFDB_COUNT(unknown); i++)
        assert_refused(PROFDB_ERROR_NOT_FOUND, "no run", .options = {.old_run = unknown[i], "6"});
}

static void judges_functions_whatever_is_shown(void **state)
{
    RUN(*state, NULL, {"main", 10}, {"big", 900, 1}, {"moves", 50, 1});
    RUN(*state, NULL, {"main", 10}, {"big", 100, 1}, {"moves", 50, 2}, {"fresh", 20, 1});
    assert_string_equal(
        COLUMNS(*state, DIFF(.options.fail_above = "10%", .query.limit = 1), "name", "regressed"),
        "main 0, fresh 1, (others: 2) 0");
    assert_int_equal(REGRESSIONS(.options.fail_above = "10%", .options.tree = true), 1);
}

static void leaves_unrecorded_calls_null(void **state)
{
    import_text(*state, "main;f 5\n");
    import_text(*state, "main;g 9\n");
    assert_string_equal(COLUMNS(*state, DIFF(PLAIN), "name", "old_calls", "calls", "change"),
                        "g - - 9, f - - -5, main - - 4");
}

static void refuses_what_it_cannot_compare(void **state)
{
    RUN(*state, NULL, {"main", 10});
    assert_refused(PROFDB_ERROR_NOT_FOUND, "no run before run 1", PLAIN);
    import_text(*state, "main 5\n");
    assert_refused(PROFDB_ERROR_UNAVAILABLE, "the metrics differ", PLAIN);
    assert_refused(PROFDB_ERROR_NOT_FOUND, "run 2 has no metric 'wall'", .query.metric = "wall");
    assert_refused(PROFDB_ERROR_USAGE, "percentage", .options.fail_above = "10");
    assert_refused(PROFDB_ERROR_USAGE, "add `tree`", .query.depth = 2);
}

static void keeps_a_run_out_of_its_own_baseline(void **state)
{
    RUN(*state, "branch=main", {"f", 100});
    RUN(*state, "branch=main", {"f", 116});
    assert_string_equal(TOTALS(GATE("branch=main", "2")), "f 100 116");
    assert_int_equal(REGRESSIONS(GATE("branch=main", "2")), 2);
    assert_int_equal(REGRESSIONS(GATE("1", "branch=main")), 2);
    assert_contains(NOTES(GATE("branch=main", "2")), "counted only as new");
    assert_refused(PROFDB_ERROR_UNAVAILABLE, "the same runs", GATE("all", "branch=main"));
}

static void cannot_judge_an_empty_selection(void **state)
{
    RUN(*state, NULL, {"main", 10}, {"f", 50, 1, .size = 5});
    RUN(*state, NULL, {"main", 10}, {"g", 5, 1, .size = 5});
    assert_refused(PROFDB_ERROR_UNAVAILABLE, "on either side", GATE("1", "2"),
                   .query.selector = "size>9");
    assert_refused(PROFDB_ERROR_UNAVAILABLE, "on the new side", GATE("1", "2"),
                   .query.selector = "f");
    assert_int_equal(REGRESSIONS(GATE("1", "2"), .query.selector = "g"), 2);
    assert_int_equal(REGRESSIONS(GATE("1", "2"), .query.selector = "duration>20"), 0);
}

static void cannot_judge_an_incomplete_run(void **state)
{
#define BEGIN \
    "{\"ph\":\"B\",\"name\":\"main\",\"ts\":0},{\"ph\":\"X\",\"name\":\"f\",\"ts\":1,\"dur\":2}"
    import_text(*state, "[" BEGIN ",{\"ph\":\"E\",\"ts\":9}]");
    import_text(*state, "[" BEGIN "]");
    import_text(*state, "[" BEGIN "]");
    import_text(*state, "[" BEGIN ",{\"ph\":\"E\",\"ts\":9},{\"ph\":");
    import_text(*state, "[" BEGIN ",{\"ph\":\"E\",\"ts\":9}]");
    assert_refused(PROFDB_ERROR_UNAVAILABLE, "run 2 is from a trace that stops inside a call",
                   GATE("1", "2"));
    assert_int_equal(REGRESSIONS(GATE("2", "3")), 0);
    assert_refused(PROFDB_ERROR_UNAVAILABLE, "new run 4 is from a file that ends early",
                   GATE("1", "4"));
    assert_refused(PROFDB_ERROR_UNAVAILABLE, "old run 4 is from a file", GATE("4", "5"));
    assert_contains(NOTES(GATE("all", "5")),
                    "run 4 is from a file that ends early, and is left out");
    assert_contains(NOTES(PLAIN), "run 4 is from a file that ends early\n");
    import_text(*state, "[" BEGIN ",{\"ph\":\"E\",\"ts\":9},\n");
    import_text(*state, "{\"traceEvents\":[" BEGIN ",{\"ph\":\"E\",\"ts\":9}");
    assert_int_equal(REGRESSIONS(GATE("6", "7")), 0);
    assert_refused(PROFDB_ERROR_UNAVAILABLE, "run 7 is from a trace without its closing bracket",
                   GATE("5", "7"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(compares_the_last_two_runs_largest_change_first),
        FIXTURE_TEST(selects_what_only_one_side_has),
        FIXTURE_TEST(keeps_a_tree_node_whose_children_trade_cost),
        FIXTURE_TEST(matches_functions_whose_line_and_folder_moved),
        FIXTURE_TEST(matches_a_function_whose_column_moved),
        FIXTURE_TEST(matches_namesakes_within_a_file),
        FIXTURE_TEST(takes_the_median_of_a_side),
        FIXTURE_TEST(trips_only_above_the_threshold_and_the_floor),
        FIXTURE_TEST(allows_for_the_spread_of_five_old_runs),
        FIXTURE_TEST(sees_past_outliers_among_the_old_runs),
        FIXTURE_TEST(allows_for_a_stray_sample),
        FIXTURE_TEST(seldom_fails_noise_and_seldom_misses_a_change),
        FIXTURE_TEST(takes_lists_ranges_and_the_latest_of_runs),
        FIXTURE_TEST(judges_functions_whatever_is_shown),
        FIXTURE_TEST(leaves_unrecorded_calls_null),
        FIXTURE_TEST(refuses_what_it_cannot_compare),
        FIXTURE_TEST(keeps_a_run_out_of_its_own_baseline),
        FIXTURE_TEST(cannot_judge_an_empty_selection),
        FIXTURE_TEST(cannot_judge_an_incomplete_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
