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
        FIXTURE_TEST(refuses_other_marshalled_data),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
