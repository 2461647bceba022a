/* A call that is suspended and resumed keeps its attributes, and only its own time. */
#include "recorder/building.h"

#include <string.h>

/* Times are in ms. */
#define CALLS(condition)                                                                           \
    "SELECT function, depth, (net + 1000) / 1000000, calls.attrs FROM calls JOIN call USING (id) " \
    "WHERE " LATEST_RUN " AND " condition " ORDER BY function, calls.attrs"
#define TASKS CALLS("function IN ('task', 'await')")
#define TWO_TASKS                                                      \
    "await|1|0|-, await|1|0|-, task|0|11|{\"before\":0,\"after\":0}, " \
    "task|0|12|{\"before\":1,\"after\":1}"

static void require_real_stacks(void)
{
    require_libdw();
    if (strstr(SANITIZE, "thread"))
        skip_case(SKIP_BUILD, "ThreadSanitizer must be told of each fiber");
}

static void assert_two_tasks(struct fixture *fixture, const char *name, int own_ms)
{
    assert_status(record(fixture, format_text(fixture, "./app %s", name)), 0);
    assert_string_equal(repairs_text(fixture), "");
    assert_query(fixture, TASKS, TWO_TASKS);
    assert_query(fixture, CALLS("function NOT IN ('task', 'await', '(suspended)')"),
                 format_text(fixture, "%s|0|%d|{\"done\":1}, other|1|100|-", name, own_ms));
    assert_status(run_shell(fixture, "profdb check test.pdb"), 0);
}

static void check_swapcontext(struct fixture *fixture)
{
    assert_two_tasks(fixture, "adjacent", 1100);
    assert_two_tasks(fixture, "on_the_stack", 1100);
}

static void follows_swapcontext(void **state)
{
    require_real_stacks();
    with_each_build(*state, MACROS, "fibers.c", check_swapcontext);
    with_each_build(*state, BOTH, "fibers.c", check_swapcontext);
}

static void keeps_true_times_beside_suspensions(void **state)
{
    require_real_stacks();
    build(*state, compilers, MACROS " -O2", "fibers.c");
    assert_status(record(*state, "./app adjacent"), 0);
    assert_query(*state,
                 "SELECT function, depth, (call.start + 1000) / 1000000, "
                 "(call.duration + 1000) / 1000000, (net + 1000) / 1000000 "
                 "FROM calls JOIN call USING (id) WHERE function <> 'await' ORDER BY id",
                 "adjacent|0|0|1123|1100, (suspended)|1|0|1|0, (suspended)|1|1|2|0, "
                 "other|1|3|100|100, (suspended)|1|1103|10|0, (suspended)|1|1113|10|0, "
                 "task|0|0|1113|11, (suspended)|2|1|1102|0, "
                 "task|0|1|1122|12, (suspended)|2|3|1110|0");
    assert_contains(run_shell(*state, "profdb top test.pdb 2>&1").out, "0 µs or 0% of run 1");
}

static void takes_off_the_system_calls_of_a_switch(void **state)
{
    require_real_stacks();
    build(*state, compilers, MACROS " -O2 -DSLOW_MASKS", "fibers.c");
    assert_status(record(*state, "./app ping_pong"), 0);
    assert_query(*state, "SELECT name, total < 20000000 FROM metric ORDER BY id", "net|1, wall|0");
}

static void follows_swapcontext_in_a_static_program(void **state)
{
    require_real_stacks();
    if (SANITIZE[0])
        skip_case(SKIP_BUILD, "a sanitized program cannot be linked statically");
    build(*state, compilers, BOTH " -O2 -static", "fibers.c");
    check_swapcontext(*state);
}

static void check_unseen(struct fixture *fixture)
{
    assert_two_tasks(fixture, "adjacent", 100);
}

static void follows_other_switches_by_the_stack_pointer(void **state)
{
    require_real_stacks();
    with_each_build(*state, MACROS " -DUNSEEN", "fibers.c", check_unseen);
    with_each_build(*state, BOTH " -DUNSEEN", "fibers.c", check_unseen);
}

static void follows_a_fiber_to_another_thread(void **state)
{
    require_real_stacks();
    build(*state, compilers, BOTH " -O2", "fibers.c");
    assert_status(record(*state, "./app migrating"), 0);
    assert_string_equal(repairs_text(*state), "");
    assert_query(*state, TASKS, TWO_TASKS);
}

static void ends_an_abandoned_fiber_where_it_last_ran(void **state)
{
    require_real_stacks();
    build(*state, compilers, BOTH " -O2", "fibers.c");
    assert_status(record(*state, "./app abandoned"), 0);
    assert_string_equal(repairs_text(*state), "");
    assert_query(*state, CALLS("function IN ('task', 'abandoned')"),
                 "abandoned|0|400|-, task|0|1|{\"before\":0}, task|0|1|{\"before\":0}, "
                 "task|0|1|{\"before\":0}");
    assert_query(*state, "SELECT lane FROM thread ORDER BY lane", "0, 1");
}

