/* A fleet must answer as one file that holds all its runs does, however the work is divided. */
#include "files.h"
#include "query/long_history.h"
#include "query/problems.h"
#include "query/result.h"
#include "support/trace_text.h"

/* ---- Random questions ---- */

/* Ids are those of each file, so the merged file has others. */
static bool mentions_ids(const struct asking *asking)
{
    return strstr(asking->words.data, "@id");
}

static void ask_at_random(struct files *files, uint64_t *seed, const struct history *history,
                          bool sampled, int64_t count)
{
    static const char *const reports[] = {"top", "tree", "callers", "callers", "breakdown"};
    int64_t answered = 0;
    for (int64_t asked = 0; asked < count;) {
        struct problem problem = draw_problem(seed, history, sampled);
        PROFDB_AUTO(asking) struct asking asking = {.query.size = sizeof asking.query};
        make_query(history, &problem, &asking);
        if (problem.report > BREAKDOWN || mentions_ids(&asking))
            continue;
        if (problem.report == BREAKDOWN && !problem.more_keys[0] && !draw(seed, 3))
            set_number(&asking, "buckets", 1 + draw(seed, 5), "");
        answered +=
            compare_answers(files, reports[problem.report], &asking.query, asking.words.data);
        asked++;
    }
    assert_in_range(answered, count * 3 / 4, count);
}

static void check_short_histories(bool sampled)
{
    for (uint64_t number = 0; number < (uint64_t)sample_unless_thorough(3, 40); number++) {
        void *merged;
        uint64_t seed = number;
        assert_int_equal(fixture_setup(&merged), 0);
        PROFDB_AUTO(files) struct files files = {.merged = merged};
        PROFDB_AUTO(history) struct history history = {0};
        for (int runs = 2 + draw(&seed, 5); runs > 0; runs--) {
            struct fixture *file =
                files.count && !draw(&seed, 3) ? files.each[files.count - 1] : add_file(&files);
            profdb_history_cleanup(&history);
            invent_history(&seed, &history);
            if (sampled)
                import_history_as_stacks(file, &history);
            else
                import_history(file, &seed, &history);
        }
        merge_files(&files);
        ask_at_random(&files, &seed, &history, sampled, 80);
        assert_int_equal(fixture_teardown(&merged), 0);
    }
}

static void random_questions_about_calls(void **state)
{
    (void)state;
    check_short_histories(false);
}

static void random_questions_about_stacks(void **state)
{
    (void)state;
    check_short_histories(true);
}

static void random_questions_about_long_histories(void **state)
{
    PROFDB_AUTO(files) struct files files = {.merged = *state};
    PROFDB_AUTO(history) struct history history = {0};
    const struct recipe recipes[] = {{9000, .runs = 2, .numbered = 30, .lacks_cpu = true},
                                     {12000, .habit = 1500, .serials = 9000, .notes = true},
                                     {20000, .threads = 3, .habit = 2000, .serials = 500}};
    uint64_t seed = 1;
    for (size_t i = 0; i < PROFDB_COUNT(recipes); i++) {
        profdb_history_cleanup(&history);
        invent_long_history(&seed, &recipes[i], &history);
        import_long_history(add_file(&files), &history);
    }
    merge_files(&files);
    ask_at_random(&files, &seed, &history, false, sample_unless_thorough(40, 800));
    for (int i = 0; i < 4; i++) {
        assert_same_answer(&files, "breakdown", .key = "serial");
        assert_same_answer(&files, "breakdown", .key = "serial", .limit = 7);
        assert_same_answer(&files, "breakdown", .key = "note", .sort = PROFDB_SORT_P99,
                           .min = "0.01%");
        assert_same_answer(&files, "breakdown", .key = "serial", .buckets = 9);
        assert_same_answer(&files, "breakdown", .selector = "duration>p99");
        assert_same_answer(&files, "history", .selector = "n=1 and duration>p90");
    }
}

/* ---- Files that differ ---- */

