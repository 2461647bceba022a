/* Importing perf.data, and `record --sample`, both through perf. */
#include "support/command.h"

#include <string.h>

/* A stand-in for perf, which runs these shell commands. */
static struct outcome with_perf(struct fixture *fixture, const char *perf, const char *script)
{
    const char *text = format_text(fixture, "#!/bin/sh\n%s\n", perf);
    write_file(fixture, "perf", text, strlen(text));
    write_file(fixture, "perf.data", "PERFILE2 and so on", 18);
    return run_shell(fixture, format_text(fixture, "chmod +x perf; PATH=$PWD:$PATH; %s", script));
}

/* Prints a sample in a function that is named after the third word of the file it is given. */
static const char prints_sample[] =
    "for last; do :; done; read -r _ _ word _ <\"$last\"; test -z \"$DEBUGINFOD_URLS\" || exit 1\n"
    "printf 'app 1/1 1.000001: 5 cycles:\\n\\t10 %s+0x1 (/app)\\n  /a.c:3\\n\\n' \"$word\"";

static void reads_what_perf_prints_however_the_file_comes(void **state)
{
    assert_status(with_perf(*state, prints_sample,
                            "export DEBUGINFOD_URLS=x; profdb import a.pdb perf.data && "
                            "gzip -c perf.data | profdb import a.pdb -"),
                  0);
    assert_string_equal(
        run_shell(*state, "profdb sql a.pdb --format csv 'SELECT function, file, total FROM totals "
                          "WHERE total = 5 ORDER BY run'")
            .out,
        "function,file,total\nso,/a.c,5\nso,/a.c,5\n");
}

static void passes_on_a_failure_or_a_loss(void **state)
{
    struct outcome outcome = with_perf(
        *state, format_text(*state, "%s; echo 'incompatible\n  file' >&2; exit 1", prints_sample),
        "profdb import new.pdb perf.data");
    assert_status(outcome, 1);
    assert_contains(outcome.err, "perf.data: `perf script` failed: incompatible file");
    outcome = with_perf(
        *state,
        format_text(*state, "%s; echo 'Processed 9 events and lost 2 chunks!' >&2", prints_sample),
        "profdb import new.pdb perf.data");
    assert_contains(outcome.err, "warning: 1 x recording in which perf lost samples");
    assert_contains(outcome.out, "Imported run 1");
}

static void says_what_to_run_without_perf(void **state)
{
    struct outcome outcome =
        with_perf(*state, "",
                  format_text(*state, "PATH=/nowhere '%s' import a.pdb perf.data", PROFDB_PROGRAM));
    assert_contains(outcome.err, "on the machine that recorded it, run `perf script");
    outcome = run_shell(*state,
                        format_text(*state, "PATH=/nowhere '%s' record a.pdb --sample -- /bin/true",
                                    PROFDB_PROGRAM));
    assert_status(outcome, 1);
    assert_contains(outcome.err, "install linux-perf");
}

static void gives_a_remedy_before_running_the_program(void **state)
{
    struct outcome outcome =
        with_perf(*state, "exit 255", "profdb record a.pdb --sample -- touch ran; ls");
    assert_true(strstr(outcome.err, "sysctl kernel.perf_event_paranoid=2") ||
                strstr(outcome.err, "CAP_PERFMON"));
    assert_null(strstr(outcome.out, "ran"));
    assert_null(strstr(outcome.out, "a.pdb"));
    assert_status(run_shell(*state, "profdb record a.pdb --sample --cpu -- true"), 2);
}

static void says_that_a_program_was_too_short(void **state)
{
    struct outcome outcome = with_perf(*state,
                                       "test $1 = script || for word; do test \"$last\" != "
                                       "--output || cat perf.data >\"$word\"; last=$word; done",
                                       "profdb record a.pdb --sample -- true; ls");
    assert_contains(outcome.err, "too little CPU time");
    assert_null(strstr(outcome.out, ".trace"));
}

static void samples_a_program_that_was_not_built_for_it(void **state)
{
    if (run_shell(*state, "command -v perf").status)
        skip_case(SKIP_MISSING, "linux-perf is not installed");
    if (run_shell(*state, "perf record -q -e cpu-clock -o /dev/null true").status)
        skip_case(SKIP_BUILD, "this kernel forbids sampling");
    const char *program =
        "#include <time.h>\n"
        "__attribute__((noinline)) void spin(void) {\n"
        "    for (volatile int i = 0; i < 1000000; i++) {}\n"
        "}\n"
        "int main(void) { while (clock() < CLOCKS_PER_SEC / 5) spin(); return 3; }\n";
    write_file(*state, "app.c", program, strlen(program));
    struct outcome outcome =
        run_shell(*state, "cc -g -O2 app.c -o app && profdb record a.pdb --sample -- ./app");
    assert_status(outcome, 1);
    assert_contains(outcome.err, "./app exited with status 3");
    assert_contains(run_shell(*state, "profdb callers a.pdb spin").out, "main");
    assert_contains(
        run_shell(*state, "profdb breakdown a.pdb spin '$.line' --limit 2 --format csv").out,
        "\n3,");
    /* perf notices only a cut in an event's body, so this adds the start of a 64-byte sample. */
    assert_contains(run_shell(*state, "{ perf record -q -e cpu-clock -g -o - ./app; "
                                      "printf '\\11\\0\\0\\0\\0\\0\\100\\0part'; } | "
                                      "profdb import a.pdb -")
                        .err,
                    "file that ends early");
    assert_contains(run_shell(*state,
                              "perf record -q -e cpu-clock -g ./app; head -c 3000 perf.data | "
                              "profdb import a.pdb -")
                        .err,
                    "the file ends early");
    assert_null(strstr(run_shell(*state, "ls").out, ".trace"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(reads_what_perf_prints_however_the_file_comes),
        FIXTURE_TEST(passes_on_a_failure_or_a_loss),
        FIXTURE_TEST(says_what_to_run_without_perf),
        FIXTURE_TEST(gives_a_remedy_before_running_the_program),
        FIXTURE_TEST(says_that_a_program_was_too_short),
        FIXTURE_TEST(samples_a_program_that_was_not_built_for_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
