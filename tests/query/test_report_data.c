/* Which data a report reads: runs, threads and metrics, what a run lacks, and damaged files. */
#include "example.h"
#include "query/compare/per_run.h"
#include "store/sink.h"

#define EVENT(fields) "{\"pid\":1," fields "}\n"

static void import_as(struct fixture *fixture, const char *name, const char *label,
                      const char *text)
{
    fixture->options.name = name;
    fixture->options.labels = SELECTORS(label);
    import_text(fixture, text);
    fixture->options = (struct profdb_import_options){.size = sizeof fixture->options};
}

static void runs_are_chosen_and_merged(void **state)
{
    assert_refused(*state, top, PROFDB_ERROR_NOT_FOUND, "holds no runs", );
    import_as(*state, "old", "branch=main", "main;f 1\n");
    import_as(*state, "1.0", "branch=fix", "main;f 10\n");
    import_as(*state, "old", "branch=fix", "main;g 100\n");
    assert_report(*state, top, "g -/100/100, main -/0/100", );
    assert_report(*state, top, "f -/1/1, main -/0/1", .run = "1");
    assert_report(*state, top, "f -/10/10, main -/0/10", .run = "1.0");
    assert_report(*state, top, "g -/100/100, f -/1/1, main -/0/101", .run = "old");
    assert_report(*state, top, "g -/100/100, f -/10/10, main -/0/110", .run = "branch=fix");
    assert_report(*state, tree, "main -/0/111, main>g -/100/100, main>f -/11/11", .run = "all");
    assert_refused(*state, top, PROFDB_ERROR_NOT_FOUND, "the runs are 3 (old), 2 (1.0), 1 (old)",
                   .run = "4");
}

static void one_side_of_a_comparison_may_lack_a_name(void **state)
{
    struct fixture *fixture = *state;
    import_text(fixture, "main;f 1\n");
    import_text(fixture, "main;g 2\n");
    PROFDB_AUTO(array) struct profdb_run_set runs = {0};
    PROFDB_AUTO(result) profdb_result *result = NULL;
    assert_ok(profdb_run_set_resolve(fixture->db, "all", &runs));
    struct profdb_per_run asking = {.db = fixture->db, .runs = &runs};
    assert_ok(profdb_per_run_ask(&asking, profdb_answer_top, QUERY(.selector = "f"),
                                 &PROFDB_LAST(&runs), &result));
    assert_int_equal(profdb_result_summary(result)->total, 0);
}

static void single_calls_of_several_runs_merge(void **state)
{
    import_file(*state, DATA_DIR "/query/example.json");
    assert_report(*state, breakdown, "1 4/40/100, 2 2/24/80", .selector = "f", .key = "n",
                  .run = "all");
    assert_columns(*state, calls, "id duration", "2 40, 8194 40", .selector = "n=2", .run = "all");
    assert_columns(*state, backtrace, "id", "2, 1", .selector = "2");
    assert_refused(*state, backtrace, PROFDB_ERROR_NOT_FOUND, "call 2 is in run 1", .selector = "2",
                   .run = "2");
}

static void threads_and_metrics_are_chosen(void **state)
{
    import_text(
        *state,
        EVENT("\"ph\":\"M\",\"tid\":2,\"name\":\"thread_name\",\"args\":{\"name\":\"io\"}") EVENT(
            "\"ph\":\"X\",\"tid\":1,\"name\":\"f\",\"ts\":0,\"dur\":8,\"tts\":0,\"tdur\":4")
            EVENT("\"ph\":\"X\",\"tid\":2,\"name\":\"g\",\"ts\":0,\"dur\":2") EVENT(
                "\"ph\":\"b\",\"tid\":1,\"name\":\"wait\",\"cat\":\"c\",\"id\":1,\"ts\":0")
                EVENT("\"ph\":\"e\",\"tid\":1,\"name\":\"wait\",\"cat\":\"c\",\"id\":1,\"ts\":50"));
    assert_report(*state, top, "g 1/2000/2000", .thread = "io");
    assert_report(*state, top, "f 1/8000/8000", .thread = "1");
    assert_report(*state, top, "wait 1/50000/50000", .thread = "async");
    assert_report(*state, top, "", .selector = "wait");
    assert_string_equal(summary_text(*state, profdb_report_top, QUERY()),
                        "10000; async spans are left out; --thread async shows them");
    assert_report(*state, top, "f 1/4000/4000, g 1/-/-", .metric = "cpu");
    assert_report(*state, top, "f 1/1000/1000, g 1/-/-", .metric = "cpu", .to = "2us");
    assert_contains(summary_text(*state, profdb_report_top, QUERY(.metric = "cpu", .to = "2us")),
                    "clipped in proportion");
    assert_refused(*state, top, PROFDB_ERROR_NOT_FOUND, "it has wall, cpu", .metric = "bytes");
    assert_refused(*state, top, PROFDB_ERROR_NOT_FOUND, "2 (io)", .thread = "gpu");
}