static void add_unlike_files(struct files *files)
{
    import_trace(add_file(files),
                 "[{'ph':'X','tid':1,'name':'main','ts':0,'dur':90},"
                 "{'ph':'X','tid':1,'name':'parse','ts':1,'dur':30,'args':{'size':4}},"
                 "{'ph':'X','tid':1,'name':'sort<int>','ts':2,'dur':5},"
                 "{'ph':'X','tid':1,'name':'parse','ts':40,'dur':7,'args':{'size':2000}}]");
    import_trace(add_file(files),
                 "[{'ph':'X','tid':7,'name':'main','ts':0,'dur':50},"
                 "{'ph':'X','tid':7,'name':'draw','ts':1,'dur':20,'args':{'as':'svg'}},"
                 "{'ph':'X','tid':7,'name':'sort<char>','ts':2,'dur':3},"
                 "{'ph':'X','tid':7,'name':'parse','ts':30,'dur':11,'args':{'size':'big'}}]");
    add_file(files);
    import_trace(add_file(files), "[{'ph':'X','tid':1,'name':'idle','ts':0,'dur':3}]");
    merge_files(files);
}

static void what_some_files_lack_matches_nothing_there(void **state)
{
    PROFDB_AUTO(files) struct files files = {.merged = *state};
    add_unlike_files(&files);
    assert_same_answer(&files, "top", .selector = "draw");
    assert_same_answer(&files, "top", .selector = "size>1000");
    assert_same_answer(&files, "top", .selector = "not as=svg", .hide = SELECTORS("idle"));
    assert_same_answer(&files, "top", .thread = "7");
    assert_same_answer(&files, "top", .merge_templates = true);
    assert_same_answer(&files, "tree", .split = "as", .exclude = SELECTORS("sort<int>"));
    assert_same_answer(&files, "callers", .selector = "function~sort*", .merge_templates = true);
    assert_same_answer(&files, "breakdown", .selector = "parse", .key = "size");
    assert_same_answer(&files, "breakdown", .key = "^as", .more_keys = SELECTORS("@thread"));
    assert_same_answer(&files, "breakdown", .selector = "function~*");
    assert_same_answer(&files, "history", .selector = "parse");
    assert_same_answer(&files, "history", .selector = "as=svg", .limit = 2);
    assert_same_answer(&files, "history", .limit = 0);
    assert_same_answer(&files, "history", .thread = "7");
}

static void check_reason(struct files *files, const char *selector, size_t file, const char *reason)
{
    for (int i = 0; i < 4; i++) {
        PROFDB_AUTO(result) profdb_result *result = NULL;
        struct cluster cluster = next_cluster(files);
        assert_ok(ask_fleet(&cluster, "top", QUERY(.selector = selector), &result));
        assert_int_equal(profdb_result_summary(result)->note_count, 1);
        assert_contains(profdb_result_summary(result)->notes[0],
                        format_text(files->merged, "in %s, %s", files->paths[file], reason));
    }
}

static void an_empty_answer_gives_the_reason_of_the_first_file_with_the_function(void **state)
{
    PROFDB_AUTO(files) struct files files = {.merged = *state};
    add_unlike_files(&files);
    check_reason(&files, "draw and as=SVG", 1, "no value of 'as' is exactly that; try as=\"svg\"");
    check_reason(&files, "parse and size>9000", 0, "'size' is between 4 and 2000");
    check_reason(&files, "idle and size>1", 3, "no call has 'size'");
}

static void what_all_files_lack_is_refused(void **state)
{
    PROFDB_AUTO(files) struct files files = {.merged = *state};
    add_unlike_files(&files);
    assert_same_refusal(&files, "top", .selector = "prase");
    assert_same_refusal(&files, "top", .selector = "colour=red");
    assert_same_refusal(&files, "top", .thread = "9");
    assert_same_refusal(&files, "top", .run = "nightly");
    assert_same_refusal(&files, "top", .selector = "size>");
    assert_same_refusal(&files, "top", .sum = "as");
    assert_same_refusal(&files, "tree", .split = "colour");
    assert_same_refusal(&files, "callers", .limit = 1);
    assert_same_refusal(&files, "breakdown", .selector = "parse", .key = "colour");
    assert_same_refusal(&files, "history", .selector = "prase");
    assert_same_refusal(&files, "history", .thread = "9");
}

static void cuts_apply_after_the_sum(void **state)
{
    PROFDB_AUTO(files) struct files files = {.merged = *state};
    import_text(add_file(&files), "a 5\nboth 4\nx 1\n");
    import_text(add_file(&files), "b 6\nboth 4\ny 1\n");
    PROFDB_AUTO(result) profdb_result *result = NULL;
    PROFDB_AUTO(buffer) struct profdb_buffer rows = {0};
    assert_ok(ask_fleet(&(struct cluster){files.paths, .workers = 2, .slots = 2}, "top",
                        QUERY(.limit = 1), &result));
    write_columns(result, "name self", &rows);
    assert_string_equal(profdb_buffer_string(&rows), "both 8, (others: 4) 13");
}

