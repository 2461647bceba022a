/* Importing V8's CPU profiles, from a .cpuprofile or from the events of a trace. */
#include "support/trace_text.h"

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

#define AT_COLUMN(id, name, column) \
    "{'id':" #id ",'callFrame':{'functionName':'" name "','columnNumber':" #column "}}"

static void a_column_in_a_name_does_not_depend_on_what_else_ran(void **state)
{
    import_trace(
        *state,
        "{'nodes':[" AT_COLUMN(1, "e", 4) "," AT_COLUMN(2, "e", 40) "," AT_COLUMN(
            3, "", 9) "," AT_COLUMN(4, "draw", 40) "," AT_COLUMN(5, "draw",
                                                                 900) "],'samples':[1,2,3,4,5]}");
    assert_totals(*state, "samples",
                  "(anonymous) (column 10) -/1/1, draw -/1/1, draw (column 901) -/1/1, e -/1/1, "
                  "e (column 41) -/1/1");
    import_trace(*state, "{'nodes':[" AT_COLUMN(1, "e", 40) "],'samples':[1]}");
    assert_totals(*state, "samples", "e (column 41) -/1/1");
    import_trace(*state, "{'nodes':[" AT_COLUMN(1, "draw", 9) "," AT_COLUMN(
                             2, "draw", 40) "],'samples':[1,2]}");
    assert_contains(repairs_text(*state), "1 x name that one short line defines twice");
}

static void reads_the_old_layout(void **state)
{
    import_trace(*state, "{'startTime':2.5,'endTime':2.506,'head':{'functionName':'(root)',"
                         "'children':[{'functionName':'main','url':'a.js','lineNumber':1,"
                         "'children':[{'functionName':'f','hitCount':2,'id':3}],'id':2}],'id':1},"
                         "'samples':[3,2,3],'timestamps':[2500000,2501000,2504000]}");
    assert_totals(*state, "wall", "f -/3000000/3000000, main -/3000000/6000000");
    assert_query(*state, "SELECT file, line FROM function WHERE name = 'main'", "a.js|1");
    import_trace(*state, "{'head':{'functionName':'main','hitCount':1,'children':["
                         "{'functionName':'f','hitCount':2,'children':[]}]}}");
    assert_totals(*state, "samples", "f -/2/2, main -/1/3");
}

