/* Importing speedscope's JSON. */
#include "support/fixture.h"

#define FRAMES                                                                                   \
    "\"shared\":{\"frames\":[{\"name\":\"main\"},{\"name\":\"f\",\"file\":\"a.py\",\"line\":3}," \
    "{\"name\":\"f\",\"file\":\"a.py\",\"line\":4}]}"
#define EVENT(type, frame, at) "{\"type\":\"" #type "\",\"frame\":" #frame ",\"at\":" #at "}"

static profdb_error *try_import_profile(struct fixture *fixture, const char *members)
{
    return try_import_text(fixture,
                           format_text(fixture, "{\"profiles\":[{%s}]," FRAMES "}", members));
}

static void reads_members_in_any_order(void **state)
{
    assert_ok(try_import_profile(*state,
                                 "\"weights\":[1.5,2,4],\"samples\":[[0,1],[0,2],[]],"
                                 "\"unit\":\"microseconds\",\"name\":\"Thread 12 \\\"io\\\"\""));
    assert_totals(*state, "wall", "f -/3500/3500, main -/0/3500");
    assert_query(*state, "SELECT pid, tid, name FROM thread", "-|12|io");
    assert_contains(repairs_text(*state), "1 x sample with an empty stack");
}

static void keeps_lines_that_define(void **state)
{
    import_text(*state, "{" FRAMES ",\"profiles\":[{\"samples\":[[1],[2]],\"weights\":[1,1]}],"
                        "\"exporter\":\"pyinstrument\"}");
    assert_query(*state, "SELECT name, line FROM function ORDER BY 2", "f|3, f|4");
}

static void gives_each_unit_a_metric(void **state)
{
    assert_ok(try_import_profile(*state,
                                 "\"unit\":\"none\",\"samples\":[[0],[0]],\"weights\":[1,0.5]},"
                                 "{\"unit\":\"bytes\",\"samples\":[[0]],\"weights\":[64]"));
    assert_query(*state, "SELECT name, unit, total FROM metric ORDER BY id",
                 "samples|thousandths|1500, bytes|bytes|64");
}

static void events_are_not_calls(void **state)
{
    assert_ok(try_import_profile(
        *state,
        "\"unit\":\"nanoseconds\",\"endValue\":99,\"events\":[" EVENT(O, 0, 10) "," EVENT(
            O, 1, 12) "," EVENT(C, 1, 15) "," EVENT(C, 0, 20) "," EVENT(O, 0,
                                                                        30) "," EVENT(C, 0,
                                                                                      31) "]"));
    assert_totals(*state, "wall", "f -/3/3, main -/8/11");
    assert_string_equal(repairs_text(*state), "");
}

static void repairs_unbalanced_events(void **state)
{
    assert_ok(try_import_profile(
        *state, "\"unit\":\"nanoseconds\",\"events\":[" EVENT(O, 0, 0) "," EVENT(O, 1, 2) "," EVENT(
                    C, 0, 5) "," EVENT(O, 0, 6) "," EVENT(C, 1, 7) "]"));
    assert_totals(*state, "wall", "f -/3/3, main -/3/6");
    assert_contains(repairs_text(*state), "1 x frame left open inside another");
    assert_contains(repairs_text(*state), "1 x close of a frame that is not open");
    assert_contains(repairs_text(*state), "1 x frame still open at the end");
}

static void closes_that_are_tied_with_opens_go_first(void **state)
{
    import_file(*state, DATA_DIR "/speedscope/dotnet-tied-events.speedscope.json");
    assert_totals(*state, "wall",
                  "CPU_TIME -/2100000/2100000, Shop!Shop.Cart.Sum() -/0/2100000, "
                  "Shop!Shop.Program.Main() -/0/7000000, Shop!Shop.Store.Save() -/0/4900000, "
                  "UNMANAGED_CODE_TIME -/4900000/4900000");
    assert_string_equal(
        repairs_text(*state),
        "2 x end less than a nanosecond after the next call's begin: put before it");
}

