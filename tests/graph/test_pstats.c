/* Importing Python's cProfile and profile dumps. */
#include "support/reports.h"

/* Pieces of `marshal`. Lengths and numbers are one byte, in octal. */
#define INTEGER(n) "i" n "\0\0\0"
#define KEY(name) ")\3z\1~" INTEGER("\0") "z\1" name
#define ENTRY(calls, self, total) ")\5" INTEGER(calls) INTEGER(calls) INTEGER(self) INTEGER(total)

#define try_dump(fixture, bytes) \
    try_import_file(fixture, write_file(fixture, "dump", bytes, sizeof(bytes) - 1))

static void reads_cprofile(void **state)
{
    import_file(*state, DATA_DIR "/pstats/seed_sleep.prof");
    assert_query(*state, "SELECT calls, self, total FROM totals WHERE function = 'f1'",
                 "3|33491|613165339");
    assert_query(*state, "SELECT file, line FROM function WHERE name LIKE '%sleep>'", "-|-");
    assert_columns(*state, callers, "name calls estimated/self_estimated",
                   "f1 3 false/false, f1<f3 1 false/false, f1<f3<f4 1 false/false, f1<f2 2 "
                   "false/false, f1<f2<f4 2 false/false",
                   .selector = "f1");
}

static void methods_of_one_name_differ_by_line(void **state)
{
    import_file(*state, DATA_DIR "/pstats/pstats-same-name.pstats");
    assert_columns(
        *state, top, "name line calls/self/total",
        "__init__ 2 2/6000000/6000000, __init__ 4 1/5000000/8000000, go 5 1/1000000/12000000",
        .limit = 0);
}

static void an_edge_gives_all_its_calls_first(void **state)
{
    assert_ok(try_dump(*state, "{" KEY("f") ")\5" INTEGER("\1") INTEGER("\5") INTEGER("\2")
                                   INTEGER("\2") "{" KEY("f") ")\4" INTEGER("\4") INTEGER("\2")
                                       INTEGER("\1") INTEGER("\1") "00"));
    assert_columns(*state, graph, "relation calls/recursive",
                   "caller 4/-, function 5/4, callee 4/-", .limit = 0);
    assert_columns(*state, top, "outermost total_per_call", "1 2000000000", .limit = 0);
}

static void reads_the_profile_module_and_python_2(void **state)
{
    assert_ok(try_dump(
        *state, "{(\3\0\0\0t\4\0\0\0a.py" INTEGER("\7") "t\1\0\0\0f" ENTRY(
                    "\1", "\1",
                    "\3") "{0"
                          "(\3\0\0\0R\0\0\0\0" INTEGER(
                              "\11") "s\1\0\0\0g"
                                     ")\5l\1\0\0\0\2\0I\2\0\0\0\0\0\0\0f\0032.0f\0032.0"
                                     "{)\3R\0\0\0\0" INTEGER("\7") "R\1\0\0\0" INTEGER("\2") "00"));
    assert_columns(*state, tree, "name file calls/total",
                   "f a.py 1/3000000000, f>g a.py 2/2000000000", .limit = 0);
}

static void keeps_the_whole_entries_of_a_dump_that_ends_early(void **state)
{
    assert_ok(try_dump(*state, "{" KEY("f") ENTRY("\1", "\1", "\1") "{0" KEY("g") ")\5i"));
    assert_totals(*state, "wall", "f 1/1000000000/1000000000");
    assert_contains(repairs_text(*state), "ends early");
}

static void threads_do_not_inflate_the_run(void **state)
{
    import_file(*state, DATA_DIR "/pstats/cprofile-312-threads.pstats");
    assert_query(*state, "SELECT total FROM metric", "25000000");
    assert_columns(*state, top, "name total estimated",
                   "resize 15000000 false, result 25000000 true, (others: 9) 25000000 true",
                   .limit = 2);
    assert_contains(repairs_text(*state), "6 x record that cProfile mixed up");
    assert_contains(repairs_text(*state), "1 x total above the whole run's");
    assert_ok(try_dump(*state, "{" KEY("f") ENTRY("\1", "\3", "\1") "{00"));
    assert_contains(repairs_text(*state), "1 x record that cProfile mixed up");
}

static void sampled_lines_are_one_function_without_calls(void **state)
{
    import_file(*state, DATA_DIR "/pstats/python315-sampling-pstats.pstats");
    assert_report(*state, tree,
                  "<module> -/2000000/12000000, <module>>total -/5000000/10000000, "
                  "<module>>total>rate -/5000000/5000000",
                  .limit = 0);
    assert_string_equal(repairs_text(*state), "");
}

#define UNCOUNTED "i\377\377\377\377i\377\377\377\377"
#define SAMPLED(length, self, total) ")" length UNCOUNTED INTEGER(self) INTEGER(total)
#define CALL(self, total) ")\4" INTEGER("\1") INTEGER("\1") INTEGER(self) INTEGER(total)

/* pyinstrument gives f a total of 6: 4 beneath m, and 2 of those again beneath itself. */
static void pyinstruments_recursion_counts_once(void **state)
{
    /* clang-format off */
    assert_ok(try_dump(*state, "{"
        KEY("m") SAMPLED("\5", "\1", "\5") "{0"
        KEY("f") SAMPLED("\5", "\4", "\6") "{" KEY("m") SAMPLED("\4", "\2", "\4")
                                               KEY("f") SAMPLED("\4", "\2", "\2") "00"));
    /* clang-format on */
    assert_totals(*state, "wall", "f -/4000000000/4000000000, m -/1000000000/5000000000");
    assert_string_equal(repairs_text(*state), "");
}

