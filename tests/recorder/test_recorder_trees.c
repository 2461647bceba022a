/* Whatever a program does with its stack, the recorded tree is what it really called. */
#include "recorder/building.h"

#include <string.h>

#define ATTRIBUTES "SELECT function, attrs FROM calls WHERE attrs IS NOT NULL AND " LATEST_RUN
#define UNFINISHED_STACK                                                                   \
    "SELECT frame.function FROM calls AS last JOIN ancestors ON ancestors.call = last.id " \
    "JOIN calls AS frame ON frame.id = ancestor "                                          \
    "WHERE last.attrs ->> 'unfinished' AND last." LATEST_RUN " ORDER BY distance"

static void check_longjmp(struct fixture *fixture)
{
    assert_records(fixture, "./app to_larger_frame",
                   "main, .to_larger_frame, ..middle, ...jump, ..large, ...leaf");
    assert_query(fixture, ATTRIBUTES, "to_larger_frame|{\"landed\":1}");
    assert_records(fixture, "./app in_a_loop",
                   "main, .in_a_loop, ..middle, ...jump, ..middle, ...jump");
    assert_records(fixture, "./app from_a_table", "main, .from_a_table, ..first, ..second, ..leaf");
    assert_records(fixture, "./app within_recursion",
                   "main, .within_recursion, ..descend, ...descend, ....descend, .....descend, "
                   "......jump, ...leaf");
    assert_records(fixture, "./app then_a_callback",
                   "main, .then_a_callback, ..middle, ...jump, ..compare");
    assert_records(
        fixture, "./app among_stale_copies",
        "main, .among_stale_copies, ..litter, ...litter, ....litter, .....litter, ......jump, "
        "....leaf, ...leaf, ..litter, ...litter, ....litter, .....jump, ...leaf");
    assert_records(fixture, "./app no_jump", "main, .no_jump, ..fill, ...leaf, ..many, ...leaf");
}

static void follows_longjmp(void **state)
{
    require_libdw();
    with_each_build(*state, BOTH, "jumps.c", check_longjmp);
}

static void check_exceptions(struct fixture *fixture)
{
    assert_records(fixture, "./app through_frames",
                   "main, .through_frames, ..guarded, ...fail, ...Guard::~Guard, ....leaf, ..leaf");
    assert_records(fixture, "./app out_of_inlined",
                   "main, .out_of_inlined, ..validate, ...leaf, ...check, ..leaf, "
                   "..validate, ...leaf, ...check, ..leaf");
    assert_query(fixture, ATTRIBUTES, "out_of_inlined()|{\"caught\":1}");
    assert_records(fixture, "./app into_inlined",
                   "main, .into_inlined, ..forgiving, ...fail, ...leaf, ..leaf");
    assert_records(fixture, "./app within_recursion",
                   "main, .within_recursion, ..descend, ...descend, ....descend, .....descend, "
                   "......fail, ....leaf, ...leaf");
}

static void follows_exceptions(void **state)
{
    require_libdw();
    with_each_build(*state, BOTH, "exceptions.cpp", check_exceptions);
}

static void check_scopes(struct fixture *fixture)
{
    assert_records(fixture, "./app nested", "nested, .load, ..step, .step");
    assert_query(fixture, ATTRIBUTES, "step|{\"size\":1}, step|{\"size\":2}");
#ifdef PROFDB_HAVE_LIBDW
    assert_records(fixture, "./app jumping", "jumping, .attempt, ..step, .step");
#else
    assert_status(record(fixture, "./app jumping"), 0);
    assert_contains(repairs_text(fixture), "its end is a guess");
#endif
}

static void nests_scopes(void **state)
{
    with_each_build(*state, MACROS, "scopes.c", check_scopes);
}

static void check_scopes_among_hooks(struct fixture *fixture)
{
    assert_records(fixture, "./app nested", "main, .nested, ..load, ...step, ..step");
    assert_query(fixture, ATTRIBUTES, "step|{\"size\":1}, step|{\"size\":2}");
    assert_records(fixture, "./app jumping", "main, .jumping, ..attempt, ...step, ..step");
    assert_records(fixture, "./app quitting", "main, .quitting, ..step");
    assert_query(fixture, ATTRIBUTES, "quitting|{\"status\":0}, step|{\"size\":1}");
}

static void counts_a_function_with_a_hook_and_a_macro_once(void **state)
{
    require_libdw();
    with_each_build(*state, BOTH, "scopes.c", check_scopes_among_hooks);
}

