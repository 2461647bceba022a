/* The commands of docs/guide.md run, and select the calls that the page says they do. Times are
 * never compared, since they differ from run to run. */
#include "recorder_toolchain.h"
#include "support/command.h"

#define PAGE "'" SOURCE_DIR "/docs/guide.md'"
#define PROGRAM "'" SOURCE_DIR "/docs/examples/guide/orders.c'"

/* Runs the page's lines that start with "$ ", in order, against this build. */
static void follow_the_guide(struct fixture *fixture)
{
    const char *const compilers[][2] = {COMPILERS};
    const char *script = format_text(fixture,
                                     "set -e; cp -r " PROGRAM " '" SOURCE_DIR "/examples' .\n"
                                     "cc() { command %s " SANITIZE " -I'" SOURCE_DIR "/include' "
                                     "-L'" BUILD_DIR "' -Wl,-rpath,'" BUILD_DIR "' \"$@\"; }\n"
                                     "eval \"$(sed -n 's/^\\$ //p' " PAGE ")\"",
                                     compilers[0][0]);
    assert_status(run_shell(fixture, script), 0);
}

/* Runs the one command of the page that contains `words` again, with `more` options. Gives the
 * named columns of its rows, in the order of their text because the report's order follows time. */
static const char *rows_of(struct fixture *fixture, const char *words, const char *more,
                           const char *columns)
{
    struct outcome outcome = run_shell(
        fixture, format_text(fixture,
                             "set -e; command=$(sed -n 's/^\\$ //p' " PAGE " | grep -F -- '%s')\n"
                             "eval \"$command %s --format csv\" > rows.csv\n"
                             "sqlite3 -init /dev/null :memory: '.import --csv rows.csv rows' "
                             "\"SELECT group_concat(line, ', ') "
                             "FROM (SELECT %s AS line FROM rows ORDER BY 1)\"",
                             words, more, columns));
    assert_status(outcome, 0);
    return outcome.out;
}

#define NAME_AND_CALLS "name || ' ' || calls"
#define assert_rows_before(words, columns, rows) \
    assert_string_equal(rows_of(*state, words, "--run before", columns), rows "\n")

static void the_commands_select_what_the_guide_says(void **state)
{
    follow_the_guide(*state);
    assert_rows_before("profdb top", NAME_AND_CALLS,
                       "download 36, import_batch 36, main 1, parse 36, sort 37, summarize 1");
    assert_rows_before("profdb tree orders.pdb --min", NAME_AND_CALLS,
                       "download 36, import_batch 36, main 1, parse 36, sort 1, sort 36, "
                       "summarize 1");
    assert_rows_before("profdb callers", NAME_AND_CALLS,
                       "import_batch 36, main 1, main 36, sort 37, summarize 1");
    assert_rows_before("profdb calls", "count(*) || ' ' || attrs", "9 {\"count\":8000}");
    assert_rows_before("profdb backtrace", "count(*)", "3");
    assert_rows_before("import_batch source", NAME_AND_CALLS, "phone 12, warehouse 12, web 12");
    assert_rows_before("and source=warehouse", NAME_AND_CALLS,
                       "download 12, import_batch 12, parse 12, sort 12");
    assert_rows_before("and source!=warehouse", NAME_AND_CALLS,
                       "download 24, import_batch 24, parse 24, sort 24");
    assert_rows_before("count --under", NAME_AND_CALLS, "1000 3, 2000 3, 4000 3, 8000 3");
    assert_string_equal(
        rows_of(*state, "profdb diff orders", "", "name || ' ' || (calls - old_calls)"),
        "download 0, import_batch 0, main 0, parse 0, sort 0, summarize 0\n");

    /* The fix took effect, and the program still prints what the page shows. */
    assert_contains(run_shell(*state, "diff " PROGRAM " orders.c").out, "pivot = count / 2;");
    assert_status(run_shell(*state, "grep -Fx \"$(./orders | grep median)\" " PAGE), 0);
}

static void the_guide_quotes_the_program(void **state)
{
    struct outcome quoted = run_shell(*state, "sed -n '/^```c$/,/^```$/{/^```/!p}' " PAGE);
    assert_contains(quoted.out, "import_batch");
    assert_contains(run_shell(*state, "cat " PROGRAM).out, quoted.out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(the_commands_select_what_the_guide_says),
        FIXTURE_TEST(the_guide_quotes_the_program),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