static void a_heap_profile_is_in_bytes(void **state)
{
    const char *tree =
        "{'head':{'callFrame':{'functionName':'(root)'},'selfSize':0,'id':1,'children':["
        "{'callFrame':{'functionName':'load','url':'a.js','lineNumber':2},'selfSize':64,'id':2,"
        "'children':[{'callFrame':{'functionName':'push'},'selfSize':512,'id':3,'children':[";
    import_trace(*state,
                 format_text(*state, "%s]}]}]},'samples':[{'size':512,'nodeId':3}]}", tree));
    assert_totals(*state, "bytes", "load -/64/576, push -/512/512");
    assert_query(*state, "SELECT unit, line FROM metric, function WHERE file = 'a.js'", "bytes|3");
    import_trace(*state, tree);
    assert_totals(*state, "bytes", "load -/64/576, push -/512/512");
    assert_contains(repairs_text(*state), "1 x file that ends early");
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

#define EVENT(name, ids, time, data) \
    "{'ph':'P','name':'" name "'," ids ",'ts':" #time ",'args':{'data':{" data "}}}"
#define PROFILE(ids, time) EVENT("Profile", ids ",'tid':1", time, "'startTime':" #time)
#define CHUNK(ids, time, data) EVENT("ProfileChunk", ids ",'tid':9", time, data)
#define ROOT "{'id':1,'callFrame':{'functionName':'(root)'}}"
#define CHILD(id, parent, name) \
    "{'id':" #id ",'parent':" #parent ",'callFrame':{'functionName':'" name "'}}"
#define SAMPLED(nodes, samples, deltas) \
    "'cpuProfile':{'nodes':[" nodes "],'samples':[" samples "]},'timeDeltas':[" deltas "]"
#define FIRST "'pid':1,'id':'0x1'"
#define SECOND "'pid':1,'id':'0x2'"
#define ELSEWHERE "'pid':2,'id':'0x1'"
#define EARLY CHUNK(FIRST, 120, SAMPLED(ROOT "," CHILD(2, 1, "main"), "2,2", "5,10"))
#define LATE CHUNK(FIRST, 140, SAMPLED(CHILD(3, 2, "f"), "3,2", "10,8"))
#define LAST CHUNK(FIRST, 141, "'endTime':140")

static void the_chunks_of_a_trace_make_one_profile_in_any_order(void **state)
{
    const char *const traces[] = {"[" PROFILE(FIRST, 100) "," EARLY "," LATE "," LAST "]",
                                  "[" LAST "," LATE "," PROFILE(FIRST, 100) "," EARLY "]"};
    for (size_t i = 0; i < PROFDB_COUNT(traces); i++) {
        import_trace(*state, traces[i]);
        assert_totals(*state, "wall", "f -/8000/8000, main -/27000/35000");
        assert_totals(*state, "samples", "f -/1/1, main -/3/4");
    }
    assert_query(*state, "SELECT DISTINCT tid FROM thread JOIN cost ON cost.thread = thread.id",
                 "1");
}

static void a_trace_that_ends_early_keeps_its_whole_chunks(void **state)
{
    import_trace(*state, "[" PROFILE(FIRST, 100) "," EARLY ",{'ph':'P','name':'ProfileChunk','ar");
    assert_totals(*state, "wall", "main -/10000/10000");
}

static void each_process_numbers_its_own_profiles(void **state)
{
    const char *chunk = CHUNK(ELSEWHERE, 130, SAMPLED(ROOT "," CHILD(2, 1, "g"), "2,2", "5,3"));
    import_trace(*state, format_text(*state, "[%s,%s,%s,%s]", PROFILE(FIRST, 100),
                                     PROFILE(ELSEWHERE, 100), EARLY, chunk));
    assert_totals(*state, "wall", "g -/3000/3000, main -/10000/10000");
}

static void time_that_two_profiles_watch_counts_once(void **state)
{
    const char *chunk = CHUNK(SECOND, 130, SAMPLED(ROOT "," CHILD(2, 1, "g"), "2,2,2", "2,3,4"));
    import_trace(*state, format_text(*state, "[%s,%s,%s,%s]", PROFILE(FIRST, 100),
                                     PROFILE(SECOND, 110), EARLY, chunk));
    assert_totals(*state, "wall", "g -/4000/4000, main -/10000/10000");
    assert_contains(repairs_text(*state), "1 x sample of a time that another profile covers");
}

static void a_trace_may_hold_a_whole_profile(void **state)
{
    import_trace(*state,
                 "[{'ph':'I','name':'CpuProfile','ts':1,'args':{'data':{'cpuProfile':{" NODES
                 ",'samples':[3],'timeDeltas':[1],'startTime':1,'endTime':9}}}}]");
    assert_totals(*state, "wall", "(anonymous) -/0/7000, f -/7000/7000");
}

static void calls_outlive_a_profile_that_lacks_its_start(void **state)
{
    import_trace(*state, "[" LATE ",{'ph':'X','name':'task','ts':1,'dur':2}," LAST "]");
    assert_calls(*state, "task 0-2");
    assert_contains(repairs_text(*state), "1 x CPU profile that lacks some of its parts");
    assert_fails(try_import_trace(*state, "[" LATE "]"), PROFDB_ERROR_INPUT, "never defined");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_sample_lasts_until_the_next),
        FIXTURE_TEST(a_negative_delta_moves_the_clock_back),
        FIXTURE_TEST(uses_hit_counts_only_without_samples),
        FIXTURE_TEST(a_column_in_a_name_does_not_depend_on_what_else_ran),
        FIXTURE_TEST(reads_the_old_layout),
        FIXTURE_TEST(a_heap_profile_is_in_bytes),
        FIXTURE_TEST(keeps_what_is_whole),
        FIXTURE_TEST(refuses_damage),
        FIXTURE_TEST(leaves_trace_events_to_their_reader),
        FIXTURE_TEST(the_chunks_of_a_trace_make_one_profile_in_any_order),
        FIXTURE_TEST(a_trace_that_ends_early_keeps_its_whole_chunks),
        FIXTURE_TEST(each_process_numbers_its_own_profiles),
        FIXTURE_TEST(time_that_two_profiles_watch_counts_once),
        FIXTURE_TEST(a_trace_may_hold_a_whole_profile),
        FIXTURE_TEST(calls_outlive_a_profile_that_lacks_its_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
