/* Importing gprof's text, and gmon.out. */
#include "support/reports.h"

#include <stdio.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#define GRAPH_HEADING "index % time    self  children    called     name\n"
#define RULE "-----------------------------------------------\n"
#define FLAT_HEADING                                        \
    "  %   cumulative   self              self     total\n" \
    " time   seconds   seconds    calls  ms/call  ms/call  name\n"

/* Calls, and self and total to the hundredths of a second that gprof prints. */
static const char *shop_rows(struct fixture *fixture)
{
    return query_text(
        fixture,
        "SELECT function, calls, (self + 5000000) / 10000000, (total + 5000000) / 10000000 "
        "FROM totals WHERE function IN ('burn', 'clamp', 'main', 'shop::bundle_cost(int)') ORDER "
        "BY 1, 2");
}

static const char shop[] =
    "burn|502|132|132, clamp|70|3|3, clamp|163|2|2, main|-|0|43, shop::bundle_cost(int)|41|1|12";

static void reads_a_report_with_explanations(void **state)
{
    import_file(*state, DATA_DIR "/gprof/shop.gprof.txt");
    assert_string_equal(shop_rows(*state), shop);
    assert_query(*state, "SELECT file FROM function WHERE name = 'clamp' ORDER BY 1",
                 "price.c, tax.c");
    assert_query(*state, "SELECT count(*), sum(name LIKE '%cycle%') FROM function", "25|0");
}

static void a_caller_without_an_entry_exists(void **state)
{
    import_file(*state, DATA_DIR "/gprof/gprof-caller-only.gprof");
    assert_totals(*state, "cpu",
                  "copy_bytes -/30000000/30000000, main -/0/0, setup 2/0/0, zero 6/0/0");
}

static void shares_are_estimates_unless_the_graph_decides_them(void **state)
{
    import_text(*state, GRAPH_HEADING
                "[1] 100.0 0.00 0.04 main [1]\n 0.00 0.03 1/1 a [3]\n 0.00 0.01 1/1 b [4]\n" RULE
                " 0.03 0.00 3/4 a [3]\n 0.01 0.00 1/4 b [4]\n[2] 100.0 0.04 0.00 4 leaf [2]\n" RULE
                "[3] 75.0 0.00 0.03 1 a [3]\n" RULE "[4] 25.0 0.00 0.01 1 b [4]\n" RULE);
    assert_columns(*state, top, "name total estimated/calls_estimated",
                   "leaf 40000000 false/false, main 40000000 false/false, a 30000000 true/false, b "
                   "10000000 true/false",
                   .limit = 0);
}

static void a_flat_profile_has_no_totals_and_no_tree(void **state)
{
    import_text(
        *state, FLAT_HEADING
        " 75.00 0.87 0.87  solve(int, char const*)\n 25.00 1.16 0.29  4  72.50  72.50  rank\n");
    assert_totals(*state, "cpu", "rank 4/290000000/-, solve(int, char const*) -/870000000/-");
    assert_report(*state, top, "solve(int, char const*) -/870000000/-, rank 4/290000000/-",
                  .min = "50%");
    assert_refused(*state, tree, PROFDB_ERROR_UNAVAILABLE, "does not say who called whom",
                   .limit = 0);
    assert_refused(*state, top, PROFDB_ERROR_UNAVAILABLE, "flat profile", .selector = "rank");
}

static void reads_bsd_headings_and_other_units(void **state)
{
    import_text(
        *state,
        "index  %time    self descendents  called+self    name    \tindex\n"
        "                                  called/total       children\n\n"
        "[1] 100.0 0.02 0.00 1+2 past end of text [1]\n\n" RULE "\f\n" FLAT_HEADING
        " 60.0 0.03 0.03 mcount (41)\n 40.0 0.05 0.02 1 20.00 20.00 past end of text [1]\n");
    assert_totals(*state, "cpu", "mcount -/30000000/-, past end of text 3/20000000/20000000");
    import_text(
        *state,
        "  cumulative  self  cycles  cycles\n  %  cycles  cycles  calls  /call  /call  name\n"
        "  (K)  (K)  (K)  (K)\n100.00 1.25 1.25 5 0.25 0.25 f\n");
    assert_totals(*state, "cycles", "f 5/1250/-");
}

#define MAIN_ENTRY "[1] 100.0 0.10 0.20 main [1]\n 0.20 0.00 2/2 f [2]\n" RULE
#define F_ENTRY " 0.20 0.00 2/2 main [1]\n[2] 66.7 0.20 0.00 2 f [2]\n" RULE
#define WHOLE_GRAPH "Call graph\n" GRAPH_HEADING MAIN_ENTRY F_ENTRY

static void notices_a_report_that_was_cut_off(void **state)
{
    static const char *const cases[][2] = {
        {GRAPH_HEADING MAIN_ENTRY, "callee with no entry"},
        {WHOLE_GRAPH, "x file that ends early"},
        {WHOLE_GRAPH "Index by function name\n", "x file that ends early"},
        {FLAT_HEADING "60.00 0.06 0.06 f\n", "x file that ends early"},
        {FLAT_HEADING "100.00 0.06 0.06 pars", "last row with no line end"},
    };
    for (size_t i = 0; i < PROFDB_COUNT(cases); i++) {
        import_text(*state, cases[i][0]);
        assert_contains(repairs_text(*state), cases[i][1]);
    }
    import_text(*state, WHOLE_GRAPH "Index by function name\n[1] main[2] f");
    assert_string_equal(repairs_text(*state), "");
}