/* m called two functions named c. The entry of the first, which called s, was overwritten. */
static void restores_the_callees_of_an_overwritten_entry(void **state)
{
    struct fixture *fixture = *state;
    /* clang-format off */
    const char dump[] = "{"
        KEY("m") ENTRY("\1", "\1", "\7") "{0"
        KEY("c") ENTRY("\1", "\1", "\1") "{" KEY("m") CALL("\1", "\1") "0"
        KEY("s") ENTRY("\1", "\5", "\5") "{" KEY("c") CALL("\5", "\5") "00";
    /* clang-format on */
    assert_ok(try_dump(fixture, dump));
    assert_columns(fixture, tree, "name total", "m 7000000000, m>c 6000000000, m>c>s 5000000000",
                   .limit = 0);
    fixture->options.strict = true;
    assert_fails(try_dump(fixture, dump), PROFDB_ERROR_INPUT, "calls that cProfile lost");
}

/* The same, but b called each c, and s called b again, as with sum() around a comprehension. */
static void restores_the_callees_beneath_a_caller_that_nests(void **state)
{
    /* clang-format off */
    assert_ok(try_dump(*state, "{"
        KEY("m") ENTRY("\1", "\1", "\12") "{0"
        KEY("b") ")\5" INTEGER("\1") INTEGER("\2") INTEGER("\6") INTEGER("\11")
            "{" KEY("m") CALL("\1", "\11") KEY("s") CALL("\5", "\5") "0"
        KEY("c") ENTRY("\1", "\1", "\1") "{" KEY("b") CALL("\1", "\1") "0"
        KEY("s") ENTRY("\1", "\1", "\6") "{" KEY("c") CALL("\1", "\6") "00"));
    /* clang-format on */
    assert_query(*state, "SELECT total FROM totals WHERE function = 'c'", "8000000000");
    assert_columns(*state, tree, "name total", "m 10000000000, m>b 9000000000, m>b>c … 8000000000",
                   .depth = 2);
}

/* The same, but m called the first c, and that called the second. */
static void an_overwritten_caller_makes_no_false_root(void **state)
{
    /* clang-format off */
    assert_ok(try_dump(*state, "{"
        KEY("m") ENTRY("\1", "\1", "\7") "{0"
        KEY("c") ENTRY("\1", "\5", "\5") "{" KEY("c") CALL("\5", "\5") "00"));
    /* clang-format on */
    assert_totals(*state, "wall", "c 1/5000000000/5000000000, m 1/1000000000/7000000000");
    assert_report(*state, tree, "m 1/2000000000/7000000000, m>c … -/5000000000/5000000000",
                  .depth = 1);
}

/* As with exec, which runs the program and is called again by its imports. */
static void a_recursive_root_keeps_its_total(void **state)
{
    /* clang-format off */
    assert_ok(try_dump(*state, "{"
        KEY("e") ")\5" INTEGER("\1") INTEGER("\2") INTEGER("\2") INTEGER("\7")
            "{" KEY("m") CALL("\1", "\1") "0"
        KEY("m") ENTRY("\1", "\1", "\6") "{" KEY("e") CALL("\1", "\6") "00"));
    /* clang-format on */
    assert_totals(*state, "wall", "e 2/2000000000/7000000000, m 1/1000000000/6000000000");
}

static void refuses_other_marshalled_data(void **state)
{
    assert_fails(try_dump(*state, "{" KEY("f") INTEGER("\1") "0"), PROFDB_ERROR_INPUT,
                 "five figures");
    assert_fails(try_dump(*state, "{)\3c"), PROFDB_ERROR_INPUT, "use `python -m cProfile`");
    assert_fails(try_dump(*state, "{)\3r\7\0\0\0"), PROFDB_ERROR_INPUT, "earlier value");
    assert_fails(try_dump(*state, "{\251\3r\0\0\0\0"), PROFDB_ERROR_INPUT, "a reference to a name");
    assert_fails(try_dump(*state, "{)\3u\377\377\377\177"), PROFDB_ERROR_LIMIT, "longer than");
    assert_fails(try_dump(*state, "{" KEY("f") ENTRY("\1", "\1", "\1") "{00more"),
                 PROFDB_ERROR_INPUT, "end of the file");
    assert_query(*state, "SELECT count(*) FROM run", "0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(reads_cprofile),
        FIXTURE_TEST(methods_of_one_name_differ_by_line),
        FIXTURE_TEST(an_edge_gives_all_its_calls_first),
        FIXTURE_TEST(reads_the_profile_module_and_python_2),
        FIXTURE_TEST(keeps_the_whole_entries_of_a_dump_that_ends_early),
        FIXTURE_TEST(threads_do_not_inflate_the_run),
        FIXTURE_TEST(sampled_lines_are_one_function_without_calls),
        FIXTURE_TEST(pyinstruments_recursion_counts_once),
        FIXTURE_TEST(restores_the_callees_of_an_overwritten_entry),
        FIXTURE_TEST(an_overwritten_caller_makes_no_false_root),
        FIXTURE_TEST(restores_the_callees_beneath_a_caller_that_nests),
        FIXTURE_TEST(a_recursive_root_keeps_its_total),
        FIXTURE_TEST(refuses_other_marshalled_data),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
