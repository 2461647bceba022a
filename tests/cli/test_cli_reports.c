/* Each report through the command: its options reach the library, and its table reads well. */
#include "support/command.h"

#include <string.h>

#define CALL(name, library, start, duration, args)                               \
    "{\"ph\":\"X\",\"name\":\"" name "\",\"cat\":\"" library "\",\"ts\":" #start \
    ",\"dur\":" #duration ",\"pid\":1,\"tid\":1,\"args\":{" args "}}\n"

/* clang-format off */
static const char example[] =
    CALL("main", "app", 0, 100, "")
      CALL("f", "app", 10, 40, "\"n\":2")
        CALL("g", "libg", 12, 8, "")
          CALL("h", "libg", 14, 4, "")
        CALL("f", "app", 25, 20, "\"n\":1")
          CALL("g", "libg", 30, 10, "")
      CALL("a", "app", 55, 40, "")
        CALL("f", "app", 60, 30, "\"n\":1,\"why\":\"a retry\"")
          CALL("g", "libg", 65, 20, "")
            CALL("h", "libg", 70, 10, "");
/* clang-format on */

static const char *succeed(struct outcome outcome)
{
    assert_status(outcome, 0);
    return outcome.out;
}

#define ASK(command, ...) \
    succeed(PROFDB_COMMAND(*state, command, ((struct fixture *)*state)->path, ##__VA_ARGS__))

static void top_is_a_flat_table(void **state)
{
    import_text(*state, example);
    assert_string_equal(
        ASK("top", "--by", "library"),
        "wall: 100 µs in total\n"
        "\n"
        "   self      %    total       %  calls  outermost  self/call  total/call  name\n"
        "62.0 µs  62.0%   100 µs  100.0%      1          1    62.0 µs      100 µs  app\n"
        "38.0 µs  38.0%  38.0 µs   38.0%      3          3    12.7 µs     12.7 µs  libg\n");
    assert_contains(ASK("top", "g", "--under", "a", "--format", "json"),
                    "\"metric\":\"wall\",\"unit\":\"ns\",\"total\":20000,");
    assert_contains(ASK("top", "--exclude", "n=1", "--exclude", "h"), "wall: 46.0 µs");
}

static void trees_have_guides(void **state)
{
    import_text(*state, example);
    assert_string_equal(ASK("tree", "f"), "wall: 70.0 µs in total\n"
                                          "\n"
                                          "  total       %     self  calls  name\n"
                                          "70.0 µs  100.0%  22.0 µs      2  f\n"
                                          "28.0 µs   40.0%  14.0 µs      2  ├─g\n"
                                          "14.0 µs   20.0%  14.0 µs      2  │ └─h\n"
                                          "20.0 µs   28.6%  10.0 µs      1  └─f\n"
                                          "10.0 µs   14.3%  10.0 µs      1    └─g\n");
    assert_contains(ASK("tree", "f", "--split", "n"), "  f[n=2]\n");
    assert_contains(ASK("callers", "f", "--fold-recursion"), "22.0 µs      2  ├─main\n");
    assert_contains(ASK("callers", "h", "--flat"), "      1  a\n");
}

static void single_calls_show_their_attributes(void **state)
{
    import_text(*state, example);
    assert_contains(ASK("breakdown", "f", "n"), "50.0 µs  71.4%");
    assert_contains(ASK("breakdown", "f"), "1        0  why\n");
    assert_contains(ASK("calls", "f", "--from", "55us"), "f  n=1 why=\"a retry\"\n");
    assert_contains(ASK("backtrace", "10"), "0.000055 s   40.0 µs  10.0 µs  a\n");
}

static void a_breakdown_takes_several_keys_and_draws_ranges(void **state)
{
    import_text(*state, example);
    assert_contains(ASK("breakdown", "f", "n", "why", "--sort", "p99"), "  1, a retry\n");
    const char *json = ASK("breakdown", "f", "why", "n", "--format", "json");
    assert_contains(json, "\"value\":[\"a retry\",1]");
    assert_contains(json, "\"value\":[null,");
    assert_contains(ASK("breakdown", "f", "n", "why", "--buckets", "1", "--format", "json"),
                    ")\",\"a retry\"],\"low\":");
    assert_contains(ASK("breakdown", "f", "n", "--buckets", "1"), "████████████████  [");
}

static void tables_show_the_details_of_clang(void **state)
{
    /* clang-format off */
    import_text(*state,
        CALL("ExecuteCompiler", "", 0, 100, "")
          CALL("Source", "", 10, 40, "\"detail\":\"/usr/bin/../include/./a.h\"")
            CALL("Source", "", 20, 10, "\"detail\":\"/usr/lib/gcc/x86_64-linux-gnu/12/include/b.h\""));
    /* clang-format on */
    assert_contains(ASK("tree"), "└─Source[detail=/usr/include/a.h]\n");
    assert_contains(ASK("tree"), "└─Source[detail=…/12/include/b.h]\n");
    assert_contains(ASK("callers", "Source"), "  Source[detail=/usr/include/a.h]\n");
    assert_contains(ASK("breakdown", "Source", "detail"), "  /usr/include/a.h\n");
    assert_contains(ASK("tree", "--split", ""), "  └─Source\n");
    assert_contains(ASK("tree", "--format", "json"), "\"name\":\"Source\",");
    assert_contains(ASK("breakdown", "Source", "detail", "--format", "csv"),
                    "/usr/bin/../include/./a.h");
    assert_contains(ASK("tree", "--depth", "1"), "└─Source[detail=/usr/include/a.h] …\n");
    assert_contains(ASK("breakdown", "Source", "function", "detail"), "  function, detail\n");

    /* clang-format off */
    import_text(*state,
        CALL("ExecuteCompiler", "", 0, 100, "")
          CALL("Source", "", 10, 40, "\"detail\":\"src/../../inc/./a.h\"")
          CALL("Source", "", 60, 10, "\"detail\":\"/usr/bin/../include/c++/vector\""));
    /* clang-format on */
    assert_contains(ASK("tree"), "─Source[detail=../inc/a.h]\n");
    assert_contains(ASK("top", "detail=/usr/include/c++/vector"), "detail~*/include/c++/vector");

    import_text(*state, CALL("serve", "", 0, 100, "\"detail\":\"/static/../secret\""));
    assert_contains(ASK("tree"), "  serve\n");
    assert_contains(ASK("breakdown", "serve", "detail"), "  /static/../secret\n");
}

static void graph_reads_as_gprof_does(void **state)
{
    import_text(*state, example);
    assert_contains(ASK("graph"), "──\n"
                                  "               10.0 µs   10.0 µs  20.0 µs      1      f [2]\n"
                                  "               10.0 µs   20.0 µs  30.0 µs    1/2      a [3]\n"
                                  "               12.0 µs   28.0 µs  40.0 µs    1/2      main [1]\n"
                                  "[2]     70.0%  32.0 µs   38.0 µs  70.0 µs    2+1  f [2]\n"
                                  "               24.0 µs   14.0 µs  38.0 µs    3/3      g [4]\n");
}

static void only_a_table_has_a_default_cut(void **state)
{
    const char *folded = "";
    for (int i = 1; i <= 200; i++)
        folded = format_text(*state, "%smain;f%d %d\n", folded, i, i == 1 ? 1 : 100);
    import_text(*state, folded);
    assert_contains(ASK("top"), "(others: 176)\n\ncut to 25; --limit 0 shows all\n");
    assert_contains(ASK("tree"), "└─(others: 200)\n\ncut below 1%");
    assert_contains(ASK("top", "--limit", "0"), "  f1\n");
    assert_contains(ASK("tree", "--min", "0"), "└─f1\n");
    assert_contains(ASK("top", "--format", "csv"), "\nf1,");
    assert_contains(ASK("tree", "--format", "json"), "\"name\":\"f1\",");
    assert_null(strstr(ASK("top", "-n", "3"), "cut to"));
}

static void notes_leave_csv_clean(void **state)
{
    struct fixture *fixture = *state;
    import_text(fixture, example);
    import_text(fixture, example);
    struct outcome diff = PROFDB_COMMAND(fixture, "diff", fixture->path, "--format", "csv");
    assert_contains(diff.err, "profdb: note: old is run 1");
    assert_null(strstr(diff.out, "old is"));
}

static void the_gate_exits_with_3(void **state)
{
    struct fixture *fixture = *state;
    import_text(fixture, "main;f 100\nmain;g 900\n");
    import_text(fixture, "main;f 150\nmain;g 900\n");
    struct outcome diff = PROFDB_COMMAND(fixture, "diff", fixture->path, "--fail-above", "10%");
    assert_status(diff, 3);
    assert_contains(diff.out, "samples: 1,000 → 1,050 in total (+5.0%)\n"
                              "\n"
                              "change       %    old    new  in self  name\n"
                              "   +50  +50.0%    100    150      +50  f !\n"
                              "   +50   +5.0%  1,000  1,050        0  main\n");
    assert_string_equal(diff.err, "profdb: 1 total has grown by more than 10%\n");
    assert_contains(ASK("diff", "2", "1", "f", "--fail-above", "10%"), "-33.3%");
    assert_contains(PROFDB_COMMAND(fixture, "diff", fixture->path, "1").err, "name both");
}

static void history_runs_and_sql_are_tables_too(void **state)
{
    struct fixture *fixture = *state;
    fixture->options.name = "r";
    fixture->options.labels = WORDS("branch=main");
    import_text(fixture, "main;f 50\n");
    import_text(fixture, "main;f 200\n");
    assert_contains(ASK("history", "f"), " 50  ████              r     branch=main\n");
    assert_contains(ASK("history", "f"), "200  ████████████████  r     branch=main\n");
    assert_contains(ASK("runs"), "  2  r     stacks  ");
    assert_string_equal(ASK("sql", "SELECT function, self, NULL AS no FROM totals WHERE self > 0"),
                        "function  self  no\n"
                        "f           50   -\n"
                        "f          200   -\n");
}

static void an_option_is_named_as_it_would_be_typed(void **state)
{
    struct fixture *fixture = *state;
    import_text(fixture, "main;f 50\n");
    assert_contains(PROFDB_COMMAND(fixture, "tree", fixture->path, "--depth", "x").err, "--depth ");
    assert_contains(PROFDB_COMMAND(fixture, "sql", fixture->path,
                                   "SELECT * FROM profdb_tree(NULL, '{\"depth\": \"x\"}')")
                        .err,
                    "`depth` ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(top_is_a_flat_table),
        FIXTURE_TEST(trees_have_guides),
        FIXTURE_TEST(single_calls_show_their_attributes),
        FIXTURE_TEST(a_breakdown_takes_several_keys_and_draws_ranges),
        FIXTURE_TEST(tables_show_the_details_of_clang),
        FIXTURE_TEST(graph_reads_as_gprof_does),
        FIXTURE_TEST(only_a_table_has_a_default_cut),
        FIXTURE_TEST(notes_leave_csv_clean),
        FIXTURE_TEST(the_gate_exits_with_3),
        FIXTURE_TEST(history_runs_and_sql_are_tables_too),
        FIXTURE_TEST(an_option_is_named_as_it_would_be_typed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