/* Samples of `main` and `main;f`, with labels. */
static void import_labelled(struct fixture *fixture, const char *metric, const char *unit)
{
    static const char *const labels[] = {"{\"user\":\"ann\"}", "{\"user\":\"bob\"}", ""};
    PROFDB_AUTO(sink) struct profdb_sink *sink = NULL;
    struct profdb_sample sample = {.path = PROFDB_NONE, .self = 1000, .calls = PROFDB_UNKNOWN};
    int64_t run;
    assert_ok(profdb_sink_new(fixture->db, &fixture->options, &sink));
    assert_ok(
        profdb_sink_metric(sink, profdb_text_of(metric), profdb_text_of(unit), &sample.metric));
    assert_ok(profdb_sink_thread(sink, profdb_text_of(""), profdb_text_of(""), &sample.thread));
    for (int depth = 0; depth < 2; depth++) {
        uint32_t function;
        struct profdb_identity frame = {.name = profdb_text_of(depth ? "f" : "main"),
                                        .library = profdb_text_of("app")};
        assert_ok(profdb_sink_function(sink, &frame, &function));
        assert_ok(profdb_sink_path(sink, sample.path, function, &sample.path));
        for (size_t i = !depth; i < PROFDB_COUNT(labels); i++, sample.self *= 2) {
            sample.attrs = profdb_text_of(labels[i]);
            assert_ok(profdb_sink_sample(sink, &sample));
        }
    }
    assert_ok(profdb_sink_commit(sink, &run));
}

static void labels_hold_for_every_frame_of_a_sample(void **state)
{
    import_labelled(*state, "space", "bytes");
    assert_report(*state, tree, "main -/0/4000, main>f -/4000/4000", .selector = "user=ann");
    assert_columns(*state, breakdown, "name calls/self/total p50",
                   "(absent) -/2000/18000 -, bob -/1000/9000 -, ann -/0/4000 -", .selector = "main",
                   .key = "user", .min = "4KiB");
    assert_columns(*state, breakdown, "name calls", "user -", .selector = "main");
}

static void a_run_says_what_it_lacks(void **state)
{
    import_text(*state, "main;f 1\n");
    assert_refused(*state, calls, PROFDB_ERROR_UNAVAILABLE, "has no single calls", );
    assert_refused(*state, backtrace, PROFDB_ERROR_UNAVAILABLE, "no single calls", .selector = "f");
    assert_refused(*state, top, PROFDB_ERROR_UNAVAILABLE, "no times", .from = "1s");
    assert_refused(*state, top, PROFDB_ERROR_UNAVAILABLE, "no durations",
                   .selector = "duration>1s");
    assert_refused(*state, top, PROFDB_ERROR_UNAVAILABLE, "not record threads", .thread = "1");
    assert_refused(*state, top, PROFDB_ERROR_NOT_FOUND, "the run has none", .selector = "n=1");
}

static void runs_merge_only_where_the_sum_is_true(void **state)
{
    import_labelled(*state, "wall", "ns");
    assert_report(*state, top, "f -/28032/28070, (others: 2) -/38/38", .selector = "f",
                  .run = "all", .limit = 1);
    assert_refused(*state, top, PROFDB_ERROR_UNAVAILABLE, "choose runs of one kind",
                   .selector = "n=1", .run = "all");
    import_labelled(*state, "wall", "ticks");
    assert_refused(*state, top, PROFDB_ERROR_UNAVAILABLE, "run 2 measures 'wall' in ns",
                   .run = "all");
    import_labelled(*state, "space", "bytes");
    assert_refused(*state, top, PROFDB_ERROR_NOT_FOUND, "run 3 has no metric 'space'",
                   .run = "all");
}

/* Reports then pack the rows of table `call`, and so meet their faults. */
#define FORMAT_1 "PRAGMA user_version = 1; "

static void damage_is_reported(void **state)
{
    static const struct {
        const char *damage;
        report_function *report;
        const char *selector;
    } cases[] = {
        {"UPDATE path SET parent = id WHERE depth = 3 AND id > 7", profdb_report_tree, "f"},
        {"DELETE FROM path WHERE depth = 1", profdb_report_callers, "f"},
        {"UPDATE path SET function = -5 WHERE depth = 0", profdb_report_top, "f"},
        {"DELETE FROM function WHERE name = 'a'", profdb_report_top, "f"},
        {"UPDATE call SET parent_offset = 0", profdb_report_backtrace, "6"},
        {FORMAT_1 "UPDATE call SET descendant_count = 1 << 62", profdb_report_tree, "n=1"},
        {FORMAT_1 "UPDATE call SET descendant_count = -1", profdb_report_calls, "f"},
        {FORMAT_1 "UPDATE call SET duration = 9223372036854775807", profdb_report_calls, "f"},
        {FORMAT_1 "DELETE FROM call WHERE id = 5", profdb_report_calls, "f"},
        {FORMAT_1 "UPDATE call SET path = -1 WHERE id = 5", profdb_report_calls, "f"},
        {"UPDATE thread SET last_call = 1 << 60", profdb_report_calls, "f"},
        {"UPDATE _pack SET data = x'ffffff7f'", profdb_report_calls, "f"},
        {"DELETE FROM _stripe", profdb_report_calls, "f"},
        {"DELETE FROM metric", profdb_report_top, "f"},
    };
    (void)state;
    for (size_t i = 0; i < PROFDB_COUNT(cases); i++) {
        void *fixture;
        assert_int_equal(example_setup(&fixture), 0);
        query_text(fixture, cases[i].damage);
        assert_fails(try_report(fixture, cases[i].report, QUERY(.selector = cases[i].selector)),
                     PROFDB_ERROR_DATABASE, "damaged");
        assert_int_equal(fixture_teardown(&fixture), 0);
    }
}