static void counts_a_thread_whose_calls_are_all_in_fibers(void **state)
{
    require_real_stacks();
    build(*state, compilers, MACROS " -O2", "fibers.c");
    assert_contains(run_shell(*state, "profdb record test.pdb --only task ./app adjacent").out,
                    " in 1 thread,");
}

static void gives_a_forked_child_the_suspended_calls(void **state)
{
    require_real_stacks();
    build(*state, compilers, BOTH " -O2", "fibers.c");
    assert_status(record(*state, "./app forking"), 0);
    assert_query(
        *state, CALLS("function = 'task'"),
        "task|0|11|{\"before\":0,\"after\":0}, task|0|10|{\"inherited\":true,\"after\":0}");
    assert_query(*state, "SELECT DISTINCT calls FROM totals WHERE function <> '(suspended)'", "1");
}

static void marks_the_fiber_that_was_running_at_a_crash(void **state)
{
    require_real_stacks();
    build(*state, compilers, BOTH " -O2", "fibers.c");
    assert_status(record(*state, "./app crashing"), 1);
    assert_query(*state, "SELECT function FROM calls WHERE attrs ->> 'unfinished'", "fail");
}

#define ATTRIBUTES \
    "SELECT function, attrs FROM calls WHERE attrs IS NOT NULL AND " LATEST_RUN " ORDER BY id"

static void check_coroutines(struct fixture *fixture)
{
    assert_status(record(fixture, "./app 1"), 0);
    assert_null(strstr(repairs_text(fixture), "attribute"));
    assert_query(fixture, ATTRIBUTES, "request(int)|{\"before\":0,\"after\":0,\"noted\":0}");
    assert_status(record(fixture, "./app 2"), 0);
    assert_contains(repairs_text(fixture), "x attribute that a coroutine may have set");
    assert_query(fixture, ATTRIBUTES " LIMIT 1", "request(int)|{\"before\":0}");
    assert_null(strstr(query_text(fixture, ATTRIBUTES), "after"));
}

static void gives_a_coroutine_its_attributes_or_drops_them(void **state)
{
    require_libdw();
    with_each_build(*state, MACROS " -std=c++20", "coroutines.cpp", check_coroutines);
    with_each_build(*state, MACROS " -std=c++20 -DFIRST_SUSPENSION=suspend_always",
                    "coroutines.cpp", check_coroutines);
}

static void assert_resuming(struct fixture *fixture, const char *name, const char *attributes,
                            int dropped)
{
    assert_status(record(fixture, format_text(fixture, "./app %s", name)), 0);
    assert_query(fixture, ATTRIBUTES,
                 format_text(fixture, "own_helpers()|{\"got\":0}%s", attributes));
    assert_contains(repairs_text(fixture), format_text(fixture, "%d x attribute that", dropped));
}

static void check_resuming(struct fixture *fixture)
{
    assert_resuming(fixture, "awaits_in_macro", "", 1);
    assert_resuming(fixture, "loops", ", loops(int)|{\"got\":1}", 2);
    assert_resuming(fixture, "uses_helpers", "", 1);
    assert_query(fixture, CALLS("function LIKE 'uses_helpers%'") " LIMIT 1",
                 "uses_helpers(int)|1|2|-");
    assert_contains(repairs_text(fixture), "call of a coroutine that was suspended");
}

static void check_eager(struct fixture *fixture)
{
    const char *const names[] = {"transfers", "once"};
    for (size_t i = 0; i < PROFDB_COUNT(names); i++) {
        assert_status(record(fixture, format_text(fixture, "./app %s", names[i])), 0);
        assert_query(fixture, ATTRIBUTES, "own_helpers()|{\"got\":0}");
        assert_contains(repairs_text(fixture), "1 x attribute that");
    }
}

static void gives_a_coroutine_nothing_of_another_call(void **state)
{
    require_libdw();
    with_each_build(*state, MACROS " -std=c++20", "resuming.cpp", check_resuming);
    with_each_build(*state, MACROS " -std=c++20 -DFIRST_SUSPENSION=suspend_never", "resuming.cpp",
                    check_eager);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(follows_swapcontext),
        FIXTURE_TEST(keeps_true_times_beside_suspensions),
        FIXTURE_TEST(takes_off_the_system_calls_of_a_switch),
        FIXTURE_TEST(follows_swapcontext_in_a_static_program),
        FIXTURE_TEST(follows_other_switches_by_the_stack_pointer),
        FIXTURE_TEST(follows_a_fiber_to_another_thread),
        FIXTURE_TEST(ends_an_abandoned_fiber_where_it_last_ran),
        FIXTURE_TEST(counts_a_thread_whose_calls_are_all_in_fibers),
        FIXTURE_TEST(gives_a_forked_child_the_suspended_calls),
        FIXTURE_TEST(marks_the_fiber_that_was_running_at_a_crash),
        FIXTURE_TEST(gives_a_coroutine_its_attributes_or_drops_them),
        FIXTURE_TEST(gives_a_coroutine_nothing_of_another_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
