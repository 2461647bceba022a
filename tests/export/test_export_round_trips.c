/* What profdb exports, it imports again with the same figures. */
#include "export/example.h"

// clang-format off
/* CPU times, calls of no length, files, an overlap that needs a side lane, and threads that share
 * a name or a tid. */
static const char threads[] = "["
    "{\"ph\":\"M\",\"pid\":1,\"tid\":1,\"name\":\"thread_name\",\"args\":{\"name\":\"worker\"}},"
    "{\"ph\":\"M\",\"pid\":2,\"tid\":1,\"name\":\"thread_name\",\"args\":{\"name\":\"worker\"}},"
    "{\"ph\":\"B\",\"pid\":1,\"tid\":1,\"ts\":0,\"tts\":50,\"name\":\"run (app.py:3)\"},"
    "{\"ph\":\"B\",\"pid\":1,\"tid\":1,\"ts\":0,\"tts\":50,\"name\":\"tick\"},"
    "{\"ph\":\"E\",\"pid\":1,\"tid\":1,\"ts\":0,\"tts\":50},"
    "{\"ph\":\"B\",\"pid\":1,\"tid\":1,\"ts\":0,\"tts\":50,\"name\":\"tock\"},"
    "{\"ph\":\"E\",\"pid\":1,\"tid\":1,\"ts\":0,\"tts\":50},"
    "{\"ph\":\"B\",\"pid\":1,\"tid\":1,\"ts\":1.001,\"tts\":51,\"name\":\"read (io.py:9)\","
        "\"args\":{\"path\":\"a,\\\"b\\\"\",\"size\":12345678901234567890}},"
    "{\"ph\":\"E\",\"pid\":1,\"tid\":1,\"ts\":7.5,\"tts\":53.25},"
    "{\"ph\":\"E\",\"pid\":1,\"tid\":1,\"ts\":9,\"tts\":55},"
    "{\"ph\":\"X\",\"pid\":2,\"tid\":1,\"ts\":2,\"dur\":10,\"name\":\"early\"},"
    "{\"ph\":\"X\",\"pid\":2,\"tid\":1,\"ts\":6,\"dur\":20,\"name\":\"late\"},"
    "{\"ph\":\"X\",\"pid\":\"gpu\",\"tid\":\"queue\",\"ts\":3,\"dur\":4,\"name\":\"draw\"}]";
// clang-format on

static const char *calls_text(struct fixture *fixture)
{
    return query_text(fixture,
                      "SELECT dense_rank() OVER (ORDER BY thread), depth, function, file, library, "
                      "start, duration, self, cpu, self_cpu, attrs FROM calls "
                      "WHERE run = (SELECT max(id) FROM run) ORDER BY start, depth, function");
}

static const char *costs_text(struct fixture *fixture, const char *columns, const char *metric)
{
    return query_text(fixture, format_text(fixture,
                                           "SELECT %s FROM totals WHERE metric = '%s' AND total > 0"
                                           " AND run = (SELECT max(id) FROM run) ORDER BY 1, 2",
                                           columns, metric));
}

static void single_calls_come_back_exactly(void **state)
{
    const char *const histories[] = {EXAMPLE, AWKWARD_NAMES, threads};
    const enum profdb_export_format formats[] = {PROFDB_EXPORT_CHROME, PROFDB_EXPORT_CSV};
    for (size_t i = 0; i < PROFDB_COUNT(histories); i++) {
        for (size_t j = 0; j < PROFDB_COUNT(formats); j++) {
            import_text(*state, histories[i]);
            const char *before = calls_text(*state);
            import_file(*state, export_file(*state, formats[j], NULL));
            assert_string_equal(calls_text(*state), before);
        }
    }
}

/* All of the CPU time is in the first half of `outer`. */
static void a_window_keeps_the_cpu_time_that_lies_in_it(void **state)
{
    const enum profdb_export_format formats[] = {PROFDB_EXPORT_CHROME, PROFDB_EXPORT_CSV};
    import_text(*state, "[" CALL("outer", "", 0, 1000, ",\"tdur\":500")
                            CALL("work", "", 0, 500, ",\"tdur\":500")
                                CALL("sleep", "", 500, 500, ",\"tdur\":0") "]");
    for (size_t i = 0; i < PROFDB_COUNT(formats); i++) {
        import_file(*state, export_file(*state, formats[i], QUERY(.run = "1", .from = "400us")));
        assert_string_equal(costs_text(*state, "function, self, total", "cpu"),
                            "outer|0|100000, work|100000|100000");
    }
}

static void merged_runs_keep_their_threads_apart(void **state)
{
    import_text(*state, EXAMPLE);
    import_text(*state, EXAMPLE);
    const struct profdb_query *query = QUERY(.selector = "g", .run = "all");
    import_file(*state, export_file(*state, PROFDB_EXPORT_CHROME, query));
    assert_totals(*state, "wall", "g 6/48000/76000, h 4/28000/28000");
    import_file(*state, export_file(*state, PROFDB_EXPORT_CSV, query));
    assert_totals(*state, "wall", "g 12/96000/152000, h 8/56000/56000");
}