static void leaves_out_weights_that_have_no_sample(void **state)
{
    assert_ok(
        try_import_profile(*state, "\"unit\":\"bytes\",\"samples\":[[0]],\"weights\":[1,2,4]"));
    assert_totals(*state, "bytes", "main -/1/1");
    assert_string_equal(repairs_text(*state), "2 x weight with no sample: left out");
}

static void keeps_what_is_whole(void **state)
{
    import_text(*state,
                "{" FRAMES
                ",\"profiles\":[{\"unit\":\"bytes\",\"samples\":[[0],[1]],\"weights\":[3,4");
    assert_totals(*state, "bytes", "main -/3/3");
    assert_contains(repairs_text(*state), "1 x file that ends early");
    assert_fails(
        try_import_text(*state, "{\"profiles\":[{\"samples\":[[0]],\"weights\":[3]}],\"sha"),
        PROFDB_ERROR_INPUT, "because the file ends early");
}

static void refuses_damage(void **state)
{
    const char *cases[][2] = {
        {"\"samples\":[[3]],\"weights\":[1]", "frame 3 is used but never defined"},
        {"\"samples\":[[-1]],\"weights\":[1]", "index"},
        {"\"samples\":[[0]],\"weights\":[]", "1 samples, but 0 weights"},
        {"\"samples\":[[0]],\"weights\":[-1]", "negative"},
        {"\"samples\":[[0]],\"weights\":[\"x\"]", "not a number"},
        {"\"events\":[" EVENT(X, 0, 1) "]", "the type O or C"},
        {"\"events\":[" EVENT(O, 0, 2) "," EVENT(C, 0, 1) "]", "event 2 of a profile is earlier"},
    };
    for (size_t i = 0; i < PROFDB_COUNT(cases); i++)
        assert_fails(try_import_profile(*state, cases[i][0]), PROFDB_ERROR_INPUT, cases[i][1]);
    assert_query(*state, "SELECT count(*) FROM run", "0");
}

static void adds_up_threads_and_ignores_end_values(void **state)
{
    import_file(*state, DATA_DIR "/speedscope/speedscope-end-value.speedscope.json");
    assert_totals(*state, "wall",
                  "main -/10000000/30000000, wait -/310000000/310000000, worker -/0/290000000");
    assert_query(*state, "SELECT name FROM thread ORDER BY id", "t1, t2");
}

static void reads_pyinstruments_events(void **state)
{
    import_file(*state, DATA_DIR "/speedscope/pyinstrument-shop.speedscope.json");
    assert_query(*state, "SELECT self / 1000, total / 1000 FROM totals WHERE function = 'main'",
                 "1034|257792");
}

static void pyinstruments_self_frame_is_its_callers_time(void **state)
{
    import_text(*state,
                "{\"exporter\":\"pyinstrument\","
                "\"shared\":{\"frames\":[{\"name\":\"f\"},{\"name\":\"[self]\",\"file\":null}]},"
                "\"profiles\":[{\"unit\":\"nanoseconds\",\"events\":["
                "{\"type\":\"O\",\"at\":0,\"frame\":0},{\"type\":\"O\",\"at\":2,\"frame\":1},"
                "{\"type\":\"C\",\"at\":5,\"frame\":1},{\"type\":\"C\",\"at\":6,\"frame\":0}]}]}");
    assert_totals(*state, "wall", "f -/6/6");
    assert_query(*state, "SELECT name FROM function", "f");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(reads_members_in_any_order),
        FIXTURE_TEST(keeps_lines_that_define),
        FIXTURE_TEST(gives_each_unit_a_metric),
        FIXTURE_TEST(events_are_not_calls),
        FIXTURE_TEST(repairs_unbalanced_events),
        FIXTURE_TEST(closes_that_are_tied_with_opens_go_first),
        FIXTURE_TEST(leaves_out_weights_that_have_no_sample),
        FIXTURE_TEST(keeps_what_is_whole),
        FIXTURE_TEST(refuses_damage),
        FIXTURE_TEST(pyinstruments_self_frame_is_its_callers_time),
        FIXTURE_TEST(adds_up_threads_and_ignores_end_values),
        FIXTURE_TEST(reads_pyinstruments_events),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