static void refuses_damaged_and_empty_tables(void **state)
{
    assert_fails(try_import_text(*state, GRAPH_HEADING "[1] 100.0 0.01 0.00 f [1]\n ??? \n" RULE),
                 PROFDB_ERROR_INPUT, "line 3");
    assert_fails(
        try_import_text(*state, FLAT_HEADING " 50.0 0.01 0.01 f\nnoise\n 50.0 0.02 0.01 g\n"),
        PROFDB_ERROR_INPUT, "line 5");
    assert_fails(try_import_text(*state, FLAT_HEADING " 50.0 0.01 0.01 f\n" FLAT_HEADING),
                 PROFDB_ERROR_INPUT, "second report");
    assert_fails(try_import_text(*state, FLAT_HEADING GRAPH_HEADING), PROFDB_ERROR_INPUT,
                 "tables are empty");
    import_text(*state, GRAPH_HEADING "[1] 100.0 0.01 0.00 f [1]\n 0.00 0.");
    assert_contains(repairs_text(*state), "ends early");
}

static profdb_error *import_gmon(struct fixture *fixture, size_t length, size_t damaged)
{
    require_libdw();
    char bytes[8192];
    FILE *file = fopen(DATA_DIR "/gprof/shop.gmon.out", "rb");
    assert_non_null(file);
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    if (damaged)
        bytes[size - damaged] ^= 0x40;
    fixture->options.executable = DATA_DIR "/gprof/shop.elf";
    return try_import_file(fixture, write_file(fixture, "gmon.out", bytes, length ? length : size));
}

static void gmon_agrees_with_gprof(void **state)
{
    assert_ok(import_gmon(*state, 0, 0));
    assert_string_equal(shop_rows(*state), shop);
}

static void gmon_needs_the_program_that_wrote_it(void **state)
{
    assert_fails(try_import_file(*state, DATA_DIR "/gprof/shop.gmon.out"), PROFDB_ERROR_USAGE,
                 "`exe`");
    /* An arc is a tag, two addresses of eight bytes and a count of four. */
    assert_fails(import_gmon(*state, 0, 9), PROFDB_ERROR_INPUT, "do not fit");
    assert_fails(import_gmon(*state, 0, 21), PROFDB_ERROR_INPUT, "unknown tag 65");
    assert_ok(import_gmon(*state, 4700, 0));
    assert_contains(repairs_text(*state), "ends early");

    /* The histogram's end follows the header, a tag and its start. */
    struct stat status;
    assert_int_equal(stat(DATA_DIR "/gprof/shop.gmon.out", &status), 0);
    assert_fails(import_gmon(*state, 0, (size_t)status.st_size - 29), PROFDB_ERROR_INPUT,
                 "do not fit");
    ((struct fixture *)*state)->options.executable = "/proc/self/exe";
    assert_fails(try_import_file(*state, DATA_DIR "/gprof/shop.gmon.out"), PROFDB_ERROR_INPUT,
                 "build that wrote it");
}

static void the_lines_of_a_function_are_one_function(void **state)
{
    import_text(
        *state, GRAPH_HEADING
        " 0.01 0.00 2/2 main (a.c:9 @ 13a0) [3]\n[1] 25.0 0.01 0.00 2 f (a.c:2 @ 11f0) [1]\n" RULE
        "[2] 75.0 0.03 0.00 f (a.c:3 @ 11f9) [2]\n" RULE);
    assert_totals(*state, "cpu", "f 2/40000000/40000000, main -/0/40000000");
    assert_query(*state, "SELECT name, file, line FROM function ORDER BY 1", "f|a.c|-, main|a.c|-");
}

static void a_program_that_is_no_plain_file_is_never_opened(void **state)
{
    struct fixture *fixture = *state;
    assert_ok(import_gmon(fixture, 0, 0));
    fixture->options.executable = format_text(fixture, "%s/pipe", fixture->folder);
    assert_int_equal(mkfifo(fixture->options.executable, 0600), 0);
    int watcher = inotify_init1(IN_NONBLOCK);
    assert_true(inotify_add_watch(watcher, fixture->options.executable, IN_OPEN) >= 0);
    assert_fails(try_import_file(fixture, DATA_DIR "/gprof/shop.gmon.out"), PROFDB_ERROR_INPUT,
                 "not an ELF program");
    struct inotify_event opening;
    assert_int_equal(read(watcher, &opening, sizeof opening), -1);
    close(watcher);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(reads_a_report_with_explanations),
        FIXTURE_TEST(a_caller_without_an_entry_exists),
        FIXTURE_TEST(shares_are_estimates_unless_the_graph_decides_them),
        FIXTURE_TEST(a_flat_profile_has_no_totals_and_no_tree),
        FIXTURE_TEST(reads_bsd_headings_and_other_units),
        FIXTURE_TEST(notices_a_report_that_was_cut_off),
        FIXTURE_TEST(refuses_damaged_and_empty_tables),
        FIXTURE_TEST(the_lines_of_a_function_are_one_function),
        FIXTURE_TEST(gmon_agrees_with_gprof),
        FIXTURE_TEST(gmon_needs_the_program_that_wrote_it),
        FIXTURE_TEST(a_program_that_is_no_plain_file_is_never_opened),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
