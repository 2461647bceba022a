/* Recording does a program no harm, and goes on whatever the program does to its process. */
#include "recorder/building.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#define PLUGIN HOOKS " -shared -fPIC -DNAME=tea -o libtea.so"
#define NO_RECORDER "-fno-instrument-functions -Wl,--as-needed"

static const char *count_of(struct fixture *fixture, const char *function)
{
    return query_text(fixture, format_text(fixture,
                                           "SELECT calls FROM totals WHERE metric = 'wall' AND "
                                           "function = '%s' AND " LATEST_RUN,
                                           function));
}

static void allocates_nothing_in_a_signal_handler(void **state)
{
    require_libdw();
    if (SANITIZE[0])
        skip_case(SKIP_BUILD, "a sanitizer has a malloc of its own");
    build(*state, compilers, PLUGIN, "plugin.c");
    build(*state, compilers, HOOKS, "allocator.c");
    assert_status(record(*state, "./app"), 0);
    assert_string_equal(count_of(*state, "leaf"), "30000");
    assert_status(record(*state, "./app ./libtea.so"), 0);
    assert_string_equal(count_of(*state, "tea"), "30000");
    /* Loaded with the plugin, the recorder gets a late key. */
    build(*state, compilers, PLUGIN STATIC_RECORDER " -Wl,-Bsymbolic", "plugin.c");
    build(*state, compilers, NO_RECORDER, "allocator.c");
    assert_status(record(*state, "./app ./libtea.so"), 0);
    assert_string_equal(count_of(*state, "tea"), "30000");
}

static void leaves_with_a_plugin_that_is_unloaded(void **state)
{
    require_libdw();
    build(*state, compilers, PLUGIN STATIC_RECORDER " -Wl,-Bsymbolic", "plugin.c");
    build(*state, compilers, NO_RECORDER, "unloading.c");
    assert_records(*state, "./app ./libtea.so ./libtea.so", "plugin_run, .tea, plugin_run, .tea");
}

static void leaves_a_host_that_is_not_position_independent(void **state)
{
    require_libdw();
    build(*state, compilers, PLUGIN STATIC_RECORDER " -Wl,-Bsymbolic", "plugin.c");
    build(*state, compilers, NO_RECORDER " -fno-pie -no-pie", "unloading.c");
    assert_records(*state, "./app ./libtea.so", "plugin_run, .tea");
}

static void allocates_nothing_in_a_handler_of_a_static_program(void **state)
{
    require_libdw();
    if (SANITIZE[0])
        skip_case(SKIP_BUILD, "a sanitized program cannot be linked statically");
    build(*state, compilers, HOOKS " -static -Wl,--wrap=malloc", "static_handler.c");
    assert_records(*state, "./app", "handler, .leaf");
}

static void sees_a_crash_after_a_plugin_with_its_own_recorder(void **state)
{
    require_libdw();
    build(*state, compilers, PLUGIN STATIC_RECORDER " -Wl,-Bsymbolic", "plugin.c");
    build(*state, compilers, HOOKS " -DCRASH", "host.c");
    assert_contains(record(*state, "./app ./libtea.so").err, "a thread stopped in main");
}

static void assert_serves(struct fixture *fixture, struct outcome outcome)
{
    assert_status(outcome, 0);
    assert_null(strstr(outcome.err, "cannot record"));
    assert_string_equal(count_of(fixture, "leaf"), "100000");
    assert_status(run_shell(fixture, "test ! -s own.txt"), 0);
}

static void needs_no_new_descriptor_and_no_privilege(void **state)
{
    require_libdw();
    build(*state, compilers, HOOKS, "daemons.c");
    const char *const steps[] = {"close_all", "use_all", "drop"};
    for (size_t i = 0; i < PROFDB_COUNT(steps); i++)
        assert_serves(
            *state,
            run_shell(*state, format_text(*state,
                                          "rm -f t.trace; " NO_LEAK_CHECK
                                          "PROFDB_TRACE=t.trace ./app %s serve && "
                                          "chmod 600 t.trace && profdb import test.pdb t.trace",
                                          steps[i])));
}