static void calls_and_samples_add_up_by_their_stacks(void **state)
{
    PROFDB_AUTO(files) struct files files = {.merged = *state};
    PROFDB_AUTO(history) struct history history = {0};
    uint64_t seed = 5;
    invent_history(&seed, &history);
    import_history(add_file(&files), &seed, &history);
    import_history_as_stacks(add_file(&files), &history);
    merge_files(&files);
    assert_same_answer(&files, "top", .selector = "b");
    assert_same_answer(&files, "callers", .selector = "c", .by = PROFDB_BY_FILE);
    assert_same_answer(&files, "history", .selector = "a");
    assert_same_refusal(&files, "top", .selector = "duration>5");
    assert_same_refusal(&files, "breakdown", .key = "n");
}

static void runs_with_and_without_net_add_up_by_wall(void **state)
{
    PROFDB_AUTO(files) struct files files = {.merged = *state};
    import_file(add_file(&files), DATA_DIR "/format/version2.trace.gz");
    import_trace(add_file(&files), "[{'ph':'X','name':'step','ts':0,'dur':9}]");
    merge_files(&files);
    assert_same_answer(&files, "top", .selector = "step");
    assert_same_answer(&files, "history", .selector = "step");
}

/* ---- Real profiles ---- */

static void check_real_files(struct fixture *merged, const char *const *inputs, const char *name)
{
    PROFDB_AUTO(files) struct files files = {.merged = merged};
    for (; *inputs; inputs++)
        import_file(add_file(&files), format_text(merged, DATA_DIR "/%s", *inputs));
    merge_files(&files);
    for (int i = 0; i < 4; i++) {
        assert_same_answer(&files, "top", .limit = i * 5);
        assert_same_answer(&files, "top", .selector = name, .by = PROFDB_BY_FILE);
        assert_same_answer(&files, "tree", .min = "1%", .depth = 6);
        assert_same_answer(&files, "tree", .selector = name, .fold_recursion = i % 2);
        assert_same_answer(&files, "callers", .selector = name, .flat = i % 2, .min = "1%");
        assert_same_answer(&files, "history", .selector = name);
    }
}

static void call_graphs(void **state)
{
    check_real_files(*state,
                     SELECTORS("pstats/shop.prof", "pstats/seed_sleep.prof",
                               "pstats/cprofile-312-threads.pstats", "pstats/shop.prof"),
                     "function~*e*");
}

static void samples_of_several_metrics(void **state)
{
    check_real_files(*state, SELECTORS("pprof/shop-cpu.pb.gz", "pprof/shop-cpu.pb.gz"),
                     "function~main.*");
}

static void traces_of_several_tools(void **state)
{
    check_real_files(*state,
                     SELECTORS("chrome/uftrace-shop.json.gz", "chrome/clang19-source-overlap.json",
                               "chrome/viztracer-shop-main.json.gz"),
                     "function~*r*");
}

static void compilers_traces_are_split_by_detail(void **state)
{
    check_real_files(
        *state, SELECTORS("chrome/clang19-source-overlap.json", "chrome/clang-async-source.json"),
        "Source");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_questions_about_calls),
        cmocka_unit_test(random_questions_about_stacks),
        FIXTURE_TEST(random_questions_about_long_histories),
        FIXTURE_TEST(what_some_files_lack_matches_nothing_there),
        FIXTURE_TEST(an_empty_answer_gives_the_reason_of_the_first_file_with_the_function),
        FIXTURE_TEST(what_all_files_lack_is_refused),
        FIXTURE_TEST(cuts_apply_after_the_sum),
        FIXTURE_TEST(calls_and_samples_add_up_by_their_stacks),
        FIXTURE_TEST(runs_with_and_without_net_add_up_by_wall),
        FIXTURE_TEST(call_graphs),
        FIXTURE_TEST(samples_of_several_metrics),
        FIXTURE_TEST(traces_of_several_tools),
        FIXTURE_TEST(compilers_traces_are_split_by_detail),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