static void a_sum_past_64_bits_is_refused(void **state)
{
    query_text(*state, "UPDATE cost SET self = 1 << 62");
    assert_refused(*state, top, PROFDB_ERROR_LIMIT, "64-bit", );
}

static void a_spelling_of_two_different_runs_is_refused(void **state)
{
    import_as(*state, "2", "a=b", "f 1\n");
    import_as(*state, "a=b", NULL, "f 10\n");
    import_as(*state, "3", NULL, "f 100\n");
    import_as(*state, "all", NULL, "f 1000\n");
    import_as(*state, "id:3", NULL, "f 10000\n");
    assert_refused(*state, top, PROFDB_ERROR_USAGE, "write id:2 for run 2, or name:2 for run 1",
                   .run = "2");
    assert_refused(*state, top, PROFDB_ERROR_USAGE, "name:a=b for run 2, or label:a=b for run 1",
                   .run = "a=b");
    assert_refused(*state, top, PROFDB_ERROR_USAGE, "id:all for 5 runs", .run = "all");
    assert_refused(*state, top, PROFDB_ERROR_USAGE, "id:id:3 for run 3", .run = "id:3");
    assert_report(*state, top, "f -/10/10", .run = "id:2");
    assert_report(*state, top, "f -/1/1", .run = "name:2");
    assert_report(*state, top, "f -/1/1", .run = "label:a=b");
    assert_report(*state, top, "f -/100/100", .run = "3");
    assert_report(*state, top, "f -/100/100", .run = "id:id:3");
    assert_report(*state, top, "f -/11111/11111", .run = "id:all");
    assert_columns(*state, history, "total", "1, 10, 100, 1000, 10000",
                   .hide = SELECTORS("file~x"));
}

static void a_result_can_be_read_after_its_run_is_deleted(void **state)
{
    struct fixture *fixture = *state;
    import_file(fixture, DATA_DIR "/query/example.json");
    const struct {
        report_function *report;
        const struct profdb_query *query;
        int64_t last_total;
    } cases[] = {
        {profdb_report_top, QUERY(.limit = 1), 100},
        {profdb_report_tree, QUERY(.selector = "h"), 14},
        {profdb_report_callers, QUERY(.selector = "a"), 40},
        {profdb_report_graph, QUERY(.selector = "h"), 14},
        {profdb_report_calls, QUERY(.selector = "f", .sort = PROFDB_SORT_SELF, .limit = 1), 50},
        {profdb_report_breakdown, QUERY(.selector = "f", .key = "n", .limit = 1), 40},
        {profdb_report_backtrace, QUERY(.selector = "h"), 100},
    };
    profdb_result *results[PROFDB_COUNT(cases)];
    for (size_t i = 0; i < PROFDB_COUNT(cases); i++)
        assert_ok(cases[i].report(fixture->db, cases[i].query, &results[i]));
    assert_ok(profdb_delete(fixture->db, (int64_t[]){1}, 1, NULL));
    for (size_t i = 0; i < PROFDB_COUNT(cases); i++) {
        int64_t total = 0;
        for (const struct profdb_row *row;; total = row->total) {
            assert_ok(profdb_result_next(results[i], &row));
            if (!row)
                break;
        }
        assert_int_equal(total, cases[i].last_total);
        profdb_result_free(results[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(runs_are_chosen_and_merged),
        FIXTURE_TEST(one_side_of_a_comparison_may_lack_a_name),
        EXAMPLE_TEST(single_calls_of_several_runs_merge),
        FIXTURE_TEST(threads_and_metrics_are_chosen),
        FIXTURE_TEST(labels_hold_for_every_frame_of_a_sample),
        FIXTURE_TEST(a_run_says_what_it_lacks),
        EXAMPLE_TEST(runs_merge_only_where_the_sum_is_true),
        cmocka_unit_test(damage_is_reported),
        EXAMPLE_TEST(a_sum_past_64_bits_is_refused),
        FIXTURE_TEST(a_spelling_of_two_different_runs_is_refused),
        FIXTURE_TEST(a_result_can_be_read_after_its_run_is_deleted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
