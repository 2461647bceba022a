/* The command as a process: interrupts, locks, pipes, full disks and terminals. */
#include "support/command.h"

#include "store/database.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const char event[] =
    "{\"ph\":\"X\",\"name\":\"f\",\"ts\":1,\"dur\":1,\"pid\":1,\"tid\":1},\n";
static const char endless_query[] =
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n";

static int unread_bytes(int pipe)
{
    int count;
    assert_int_equal(ioctl(pipe, FIONREAD, &count), 0);
    return count;
}

/* Leaves an import that has begun to read, and waits for more. */
static struct process start_import(struct fixture *fixture, const char *database)
{
    struct process import = start_program(fixture, WORDS(PROFDB_PROGRAM, "import", database, "-"));
    assert_int_equal(write(import.input, "[", 1), 1);
    assert_int_equal(write(import.input, event, strlen(event)), strlen(event));
    wait_until(!unread_bytes(import.input));
    return import;
}

static void an_import_prints_each_repair_once_and_a_summary(void **state)
{
    const char *trace =
        "[{\"ph\":\"B\",\"name\":\"a\",\"ts\":1},{\"ph\":\"B\",\"name\":\"b\",\"ts\":2}]";
    write_file(*state, "open.json", trace, strlen(trace));
    struct outcome import = PROFDB_COMMAND(*state, "import", "a.pdb", "open.json");
    assert_status(import, 0);
    assert_contains(import.out, "Imported run 1 (open.json): 2 calls in 1 thread, measuring wall;");
    assert_contains(import.err, "profdb: warning: 2 x ");
    assert_string_equal(strchr(import.err, '\n'), "\n");
    assert_status(PROFDB_COMMAND(*state, "import", "a.pdb", "open.json", "--strict"), 1);
}

static void an_import_of_databases_counts_all_their_runs(void **state)
{
    write_file(*state, "a.folded", "main 1\n", strlen("main 1\n"));
    assert_status(PROFDB_COMMAND(*state, "import", "a.pdb", "a.folded"), 0);
    assert_status(PROFDB_COMMAND(*state, "import", "a.pdb", "a.folded"), 0);
    assert_status(PROFDB_COMMAND(*state, "import", "all.pdb", "a.folded"), 0);
    assert_contains(PROFDB_COMMAND(*state, "import", "all.pdb", "a.pdb").out,
                    "Imported 2 runs, as runs 2 to 3;");
}

static void an_interrupt_cancels_an_import_from_a_silent_pipe(void **state)
{
    struct process import = start_import(*state, "new.pdb");
    assert_int_equal(kill(import.pid, SIGINT), 0);
    wait_until(strchr(captured_text(*state, import.err), '\n'));
    struct outcome outcome = finish_program(*state, import);
    assert_status(outcome, 128 + SIGINT);
    assert_string_equal(outcome.err, "profdb: interrupted; nothing was changed\n");
    assert_string_equal(run_shell(*state, "ls -A | grep new").out, "");
}

/* Ctrl-C ends the whole pipeline, and the input then merely seems to end early. */
static void an_interrupt_that_also_ends_the_input_stores_nothing(void **state)
{
    struct fixture *fixture = *state;
    import_text(fixture, "main 1\n");
    struct process import = start_import(fixture, fixture->path);
    assert_int_equal(kill(import.pid, SIGTERM), 0);
    assert_status(finish_program(fixture, import), 128 + SIGTERM);
    assert_query(fixture, "SELECT id FROM run", "1");
}

static void a_report_waits_for_a_writer_and_says_why(void **state)
{
    struct fixture *fixture = *state;
    import_text(fixture, "main 1\n");
    assert_ok(profdb_sql_script(fixture->db, "BEGIN EXCLUSIVE; UPDATE run SET name = 'renamed'"));
    struct process runs = start_program(fixture, WORDS(PROFDB_PROGRAM, "runs", fixture->path));
    wait_until(strstr(captured_text(fixture, runs.err), "another process is using"));
    assert_ok(profdb_sql_script(fixture->db, "COMMIT"));
    struct outcome outcome = finish_program(fixture, runs);
    assert_status(outcome, 0);
    assert_contains(outcome.out, "renamed");
}

