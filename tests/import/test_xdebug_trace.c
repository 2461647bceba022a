/* Xdebug's function traces. */
#include "support/fixture.h"

#define HEADER "Version: 3.2.0\nFile format: 4\nTRACE START [2024-05-01 12:00:00.250000]\n"
#define FOOTER "\t\t\t0.000100\t400\nTRACE END   [2024-05-01 12:00:00.250100]\n\n"

/* Times are two digits of microseconds. The reader goes by numbers, so every level is 1. */
#define ENTER_WITH(number, time, name, values) \
    "1\t" #number "\t0\t0.0000" #time "\t400\t" name "\t1\t\t/a.php\t3\t" values "\n"
#define ENTER(number, time, name) ENTER_WITH(number, time, name, "0")
#define EXIT(number, time) "1\t" #number "\t1\t0.0000" #time "\t400\n"
#define RETURN(number, value) "1\t" #number "\tR\t\t\t" value "\n"

/* clang-format off */
static const char simple[] = HEADER
    ENTER(0, 10, "{main}")
    ENTER_WITH(1, 20, "price", "2\t700\t'USD'")
    "2\t2\t0\t0.000021\t400\tstrlen\t0\t\t/a.php\t4\t1\t'USD'\n" EXIT(2, 23) RETURN(2, "3")
    "2\t\tA\t\t\t\t\t\t/a.php\t4\t$n = ['a\nb' => 3]\n"
    EXIT(1, 30) RETURN(1, "2.5")
    "2\t3\t0\t0.000040\t400\trequire\t1\t/b.php\t/a.php\t5\t0\n" EXIT(3, 41)
    "2\t4\t0\t0.000042\t400\teval\t1\t'f(\\'x\\');'\t/a.php\t6\t0\n" EXIT(4, 43)
    EXIT(0, 50) FOOTER;

static const char fibers[] = HEADER
    ENTER(1, 10, "Fiber->start") ENTER(2, 11, "task") ENTER(3, 12, "Fiber::suspend") EXIT(1, 13)
    ENTER(4, 20, "Fiber->resume") EXIT(3, 21) ENTER(5, 22, "work") EXIT(5, 25) EXIT(2, 26)
    EXIT(4, 27) FOOTER;

static const char started_and_stopped[] = HEADER
    EXIT(7, 10) RETURN(7, "'/tmp/t.xt'") ENTER(8, 20, "f") EXIT(8, 30) EXIT(6, 31)
    ENTER(9, 90, "xdebug_stop_trace") FOOTER;
/* clang-format on */

static void reads_calls_with_their_values(void **state)
{
    import_text(*state, simple);
    assert_query(*state, "SELECT function, library, depth, duration, attrs FROM calls ORDER BY id",
                 "{main}|-|0|40000|-, "
                 "price|-|1|10000|{\"arg1\":700,\"arg2\":\"USD\",\"retval\":2.5}, "
                 "strlen|php:internal|2|2000|{\"arg1\":\"USD\",\"retval\":3}, "
                 "require|-|1|1000|{\"arg1\":\"/b.php\"}, eval|-|1|1000|{\"arg1\":\"f('x');\"}");
    assert_string_equal(repairs_text(*state), "1 x assignment: left out");
}

static void types_values(void **state)
{
    static const char *const cases[][2] = {
        {"-3", "-3"},
        {"1.0E+25", "1.0E+25"},
        {"-INF", "\"-INF\""},
        {"TRUE", "true"},
        {"NULL", "null"},
        {"'12'", "\"12\""},
        {"'a\\'b\\\\c\\t\\n\\033'", "\"a'b\\\\c\\t\\n\\u001b\""},
        {"'caf\xc3'...", "\"caf...\""},
        {"[]", "[]"},
        {"[0 => 1, 1 => [0 => 'a, b]'], ...]", "[1,[\"a, b]\"],\"...\"]"},
        {"array (0 => 1, 2 => FALSE)", "{\"0\":1,\"2\":false}"},
        {"['it\\'s' => [...], 'a\tb\nc' => 2]", "{\"it's\":[\"...\"],\"a\\tb\\nc\":2}"},
        {"class A\\B { public ?int $n = 1; private ${P}me = ... }",
         "{\"__class\":\"A\\\\B\",\"n\":1,\"{P}me\":\"...\"}"},
        {"class Closure {  }", "{\"__class\":\"Closure\"}"},
        {"[0 => enum Suit::Hearts('h)'), 1 => enum Side::Left]",
         "[\"Suit::Hearts\",\"Side::Left\"]"},
        {"resource(5) of type (persistent stream)", "\"resource(5) of type (persistent stream)\""},
        {"[0 => 1", "\"[0 => 1\""},
        {"???\t5", "5"},
        {"$size = 5", "5"},
    };
    for (size_t i = 0; i < PROFDB_COUNT(cases); i++) {
        import_text(*state,
                    format_text(*state,
                                HEADER ENTER_WITH(0, 10, "f", "3\t%s\t7\t???") EXIT(0, 20) FOOTER,
                                cases[i][0]));
        assert_query(*state, "SELECT attrs FROM call ORDER BY id DESC LIMIT 1",
                     format_text(*state, "{\"arg1\":%s,\"arg2\":7}", cases[i][1]));
    }
}

