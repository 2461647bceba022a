/* profdb record, and the example in its manual. */
#include "recorder/building.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#define assert_no_trace(fixture) assert_status(run_shell(fixture, "! ls *.trace"), 0)

static void reports_the_status_and_cleans_up(void **state)
{
    require_libdw();
    build(*state, compilers, HOOKS, "processes.c");
    struct outcome outcome = record(*state, "./app leaf 7");
    assert_status(outcome, 1);
    assert_contains(outcome.err, "./app exited with status 7");
    assert_calls(*state, "main, .leaf");
    assert_query(*state, "SELECT name FROM run", "app");
    assert_status(record(*state, "./app leaf 0"), 0);
    outcome = run_shell(*state, "profdb diff test.pdb 2 1 --fail-above 10%");
    assert_status(outcome, 1);
    assert_contains(outcome.err, "new run 1 is from a program that failed (exit status 7)");
    assert_no_trace(*state);
}

static void says_how_to_build_when_nothing_was_recorded(void **state)
{
    build(*state, compilers, MACROS, "scopes.c");
    const char *const commands[] = {"profdb record new.pdb -- true",
                                    "profdb record new.pdb -- ./app leaf"};
    for (size_t i = 0; i < PROFDB_COUNT(commands); i++) {
        struct outcome outcome = run_shell(*state, commands[i]);
        assert_status(outcome, 1);
        assert_contains(outcome.err, "-finstrument-functions");
        assert_status(run_shell(*state, "! ls new.pdb*"), 0);
    }
}

static void refuses_before_running(void **state)
{
    struct outcome outcome = record(*state, "./missing");
    assert_status(outcome, 1);
    assert_contains(outcome.err, "cannot run ./missing: No such file");
    assert_status(run_shell(*state, "seq 999 > other.pdb; profdb record other.pdb -- touch ran"),
                  1);
    assert_status(run_shell(*state, "profdb record no/such.pdb -- touch ran"), 1);
    assert_status(run_shell(*state, "test ! -e ran"), 0);
    assert_no_trace(*state);
}

static void keeps_the_recording_if_the_import_fails(void **state)
{
    build(*state, compilers, MACROS, "scopes.c");
    struct outcome outcome = run_shell(*state, "profdb record new.pdb --strict -- ./app long_text");
    assert_status(outcome, 1);
    const char *remedy = strstr(outcome.err, "profdb import new.pdb");
    assert_non_null(remedy);
    assert_status(run_shell(*state, remedy), 0);
    assert_contains(PROFDB_COMMAND(*state, "top", "new.pdb").out, "long_text");
}

static void tells_how_to_see_a_crash(void **state)
{
    require_libdw();
    build(*state, compilers, HOOKS, "processes.c");
    struct outcome outcome = record(*state, "./app crashes");
    assert_contains(outcome.err, "killed by signal 11");
    const char *remedy = strstr(outcome.err, "profdb backtrace");
    assert_non_null(remedy);
    const char *stack = run_shell(*state, remedy).out;
    assert_contains(stack, "fault");
    assert_contains(strstr(stack, "fault"), "crashes");
}

static void outlives_an_interrupted_program(void **state)
{
    require_libdw();
    struct fixture *fixture = *state;
    build(fixture, compilers, HOOKS, "processes.c");
    signal(SIGINT, SIG_DFL); /* a shell ignores it for tests that run in the background */
    const char *profdb = PROFDB_PROGRAM;
    struct process process =
        start_program(fixture, WORDS(profdb, "record", fixture->path, "./app", "waits"));
    for (int tries = 0; tries < 6000 && !strstr(captured_text(fixture, process.out), "ready");
         tries++)
        usleep(10000);
    kill(process.pid, SIGINT);
    assert_contains(finish_program(fixture, process).err, "killed by signal 2");
    assert_calls(fixture, "main, .waits");
    assert_no_trace(fixture);
}

static void records_cpu_time_on_request(void **state)
{
    require_libdw();
    struct fixture *fixture = *state;
    const char *sleeps = "SELECT cpu > 0 AND cpu < duration FROM calls "
                         "WHERE function = 'sleeps' AND " LATEST_RUN;
    build(fixture, compilers, HOOKS, "processes.c");
    assert_status(record(fixture, "./app sleeps"), 0);
    assert_query(fixture, sleeps, "-");
    assert_status(PROFDB_COMMAND(fixture, "record", fixture->path, "--cpu", "./app", "sleeps"), 0);
    assert_query(fixture, sleeps, "1");
}

/* Runs the lines of the page that start with "$ ", against this build. */
static void runs_the_manual(void **state)
{
    require_libdw();
    struct outcome outcome =
        run_shell(*state, format_text(*state,
                                      "set -e; cp '%s'/docs/examples/recording/* .\n"
                                      "c++() { command %s " SANITIZE
                                      " -I'%s/include' -L'%s' -Wl,-rpath,'%s' \"$@\"; }\n"
                                      "eval \"$(sed -n 's/^\\$ //p' '%s/docs/recording.md')\"",
                                      SOURCE_DIR, compilers[0].cpp, SOURCE_DIR, BUILD_DIR,
                                      BUILD_DIR, SOURCE_DIR));
    assert_status(outcome, 0);
    assert_contains(outcome.out, " 8  parse(");
    /* A table may cut a row that happened to be quick; CSV never does. */
    outcome = run_shell(*state, "profdb breakdown app.pdb parse kind --format csv && "
                                "profdb tree app.pdb --by library --format csv");
    assert_contains(outcome.out, "json,json,10,");
    assert_contains(outcome.out, "csv,csv,20,");
    assert_contains(outcome.out, "libcodec.so,");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(reports_the_status_and_cleans_up),
        FIXTURE_TEST(says_how_to_build_when_nothing_was_recorded),
        FIXTURE_TEST(refuses_before_running),
        FIXTURE_TEST(keeps_the_recording_if_the_import_fails),
        FIXTURE_TEST(tells_how_to_see_a_crash),
        FIXTURE_TEST(outlives_an_interrupted_program),
        FIXTURE_TEST(records_cpu_time_on_request),
        FIXTURE_TEST(runs_the_manual),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