static void keeps_threads_apart(void **state)
{
    require_libdw();
    build(*state, compilers, HOOKS " -O2", "processes.c");
    assert_status(record(*state, "./app threads"), 0);
    assert_query(*state,
                 "SELECT name, depth, count(*) FROM calls JOIN thread ON thread.id = calls.thread "
                 "WHERE function = 'leaf' GROUP BY thread ORDER BY name",
                 "one|1|20000, six|1|20000, two|1|20000");
    assert_records(*state, "./app thread_exit", "main, .thread_exit, quitter, .quit_thread");
}

static void follows_fork_exec_and_exit(void **state)
{
    require_libdw();
    build(*state, compilers, HOOKS " -O2", "processes.c");
    assert_records(*state, "./app forks",
                   "main, .forks, ..leaf, main, .forks, ..in_child, ...leaf");
    assert_query(*state, "SELECT count(DISTINCT pid) FROM thread", "2");
    assert_records(*state, "./app execs", "main, .execs, main, .leaf");
    assert_records(*state, "./app exits", "main, .exits, ..farewell, ...leaf");
    assert_records(*state, "sh -c './app leaf; ./app leaf'", "main, .leaf, main, .leaf");
}

static void follows_a_stack_past_its_first_limit(void **state)
{
    require_libdw();
    if (emulated_recorder() || SANITIZE[0])
        skip_case(SKIP_BUILD, "qemu and the sanitizers fix the size of the stack");
    build(*state, compilers, HOOKS, "processes.c");
    assert_records(
        *state, "sh -c 'ulimit -S -s 4096; ./app raises_stack_limit'",
        "main, .raises_stack_limit, ..sink, ...sink, ....sink, .....sink, ......sink, .......sink");
}

static void keeps_the_last_stack_of_a_program_that_died(void **state)
{
    require_libdw();
    build(*state, compilers, HOOKS " -O2", "processes.c");
    assert_status(record(*state, "./app crashes"), 1);
    assert_calls(*state, "main, .crashes, ..fault, ...leaf");
    assert_query(*state, UNFINISHED_STACK, "fault, crashes, main");
    assert_contains(repairs_text(*state), "3 x call still open");
    assert_status(record(*state, "./app killed"), 1);
    assert_query(*state, UNFINISHED_STACK, "killed, main");
}

/* Every handler ran one `note`, and nothing else has moved. */
static void check_handlers(struct fixture *fixture, const char *command, const char *spin_depths)
{
    struct outcome outcome = record(fixture, command);
    assert_status(outcome, 0);
    assert_string_equal(repairs_text(fixture), "");
    assert_query(fixture,
                 "SELECT count(*) FROM calls JOIN calls AS child ON child.parent = calls.id "
                 "WHERE calls.function = 'handler' AND calls." LATEST_RUN,
                 format_text(fixture, "%ld", strtol(outcome.out, NULL, 10)));
    assert_query(fixture,
                 "SELECT DISTINCT function, depth FROM calls WHERE function IN ('spin', 'leaf') "
                 "AND " LATEST_RUN " ORDER BY depth",
                 spin_depths);
}

static void places_signal_handlers(void **state)
{
    require_libdw();
    build(*state, compilers, HOOKS " -O2", "signals.c");
    assert_records(*state, "./app once", "main, .once, ..handler, ...note, ..leaf");
    assert_records(*state, "./app once alternate", "main, .once, ..handler, ...note, ..leaf");
    check_handlers(*state, "./app storm", "spin|2, leaf|3");
    check_handlers(*state, "./app storm alternate", "spin|2, leaf|3");
    /* ThreadSanitizer runs handlers from its own interceptors. */
    if (strstr(SANITIZE, "thread")) {
        skip_part(SKIP_BUILD, "a signal handler cannot be jumped out of under ThreadSanitizer");
        return;
    }
    check_handlers(*state, "./app timeouts", "spin|2, leaf|3");
    check_handlers(*state, "./app timeouts alternate", "spin|2, leaf|3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(follows_longjmp),
        FIXTURE_TEST(follows_exceptions),
        FIXTURE_TEST(nests_scopes),
        FIXTURE_TEST(counts_a_function_with_a_hook_and_a_macro_once),
        FIXTURE_TEST(keeps_threads_apart),
        FIXTURE_TEST(follows_fork_exec_and_exit),
        FIXTURE_TEST(follows_a_stack_past_its_first_limit),
        FIXTURE_TEST(keeps_the_last_stack_of_a_program_that_died),
        FIXTURE_TEST(places_signal_handlers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