static void folded_comes_back(void **state)
{
    const char *const histories[] = {EXAMPLE, threads};
    for (size_t i = 0; i < PROFDB_COUNT(histories); i++) {
        import_text(*state, histories[i]);
        const char *before = costs_text(*state, "function, file, self, total", "wall");
        import_file(*state, export_file(*state, PROFDB_EXPORT_FOLDED, NULL));
        assert_string_equal(costs_text(*state, "function, file, self, total", "samples"), before);
    }
}

static void pprof_comes_back_with_every_metric(void **state)
{
    const char *const histories[] = {EXAMPLE, AWKWARD_NAMES, threads};
    const char *columns = "function, file, library, self, total";
    for (size_t i = 0; i < PROFDB_COUNT(histories); i++) {
        import_text(*state, histories[i]);
        const char *wall = costs_text(*state, columns, "wall");
        const char *cpu = costs_text(*state, columns, "cpu");
        import_file(*state, export_file(*state, PROFDB_EXPORT_PPROF, NULL));
        assert_string_equal(costs_text(*state, columns, "wall"), wall);
        assert_string_equal(costs_text(*state, columns, "cpu"), cpu);
    }
    assert_query(*state, "SELECT name, unit FROM metric WHERE run = 6 ORDER BY id",
                 "wall|ns, cpu|ns");
}

static void callgrind_comes_back_with_every_metric(void **state)
{
    const char *const histories[] = {EXAMPLE, threads};
    const char *columns = "function, file, library, self, total";
    for (size_t i = 0; i < PROFDB_COUNT(histories); i++) {
        import_text(*state, histories[i]);
        const char *wall = costs_text(*state, columns, "wall");
        const char *cpu = costs_text(*state, columns, "cpu");
        /* The second time round, the run exported is of kind `graph`. */
        for (int round = 0; round < 2; round++) {
            import_file(*state, export_file(*state, PROFDB_EXPORT_CALLGRIND, NULL));
            assert_string_equal(costs_text(*state, columns, "wall"), wall);
            assert_string_equal(costs_text(*state, columns, "cpu"), cpu);
        }
    }
    assert_query(*state, "SELECT function, calls FROM totals WHERE run = 3 ORDER BY 1",
                 "a|1, f|3, g|3, h|2, main|1");
}

static void callgrind_invents_no_counts(void **state)
{
    import_text(*state, "main;f 2\nmain 1\n");
    import_file(*state, export_file(*state, PROFDB_EXPORT_CALLGRIND, NULL));
    assert_totals(*state, "samples", "f -/2/2, main -/1/3");
}

static void callgrind_tells_namesakes_apart(void **state)
{
    import_text(*state, "[" CALL("<lambda> (a.py:1)", "", 0, 9, "")
                            CALL("<lambda> (a.py:2)", "", 1, 4, ""));
    import_file(*state, export_file(*state, PROFDB_EXPORT_CALLGRIND, NULL));
    assert_totals(*state, "wall", "<lambda> 1/4000/4000, <lambda> 1/5000/9000");
    assert_query(*state, "SELECT name, line FROM function ORDER BY 2", "<lambda>|1, <lambda>|2");
}

static void a_graph_run_comes_back_with_its_totals(void **state)
{
    const char *const files[][2] = {
        {DATA_DIR "/pstats/shop.prof", "wall"},
        {DATA_DIR "/callgrind/valgrind-shop-callers3.callgrind.gz", "Ir"},
    };
    const char *columns = "function, self, total, calls, file, library";
    const char *total = "SELECT total FROM metric ORDER BY id DESC LIMIT 1";
    for (size_t i = 0; i < PROFDB_COUNT(files); i++) {
        import_file(*state, files[i][0]);
        const char *costs = costs_text(*state, columns, files[i][1]);
        const char *whole = query_text(*state, total);
        import_file(*state, export_file(*state, PROFDB_EXPORT_CALLGRIND, NULL));
        assert_string_equal(costs_text(*state, columns, files[i][1]), costs);
        assert_query(*state, total, whole);
    }
}

static void folded_keeps_semicolons(void **state)
{
    import_text(*state, "[" CALL("a;b", "", 0, 9, "") CALL("# c; d", "", 1, 4, ""));
    import_file(*state, export_file(*state, PROFDB_EXPORT_FOLDED, NULL));
    assert_totals(*state, "samples", "# c; d -/4000/4000, a;b -/5000/9000");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(single_calls_come_back_exactly),
        FIXTURE_TEST(a_window_keeps_the_cpu_time_that_lies_in_it),
        FIXTURE_TEST(merged_runs_keep_their_threads_apart),
        FIXTURE_TEST(folded_comes_back),
        FIXTURE_TEST(folded_keeps_semicolons),
        FIXTURE_TEST(pprof_comes_back_with_every_metric),
        FIXTURE_TEST(callgrind_comes_back_with_every_metric),
        FIXTURE_TEST(callgrind_invents_no_counts),
        FIXTURE_TEST(callgrind_tells_namesakes_apart),
        FIXTURE_TEST(a_graph_run_comes_back_with_its_totals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