static void a_closed_pipe_ends_quietly(void **state)
{
    struct fixture *fixture = *state;
    import_text(fixture, "main 1\n");
    const char *script = "trap '' PIPE; for format in table csv json; do "
                         "profdb sql '%s' '%s' --format $format | head -n 1; done";
    struct outcome outcome =
        run_shell(fixture, format_text(fixture, script, fixture->path, endless_query));
    assert_contains(outcome.out, "i\ni\n{\"report\"");
    assert_string_equal(outcome.err, "");
}

static void a_failed_write_is_an_error(void **state)
{
    struct fixture *fixture = *state;
    import_text(fixture, "main 1\n");
    const char *commands[] = {"--help", format_text(fixture, "top '%s'", fixture->path),
                              format_text(fixture, "sql '%s' '%s'", fixture->path, endless_query)};
    for (size_t i = 0; i < PROFDB_COUNT(commands); i++) {
        struct outcome outcome =
            run_shell(fixture, format_text(fixture, "profdb %s >/dev/full", commands[i]));
        assert_status(outcome, 1);
        assert_string_equal(outcome.err,
                            "profdb: cannot write the output: No space left on device\n");
    }
}

/* Runs a script with its output on a terminal of 60 columns, and gives what that showed. */
static const char *run_on_terminal(struct fixture *fixture, const char *script)
{
    int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    assert_true(terminal >= 0 && !grantpt(terminal) && !unlockpt(terminal));
    assert_int_equal(ioctl(terminal, TIOCSWINSZ, &(struct winsize){.ws_col = 60}), 0);
    assert_status(run_shell(fixture, format_text(fixture, "export TERM=xterm; { %s; } >%s 2>&1",
                                                 script, ptsname(terminal))),
                  0);
    char shown[4096] = "";
    for (ssize_t length = 0, got;
         (got = read(terminal, shown + length, sizeof shown - 1 - (size_t)length)) > 0;)
        length += got;
    close(terminal);
    return format_text(fixture, "%s", shown);
}

static void colour_and_width_follow_the_terminal(void **state)
{
    struct fixture *fixture = *state;
    import_text(fixture, "a_name_that_fits_in_eighty_columns_but_not_in_sixty 1\n");
    const char *tree = format_text(fixture, "profdb tree '%s'", fixture->path);
    assert_contains(run_on_terminal(fixture, tree), "\033[1mtotal\033[0m");
    const char *plain = run_on_terminal(fixture, format_text(fixture, "NO_COLOR=1 %s", tree));
    assert_null(strchr(plain, '\033'));
    assert_contains(plain, "…");
    assert_null(strpbrk(run_shell(fixture, tree).out, "\033\xe2"));
}

static void csv_spells_out_control_characters_only_on_a_terminal(void **state)
{
    struct fixture *fixture = *state;
    import_text(fixture, "a\033b 1\n");
    const char *top = format_text(fixture, "profdb top '%s' --format csv", fixture->path);
    assert_contains(run_on_terminal(fixture, top), "\na\\x1bb,");
    assert_contains(run_shell(fixture, top).out, "\na\033b,");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(an_import_prints_each_repair_once_and_a_summary),
        FIXTURE_TEST(an_import_of_databases_counts_all_their_runs),
        FIXTURE_TEST(an_interrupt_cancels_an_import_from_a_silent_pipe),
        FIXTURE_TEST(an_interrupt_that_also_ends_the_input_stores_nothing),
        FIXTURE_TEST(a_report_waits_for_a_writer_and_says_why),
        FIXTURE_TEST(a_closed_pipe_ends_quietly),
        FIXTURE_TEST(a_failed_write_is_an_error),
        FIXTURE_TEST(colour_and_width_follow_the_terminal),
        FIXTURE_TEST(csv_spells_out_control_characters_only_on_a_terminal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