static void needs_no_descriptor_at_all_under_record(void **state)
{
    require_libdw();
    if (emulated_recorder())
        skip_case(SKIP_BUILD, "qemu cannot map a file a second time with mremap");
    build(*state, compilers, HOOKS, "daemons.c");
    assert_serves(*state, record(*state, "env " NO_LEAK_CHECK "./app close_all use_all serve"));
    if (getuid()) {
        skip_part(SKIP_BUILD, "only root has privileges to drop");
        return;
    }
    assert_serves(*state, record(*state, "env " NO_LEAK_CHECK "./app detach close_all drop serve"));
    build(*state, compilers, HOOKS STATIC_RECORDER, "daemons.c");
    assert_status(run_shell(*state, "chmod 755 ."), 0);
    assert_serves(*state, record(*state, "setpriv --reuid 65534 ./app serve"));
    assert_serves(*state, record(*state, "env " NO_LEAK_CHECK "./app close_all drop exec serve"));
    /* Without the secret, that user gets no descriptor. */
    struct outcome refused =
        record(*state, "sh -c 'PROFDB_TRACE_SOCKET=${PROFDB_TRACE_SOCKET%:*}:0 " NO_LEAK_CHECK
                       "./app close_all drop exec serve'");
    assert_contains(refused.err, "cannot record");
    assert_string_equal(count_of(*state, "leaf"), "");
}

static void makes_no_trace_once_record_has_ended(void **state)
{
    build(*state, compilers, MACROS, "scopes.c");
    assert_status(record(*state, "sh -c 'export -p | grep PROFDB_TRACE > late; ./app nested'"), 0);
    assert_status(run_shell(*state, ". ./late && ./app nested && ! ls *.trace"), 0);
}

static void waits_for_a_daemon(void **state)
{
    require_libdw();
    build(*state, compilers, HOOKS, "daemons.c");
    struct outcome outcome = record(*state, "./app detach close_all serve");
    assert_serves(*state, outcome);
    assert_contains(outcome.err, "waiting for processes of ./app that are still recording");
    assert_string_equal(count_of(*state, "main"), "1");
    assert_string_equal(repairs_text(*state), "");
    assert_serves(*state, record(*state, "sh -c './app serve &'"));
}

static void does_not_wait_for_a_process_that_records_nothing(void **state)
{
    require_libdw();
    build(*state, compilers, HOOKS, "daemons.c");
    assert_serves(*state, record(*state, "sh -c 'sleep 600 & echo $! > pid; ./app serve'"));
    assert_status(run_shell(*state, "kill $(cat pid)"), 0);
}

static void imports_what_a_daemon_has_recorded_on_ctrl_c(void **state)
{
    require_libdw();
    struct fixture *fixture = *state;
    build(fixture, compilers, HOOKS, "daemons.c");
    const char *profdb = PROFDB_PROGRAM;
    struct process process = start_program(
        fixture, WORDS(profdb, "record", fixture->path, "./app", "serve", "detach", "linger"));
    for (int tries = 0; tries < 6000 && !strstr(captured_text(fixture, process.err), "waiting");
         tries++)
        usleep(10000);
    kill(process.pid, SIGINT);
    assert_serves(fixture, finish_program(fixture, process));
    assert_contains(repairs_text(fixture), "recording that stopped early");
    /* The daemon runs on unharmed. */
    assert_status(run_shell(fixture,
                            "touch stop; for i in $(seq 600); do test -e stopped && break; "
                            "sleep 0.1; done; test -e stopped && ! ls *.trace"),
                  0);
}

static void keeps_a_hole_ahead_of_the_data(void **state)
{
    build(*state, compilers, MACROS, "scopes.c");
    assert_records(*state,
                   "sh -c './app nested && fallocate -l 200M *.trace && for i in $(seq 600); do "
                   "test $(stat -c %s *.trace) -gt 400000000 && exit; sleep 0.1; done; false'",
                   "nested, .load, ..step, .step");
}

static void keeps_no_hole_in_a_trace_that_it_could_not_import(void **state)
{
    build(*state, compilers, MACROS, "scopes.c");
    assert_status(run_shell(*state, "profdb record new.pdb --strict -- ./app long_text"), 1);
    assert_status(run_shell(*state, "test $(stat -c %s *.trace) -lt 1000000"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(allocates_nothing_in_a_signal_handler),
        FIXTURE_TEST(leaves_with_a_plugin_that_is_unloaded),
        FIXTURE_TEST(needs_no_new_descriptor_and_no_privilege),
        FIXTURE_TEST(needs_no_descriptor_at_all_under_record),
        FIXTURE_TEST(leaves_a_host_that_is_not_position_independent),
        FIXTURE_TEST(allocates_nothing_in_a_handler_of_a_static_program),
        FIXTURE_TEST(sees_a_crash_after_a_plugin_with_its_own_recorder),
        FIXTURE_TEST(makes_no_trace_once_record_has_ended),
        FIXTURE_TEST(waits_for_a_daemon),
        FIXTURE_TEST(does_not_wait_for_a_process_that_records_nothing),
        FIXTURE_TEST(imports_what_a_daemon_has_recorded_on_ctrl_c),
        FIXTURE_TEST(keeps_a_hole_ahead_of_the_data),
        FIXTURE_TEST(keeps_no_hole_in_a_trace_that_it_could_not_import),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
