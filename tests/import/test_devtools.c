/* A trace with both spans and samples is one run of calls, with the samples under other metrics. */
#include "support/command.h"
#include "support/reports.h"
#include "support/trace_text.h"

/* Thread 1 has a span and samples, and thread 2 only samples, which go on after the span. */
#define PROFILE(tid, name)                                         \
    "{'ph':'P','name':'Profile','id':" #tid ",'pid':1,'tid':" #tid \
    ",'ts':0,'args':{'data':{'startTime':0}}},"                    \
    "{'ph':'P','name':'ProfileChunk','id':" #tid                   \
    ",'pid':1,'tid':9,'ts':1,'args':{'data':{'cpuProfile':{"       \
    "'nodes':[{'id':1,'callFrame':{'functionName':'" name          \
    "'}}],'samples':[1,1,1]},'timeDeltas':[2,10,30],"              \
    "'lines':[3,4,3]}}}"

static const char trace[] =
    "[{'ph':'X','name':'Task','pid':1,'tid':1,'ts':0,'dur':20,'args':{'line':7}}," PROFILE(
        1, "burn") "," PROFILE(2, "sort") "]";

static void each_metric_answers_as_its_kind_does(void **state)
{
    struct fixture *fixture = *state;
    import_trace(fixture, trace);
    assert_query(fixture, "SELECT kind, duration FROM run", "calls|42000");
    assert_query(fixture, "SELECT name, total FROM metric ORDER BY id",
                 "wall|20000, sampled_wall|80000, samples|6");
    assert_report(fixture, top, "Task 1/20000/20000", .from = "0ns");
    assert_columns(fixture, calls, "name duration", "Task 20000", .selector = "$.line=7");
    assert_report(fixture, top, "sort -/15000/15000", .metric = "sampled_wall", .thread = "2",
                  .to = "17us");
    assert_columns(fixture, breakdown, "value self", "3 2, 4 1", .selector = "burn",
                   .key = "$.line", .metric = "samples");
    assert_refused(fixture, calls, PROFDB_ERROR_UNAVAILABLE,
                   "is sampled, so it has no single calls", .metric = "samples");
    assert_refused(fixture, top, PROFDB_ERROR_UNAVAILABLE, "no durations", .metric = "samples",
                   .selector = "duration>1us");
    assert_columns(fixture, top, "name", "Task", .selector = "duration>1us");
    assert_contains(summary_text(fixture, profdb_report_tree, QUERY(.selector = "burn")),
                    "no cost in wall; choose another metric: sampled_wall, samples");
}

static void every_command_takes_such_a_run(void **state)
{
    struct fixture *fixture = *state;
    import_trace(fixture, trace);
    const char *commands[] = {"check",
                              "threads",
                              "timeline",
                              "timeline --metric samples",
                              "explain Task",
                              "repeats",
                              "breakdown Task @thread",
                              "export --as chrome",
                              "export --as csv",
                              "export --as pprof -o a.pb",
                              "export --as callgrind",
                              "export Task --as callgrind",
                              "report -o a.html"};
    for (size_t i = 0; i < PROFDB_COUNT(commands); i++) {
        struct outcome outcome =
            run_shell(fixture, format_text(fixture, "set -- %s; profdb $1 '%s' \"${@:2}\"",
                                           commands[i], fixture->path));
        assert_int_equal(outcome.status, 0);
        assert_string_equal(outcome.err, "");
    }
    assert_int_equal(
        run_shell(fixture,
                  format_text(fixture, "profdb import copy.pdb '%s' '%s' && profdb check copy.pdb",
                              fixture->path, fixture->path))
            .status,
        0);
    assert_contains(run_shell(fixture, "profdb diff copy.pdb '$.line=3' --metric samples").out,
                    "4 → 4");
}

static void an_export_leaves_out_the_metrics_that_have_no_durations(void **state)
{
    import_trace(*state, trace);
    struct outcome outcome =
        run_shell(*state, "profdb export test.pdb 'duration>1us' --as callgrind");
    assert_status(outcome, 0);
    assert_contains(outcome.out, "Task");
    assert_contains(
        outcome.err,
        "samples is left out: this metric of run 1 is sampled, so it has no durations\n");
}

static void files_of_two_kinds_are_still_refused(void **state)
{
    struct fixture *fixture = *state;
    const char *spans = double_quoted(fixture, trace);
    const char *paths[] = {write_file(fixture, "a.json", spans, strlen(spans)),
                           write_file(fixture, "b.folded", "f;g 1\n", 6), NULL};
    assert_fails(profdb_import(fixture->db, paths, NULL, NULL), PROFDB_ERROR_INPUT,
                 "import them as separate runs");
}

/* The figures are from DevTools' own reader. */
static void agrees_with_a_trace_of_chromium(void **state)
{
    import_file(*state, DATA_DIR "/chrome/devtools-till.json.gz");
    assert_query(*state, "SELECT total FROM metric WHERE name = 'samples'", "3275");
    assert_contains(totals_text(*state, "samples"), "burn -/1050/1050");
    assert_contains(totals_text(*state, "wall"), "FunctionCall 2/");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(each_metric_answers_as_its_kind_does),
        FIXTURE_TEST(every_command_takes_such_a_run),
        FIXTURE_TEST(an_export_leaves_out_the_metrics_that_have_no_durations),
        FIXTURE_TEST(files_of_two_kinds_are_still_refused),
        FIXTURE_TEST(agrees_with_a_trace_of_chromium),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
