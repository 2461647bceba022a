/* A call that is suspended and resumed keeps its attributes, and only its own time. */
#include "recorder/building.h"

#include <string.h>

/* Times are in ms. */
#define CALLS(condition)                                                                      \
    "SELECT function, depth, (duration + 1000) / 1000000, attrs FROM calls WHERE " LATEST_RUN \
    " AND " condition " ORDER BY function, attrs"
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
    assert_query(fixture, CALLS("function NOT IN ('task', 'await')"),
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

static void gives_a_forked_child_the_suspended_calls(void **state)
{
    require_real_stacks();
    build(*state, compilers, BOTH " -O2", "fibers.c");
    assert_status(record(*state, "./app forking"), 0);
    assert_query(
        *state, CALLS("function = 'task'"),
        "task|0|11|{\"before\":0,\"after\":0}, task|0|10|{\"inherited\":true,\"after\":0}");
    assert_query(*state, "SELECT DISTINCT calls FROM totals", "1");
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
    assert_string_equal(repairs_text(fixture), "");
    assert_query(fixture, ATTRIBUTES, "request(int)|{\"before\":0,\"after\":0,\"noted\":0}");
    assert_status(record(fixture, "./app 2"), 0);
    assert_contains(repairs_text(fixture), "4 x attribute set in a coroutine");
    assert_query(fixture, ATTRIBUTES, "request(int)|{\"before\":0}, request(int)|{\"before\":1}");
}

static void gives_a_coroutine_its_attributes_or_drops_them(void **state)
{
    require_libdw();
    with_each_build(*state, MACROS " -std=c++20", "coroutines.cpp", check_coroutines);
    with_each_build(*state, MACROS " -std=c++20 -DFIRST_SUSPENSION=suspend_always",
                    "coroutines.cpp", check_coroutines);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(follows_swapcontext),
        FIXTURE_TEST(follows_swapcontext_in_a_static_program),
        FIXTURE_TEST(follows_other_switches_by_the_stack_pointer),
        FIXTURE_TEST(follows_a_fiber_to_another_thread),
        FIXTURE_TEST(ends_an_abandoned_fiber_where_it_last_ran),
        FIXTURE_TEST(gives_a_forked_child_the_suspended_calls),
        FIXTURE_TEST(marks_the_fiber_that_was_running_at_a_crash),
        FIXTURE_TEST(gives_a_coroutine_its_attributes_or_drops_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
