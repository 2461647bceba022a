/* Importing V8's .cpuprofile. */
#include "support/fixture.h"

#define NODES                                                                             \
    "\"nodes\":[{\"id\":1,\"callFrame\":{\"functionName\":\"(root)\"},\"children\":[2]}," \
    "{\"id\":3,\"callFrame\":{\"functionName\":\"f\",\"lineNumber\":-1},\"hitCount\":7}," \
    "{\"id\":2,\"callFrame\":{\"functionName\":\"\",\"url\":\"a.js\",\"lineNumber\":0},"  \
    "\"children\":[3]}]"

static void a_sample_lasts_until_the_next(void **state)
{
    import_text(*state, "{\"timeDeltas\":[5,10,20.5],\"samples\":[3,2,3]," NODES
                        ",\"startTime\":100,\"endTime\":140}");
    assert_totals(*state, "wall", "(anonymous) -/20500/35000, f -/14500/14500");
    assert_totals(*state, "samples", "(anonymous) -/1/3, f -/2/2");
    assert_query(*state, "SELECT name, file, line FROM function ORDER BY 1",
                 "(anonymous)|a.js|1, f|-|-");
}

static void a_negative_delta_moves_the_clock_back(void **state)
{
    import_file(*state, DATA_DIR "/cpuprofile/cpuprofile-negative-delta.cpuprofile");
    assert_totals(*state, "wall", "main -/0/600000, paint -/400000/400000, parse -/200000/200000");
}

static void uses_hit_counts_only_without_samples(void **state)
{
    import_text(*state, "{\"profile\":{" NODES "}}");
    assert_totals(*state, "samples", "(anonymous) -/0/7, f -/7/7");
    assert_query(*state, "SELECT name FROM metric", "samples");
}

static void tells_functions_on_one_line_apart(void **state)
{
    import_text(
        *state,
        "{\"nodes\":[{\"id\":1,\"callFrame\":{\"functionName\":\"e\",\"columnNumber\":4}},"
        "{\"id\":2,\"parent\":1,\"callFrame\":{\"functionName\":\"e\",\"columnNumber\":80}}],"
        "\"samples\":[1,2]}");
    assert_totals(*state, "samples", "e (column 5) -/1/2, e (column 81) -/1/1");
}

static void keeps_what_is_whole(void **state)
{
    import_text(*state,
                "{" NODES
                ",\"startTime\":0,\"endTime\":900,\"samples\":[3,2,1],\"timeDeltas\":[1,2,3");
    assert_totals(*state, "wall", "(anonymous) -/0/2000, f -/2000/2000");
    assert_contains(repairs_text(*state), "1 x file that ends early");
    assert_contains(repairs_text(*state), "1 x sample with an empty stack");
}

static void refuses_damage(void **state)
{
    const char *cases[][2] = {
        {"{" NODES ",\"samples\":[9]}", "node 9 is sampled but never defined"},
        {"{" NODES ",\"samples\":[3],\"timeDeltas\":[1,2]}", "1 samples, but 2 timeDeltas"},
        {"{" NODES ",\"samples\":[null]}", "null"},
        {"{" NODES ",\"samp", "ends before its first sample"},
        {"{" NODES "}{" NODES "}", "more follows"},
        {"{" NODES "," NODES "}", "another node's"},
        {"{\"nodes\":[{\"id\":1,\"callFrame\":{},\"children\":[1]}]}", "its own ancestor"},
        {"{\"nodes\":[{\"id\":1,\"callFrame\":{},\"children\":[2]}]}", "never defined"},
        {"{\"nodes\":[{\"id\":1,\"callFrame\":{},\"children\":[2]},{\"id\":2,\"parent\":2}]}",
         "two parents"},
    };
    for (size_t i = 0; i < PROFDB_COUNT(cases); i++)
        assert_fails(try_import_text(*state, cases[i][0]), PROFDB_ERROR_INPUT, cases[i][1]);
    assert_query(*state, "SELECT count(*) FROM run", "0");
}

static void leaves_trace_events_to_their_reader(void **state)
{
    import_text(*state,
                "{\"traceEvents\":[{\"ph\":\"X\",\"name\":\"f\",\"ts\":0,\"dur\":1,\"args\":"
                "{\"timeDeltas\":[],\"profiles\":[],\"root_frame\":\"\\\"}\"," NODES "}}]}");
    assert_query(*state, "SELECT kind FROM run", "calls");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_sample_lasts_until_the_next),
        FIXTURE_TEST(a_negative_delta_moves_the_clock_back),
        FIXTURE_TEST(uses_hit_counts_only_without_samples),
        FIXTURE_TEST(tells_functions_on_one_line_apart),
        FIXTURE_TEST(keeps_what_is_whole),
        FIXTURE_TEST(refuses_damage),
        FIXTURE_TEST(leaves_trace_events_to_their_reader),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
