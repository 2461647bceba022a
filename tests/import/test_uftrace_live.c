/* Programs recorded by the uftrace that is installed. Skipped where there is none. */
#include "support/command.h"

#define CONTROL "\"" DATA_DIR "/uftrace/control.c\""

static void record(struct fixture *fixture, const char *build, const char *arguments)
{
    if (run_shell(fixture, "command -v uftrace && command -v gcc && command -v g++").status != 0)
        skip_case(SKIP_MISSING, "uftrace, gcc or g++ is not installed");
    assert_status(run_shell(fixture, build), 0);
    /* uftrace fails when the program does. */
    run_shell(fixture, format_text(fixture, "uftrace record --no-event %s", arguments));
    import_file(fixture, format_text(fixture, "%s/uftrace.data", fixture->folder));
}

static void assert_steps(struct fixture *fixture, const char *way, const char *steps)
{
    record(fixture,
           "gcc -pg " CONTROL " -o control -ldl && gcc -pg -shared -fPIC -DPLUGIN " CONTROL
           " -o plugin.so",
           format_text(fixture, "./control %s", way));
    assert_query(fixture,
                 "SELECT function, depth FROM calls WHERE function GLOB 'step_*' ORDER BY id",
                 steps);
}

static void reads_automatic_arguments_and_exceptions(void **state)
{
    record(*state, "g++ -g -pg \"" DATA_DIR "/uftrace/values.cpp\" -o values", "-a ./values");
    assert_query(
        *state,
        "SELECT function, depth, attrs FROM calls WHERE function GLOB 'shop::*' ORDER BY id",
        "shop::integers|1|{\"arg1\":-2,\"arg2\":5000000000,\"arg3\":\"x\",\"retval\":-1}, "
        "shop::reals|1|{\"fparg1\":0.1,\"fparg2\":-2.5,\"fparg3\":3.25,\"retval\":0}, "
        "shop::strings|1|{\"arg1\":\"say \\\"hi\\\"\",\"arg2\":\"owned\",\"retval\":\"say "
        "\\\"hi\\\"\"}, "
        "shop::compounds|1|{\"arg1\":\"Pair{...}\",\"arg2\":\"BLUE\",\"retval\":\"BLUE\"}, "
        "shop::middle|1|-, shop::thrower|2|{\"arg1\":3}, shop::handler|1|-");
    assert_query(*state, "SELECT count(*) FROM function WHERE library IS NULL", "0");
    assert_string_equal(repairs_text(*state), "");
}

static void reads_a_longjmp(void **state)
{
    assert_steps(*state, "longjmp", "step_outer|1, step_jump|2, step_leaf|2");
}

static void reads_a_fork_and_exec(void **state)
{
    assert_steps(*state, "exec",
                 "step_outer|1, step_leaf|2, step_outer|1, step_leaf|2, step_outer|1, step_leaf|2");
}

static void reads_a_vfork(void **state)
{
    assert_steps(*state, "vfork", "step_outer|1, step_leaf|2, step_outer|1, step_leaf|2");
}

static void reads_a_library_opened_later(void **state)
{
    assert_steps(*state, "dlopen", "step_outer|1, step_plugged|2, step_leaf|2");
    assert_query(*state, "SELECT library FROM function WHERE name = 'step_plugged'", "./plugin.so");
}

static void reads_a_killed_program(void **state)
{
    assert_steps(*state, "kill", "step_outer|1, step_leaf|2");
    assert_contains(repairs_text(*state), "still open");
    assert_contains(repairs_text(*state), "program that failed (exit status 137)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(reads_automatic_arguments_and_exceptions),
        FIXTURE_TEST(reads_a_longjmp),
        FIXTURE_TEST(reads_a_fork_and_exec),
        FIXTURE_TEST(reads_a_vfork),
        FIXTURE_TEST(reads_a_library_opened_later),
        FIXTURE_TEST(reads_a_killed_program),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