static void puts_a_fiber_under_whoever_resumes_it(void **state)
{
    import_text(*state, fibers);
    assert_query(*state, "SELECT function, depth, duration / 1000 FROM calls ORDER BY id",
                 "Fiber->start|0|3, task|1|2, Fiber::suspend|2|1, "
                 "Fiber->resume|0|7, task|1|5, Fiber::suspend|2|0, work|2|3");
}

static void takes_a_trace_of_part_of_a_request(void **state)
{
    ((struct fixture *)*state)->options.strict = true;
    import_text(*state, started_and_stopped);
    assert_totals(*state, "wall", "f 1/10000/10000, xdebug_stop_trace 1/10000/10000");
}

static void keeps_appended_traces_apart(void **state)
{
    import_text(*state, HEADER ENTER(0, 10, "f") EXIT(0, 20) FOOTER
                "Version: 3.2.0\nFile format: 4\nTRACE START [2024-05-01 12:00:01.250000]\n" ENTER(
                    0, 10, "g") EXIT(0, 15) FOOTER);
    assert_query(*state, "SELECT function, start, depth FROM calls ORDER BY id",
                 "f|0|0, g|1000000000|0");
    assert_query(*state, "SELECT count(*) FROM thread", "2");
}

static void keeps_what_is_whole_of_a_cut_trace(void **state)
{
    import_text(*state, HEADER ENTER(0, 10, "f") ENTER(1, 20, "g") EXIT(1, 30) "1\t1\tR\t\t\t12");
    assert_query(*state, "SELECT function, duration, attrs FROM calls ORDER BY id",
                 "f|20000|-, g|10000|-");
    assert_contains(repairs_text(*state), "1 x file that ends early");
}

static void names_the_setting_for_other_formats(void **state)
{
    assert_fails(try_import_text(*state, "TRACE START [2024-05-01 12:00:00.250000]\n"
                                         "    0.0005     409784   -> {main}() /a.php:0\n"),
                 PROFDB_ERROR_INPUT, "xdebug.trace_format=1");
    assert_fails(try_import_text(*state, "<table dir='ltr' class='xdebug-trace'>\n<tr></tr>\n"),
                 PROFDB_ERROR_INPUT, "xdebug.trace_format=1");
}

static void refuses_damage(void **state)
{
    static const char *const cases[][2] = {
        {HEADER ENTER(0, 10, "f") "oops\n" EXIT(0, 20) FOOTER, "5: expected a record"},
        {HEADER ENTER(0, 1x, "f") FOOTER, "expected a time in seconds"},
        {HEADER "1\t0\t0\t0.1\t400\tf\n" FOOTER, "fewer than its 10 fields"},
        {HEADER ENTER(0, 10, "f") EXIT(4, 20) FOOTER, "call 4 exits, but is not open"},
        {HEADER ENTER_WITH(0, 10, "f", "1\t['a") EXIT(0, 20) FOOTER, "key of an array"},
        {HEADER FOOTER, ""},
    };
    for (size_t i = 0; i < PROFDB_COUNT(cases); i++)
        assert_fails(try_import_text(*state, cases[i][0]), PROFDB_ERROR_INPUT, cases[i][1]);
    ((struct fixture *)*state)->options.format = "xdebug-trace";
    assert_fails(try_import_text(*state, ""), PROFDB_ERROR_INPUT, "");
    assert_query(*state, "SELECT count(*) FROM run", "0");
}

static void reads_a_real_trace(void **state)
{
    import_file(*state, DATA_DIR "/xdebug-trace/shop-trace.xt.gz");
    const char *totals = totals_text(*state, "wall");
    assert_contains(totals, "Shop\\bundle_cost 41/293000/1159000");
    assert_contains(totals, "Shop\\order_lines 160/549000/7854000");
    assert_contains(totals, "{main} 1/4742000/18898000");
    assert_query(*state,
                 "SELECT json_extract(attrs, '$.retval.cents') FROM calls WHERE function = "
                 "'Shop\\Money->plus' "
                 "ORDER BY id LIMIT 2",
                 "21, 43");
    assert_string_equal(repairs_text(*state), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(reads_calls_with_their_values),
        FIXTURE_TEST(types_values),
        FIXTURE_TEST(puts_a_fiber_under_whoever_resumes_it),
        FIXTURE_TEST(takes_a_trace_of_part_of_a_request),
        FIXTURE_TEST(keeps_appended_traces_apart),
        FIXTURE_TEST(keeps_what_is_whole_of_a_cut_trace),
        FIXTURE_TEST(names_the_setting_for_other_formats),
        FIXTURE_TEST(refuses_damage),
        FIXTURE_TEST(reads_a_real_trace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
