/* Importing callgrind files. */
#include "support/reports.h"

#define VALGRIND "creator: callgrind-3.19.0\nevents: Ir\n"

static void inlined_lines_stay_with_their_function(void **state)
{
    import_file(*state, DATA_DIR "/callgrind/callgrind-inlined-file.callgrind");
    assert_totals(*state, "Ir", "finish 2/8/8, grab 1/20/20, main -/13/41");
    assert_query(*state, "SELECT name, file FROM function ORDER BY 1",
                 "finish|app.c, grab|mem.c, main|app.c");
}

static void reads_compressed_names_positions_and_jumps(void **state)
{
    import_text(*state, "positions: instr line\nevents: Ir Dr\n"
                        "ob=(1) /bin/app\nfl=(1) ???\nfn=(1) main\n0x1a 3 5 1\n+0x2f * 0x10 \n"
                        "jfi=(2) b.c\njcnd=2/3 +4 9\n* * \n"
                        "cob=(2) libc.so\ncfi=(2)\ncfn=(2) (below main)\ncalls=2 0x40 1\n-3 +1 7\n"
                        "ob=(2)\nfl=(2)\nfn=(2)\n0x40 1 7\n");
    assert_totals(*state, "Ir", "(below main) 2/7/7, main -/21/28");
    assert_totals(*state, "Dr", "(below main) 2/0/0, main -/1/1");
    assert_query(*state, "SELECT file, library FROM function ORDER BY name",
                 "b.c|libc.so, -|/bin/app");
}

static void nested_calls_are_their_function_and_make_totals_exact(void **state)
{
    import_text(*state, VALGRIND "fn=main\ncfn=a\ncalls=1 1\n1 15\n"
                                 "fn=a\n1 1\ncfn=b\ncalls=1 1\n1 14\n"
                                 "fn=b\n1 2\ncfn=a'2\ncalls=1 1\n1 12\n"
                                 "fn=a'2\n1 4\ncfn=b'2\ncalls=1 1\n1 8\n"
                                 "fn=b'2\n1 8\ntotals: 15\n");
    assert_columns(*state, top, "name calls/outermost/self/total estimated",
                   "b 2/1/10/14 false, a 2/1/5/15 false, main -/-/0/15 false", .limit = 0);
}

static void a_cycle_that_never_nests_has_exact_callers(void **state)
{
    import_text(*state, VALGRIND "fn=main\ncfn=a\ncalls=1 1\n1 3\ncfn=b\ncalls=1 1\n1 12\n"
                                 "fn=a\n1 9\ncfn=b\ncalls=1 1\n1 2\n"
                                 "fn=b\n1 6\ncfn=a\ncalls=1 1\n1 8\n"
                                 "fn=other'2\ntotals: 15\n");
    assert_columns(*state, callers, "name total estimated",
                   "a 11 false, a<b 8 false, a<b<main 8 false, a<main 3 false", .selector = "a");
}

static void apostrophes_of_the_language_are_kept(void **state)
{
    import_text(*state, VALGRIND
                "fn=Foo<'a>::get'2'main\n1 1\nfn=foldl'\n1 2\nfn=f<'x'>'g\n1 3\ntotals: 6\n");
    assert_query(*state, "SELECT name FROM function ORDER BY 1", "Foo<'a>::get, f<'x'>, foldl'");
}

static void reads_valgrind_with_separate_callers(void **state)
{
    import_file(*state, DATA_DIR "/callgrind/valgrind-shop-callers3.callgrind.gz");
    assert_query(*state, "SELECT total FROM metric", "2383673");
    assert_query(*state,
                 "SELECT calls, self, total FROM totals WHERE function = 'shop::bundle_cost(int)'",
                 "41|68817|154308");
    assert_query(*state, "SELECT sum(estimated) FROM _function_total", "0");
    assert_string_equal(repairs_text(*state), "");
}

static void xdebug_blocks_add_up_and_recursion_counts_once(void **state)
{
    import_file(*state, DATA_DIR "/callgrind/xdebug-recursion.callgrind");
    assert_totals(*state, "Time_(10ns)",
                  "php::usleep 1/1000/1000, walk 3/600/1600, {main} -/50/1650");
    assert_query(*state, "SELECT unit FROM metric ORDER BY id", "ns, bytes");
}

static void finds_each_producers_units(void **state)
{
    import_text(*state, "creator: xdebug 2.9.8\nevent: sysTime : sysTime (elapsed ms)\n"
                        "events: Time Memory sysTime process_time gc_time allocations\n"
                        "fn=f\n1 1 1 1 1 1 1\nsummary: 1\n");
    assert_query(*state, "SELECT total || ' ' || unit FROM metric ORDER BY id",
                 "1000 ns, 1 bytes, 1000000 ns, 1000 ns, 1000 ns, 1 count");
}

static void ruby_fibers_are_threads_of_one_run(void **state)
{
    struct fixture *fixture = *state;
    const char *paths[] = {DATA_DIR "/callgrind/rubyprof-shop-wall-main.callgrind",
                           DATA_DIR "/callgrind/rubyprof-shop-wall-fiber100.callgrind", NULL};
    assert_ok(profdb_import(fixture->db, paths, &fixture->options, NULL));
    assert_query(fixture, "SELECT count(*) FROM thread", "2");
    assert_query(fixture, "SELECT count(*), file FROM totals WHERE function = 'Integer::to_s'",
                 "1|-");
    assert_query(fixture, "SELECT count(*) FROM totals, metric WHERE totals.total > metric.total",
                 "0");
    assert_contains(summary_text(fixture, profdb_report_top, QUERY(.limit = 0)),
                    "waiting for another thread");
}

static void parts_of_one_file_keep_their_threads(void **state)
{
    import_text(*state, "pid: 7\nthread: 1\nevents: Ir\nfn=(1) f\n1 3\ntotals: 3\n"
                        "part: 2\nthread: 2\nevents: Ir\nfn=(1)\n1 4\ntotals: 4\n");
    assert_report(*state, top, "f -/7/7", .limit = 0);
    assert_report(*state, top, "f -/4/4", .thread = "2");
    assert_string_equal(repairs_text(*state), "");
}

static void keeps_what_is_whole_of_a_file_that_ends_early(void **state)
{
    import_text(*state, VALGRIND "fn=main\n1 5\ncfn=f\ncalls=1 1\n1 9\nfn=ha");
    assert_totals(*state, "Ir", "f 1/-/9, main -/5/14");
    assert_contains(repairs_text(*state), "1 x file that ends early");
    import_text(*state, "events: Ir\nfn=main\n1 5");
    assert_totals(*state, "Ir", "main -/5/5");
    assert_string_equal(repairs_text(*state), "");
}

static void counts_repairs(void **state)
{
    struct fixture *fixture = *state;
    import_text(fixture, "events: Memory\nob=(3)\nfn=f\n1 -8\n1 2\n");
    assert_totals(fixture, "Memory", "f -/2/2");
    assert_contains(repairs_text(fixture), "1 x negative cost");
    assert_contains(repairs_text(fixture), "1 x file or object that is never named");
    fixture->options.strict = true;
    assert_fails(try_import_text(fixture, "events: Ir\nfn=f\n1 2\ntotals: 3\n"), PROFDB_ERROR_INPUT,
                 "totals:");
}

static void refuses_damage(void **state)
{
    static const char *const cases[][2] = {
        {"fn=f\n1 x\n", "line 3: 'x' is not a whole number"},
        {"fn=f\n1q 1\n", "'1q' is not a line number"},
        {"fn=f\n1 2 3\n", "more costs than"},
        {"1 2\nfn=f\n", "before any 'fn=' line"},
        {"fn=(4)\n", "function (4) is used before"},
        {"fn=f\ncalls=1 1\n1 1\n", "no 'cfn=' line"},
        {"fn=f\ncfn=g\ncalls=1 1\nfn=g\n", "not followed by its cost"},
        {"fn=f\nzz=1\n", "'zz=' is not part"},
        {"fn=f\nsome words\n", "is not a line of"},
        {"fn=f\nevents: A A\n", "listed twice"},
        {"fn=f\nversion: 2\n", "version 2"},
    };
    for (size_t i = 0; i < PROFDB_COUNT(cases); i++)
        assert_fails(try_import_text(*state, format_text(*state, "events: Ir\n%s", cases[i][0])),
                     PROFDB_ERROR_INPUT, cases[i][1]);
    profdb_error *error = try_import_text(*state, "events: Ir\nfn=f\n1 9223372036854775807\n1 1\n");
    assert_contains(profdb_error_message(error), "line 4");
    profdb_error_free(error);
    assert_query(*state, "SELECT count(*) FROM run", "0");
}

static void calls_that_do_not_add_up_leave_the_totals_sound(void **state)
{
    import_text(*state, VALGRIND "fn=main\n1 1\ncfn=a\ncalls=1 1\n1 5\ncfn=b\ncalls=1 1\n1 6\n"
                                 "fn=a\n1 7\nfn=b\n1 4\ntotals: 12\n");
    assert_query(*state, "SELECT total FROM metric", "12");
    import_text(*state, "events: wall_time\nfn=main\n1 1\ncfn=a\ncalls=1 1\n1 5\nfn=a\n1 6\n");
    assert_totals(*state, "wall_time", "a 1/6000/6000, main -/1000/6000");
}

static void fi_gives_the_file_where_no_fl_does(void **state)
{
    import_file(*state, DATA_DIR "/callgrind/callgrind-fi-as-fl.callgrind");
    assert_query(*state, "SELECT file, total FROM totals ORDER BY total",
                 "report.py|30, ~|45, store.py|60, report.py|100");
    assert_string_equal(repairs_text(*state), "");
}

static void a_callee_is_matched_to_its_entry(void **state)
{
    import_file(*state, DATA_DIR "/callgrind/callgrind-callee-suffix.callgrind");
    assert_totals(*state, "process_time",
                  "Array::sort(d3104200) 3/30000/30000, Cart::checkout(d3104200) -/8000/50000, "
                  "Cart::rank(d3104200) 2/12000/42000");
    import_text(*state,
                "events: Ir\nfl=a.c\nfn=main\n1 1\ncfn=f\ncalls=2 1\n1 5\nfl=b.c\nfn=f\n1 5\n");
    assert_totals(*state, "Ir", "f 2/5/5, main -/1/6");
    assert_contains(repairs_text(*state), "1 x callee whose entry has another file");
}

static void a_false_root_does_not_inflate_the_run(void **state)
{
    import_text(*state, "events: Ir\nfn=main\n1 1\ncfn=f\ncalls=2 1\n1 5\nfn=F\n1 5\n");
    assert_query(*state, "SELECT total FROM metric", "6");
    assert_contains(repairs_text(*state), "1 x callee with no entry");
}

#define RUBY_LEAVES                                                                                \
    "events: wall_time\n\nfl=\nfn=a\n0 20\n\nfl=\nfn=b\n0 30\n\nfl=\nfn=top\n0 1\ncfn=a\ncalls=1 " \
    "0\n0 20\n"

static void notices_that_ruby_prof_was_cut_off(void **state)
{
    static const char *const ends[] = {"", "cfn=b", "cfn=b\n", "cfn=b\ncalls=1 0\n0 3"};
    for (size_t i = 0; i < PROFDB_COUNT(ends); i++) {
        import_text(*state, format_text(*state, RUBY_LEAVES "%s", ends[i]));
        assert_contains(repairs_text(*state), "file that ends early");
    }
    import_text(*state, RUBY_LEAVES "cfn=b\ncalls=1 0\n0 30");
    assert_string_equal(repairs_text(*state), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(fi_gives_the_file_where_no_fl_does),
        FIXTURE_TEST(a_callee_is_matched_to_its_entry),
        FIXTURE_TEST(a_false_root_does_not_inflate_the_run),
        FIXTURE_TEST(notices_that_ruby_prof_was_cut_off),
        FIXTURE_TEST(inlined_lines_stay_with_their_function),
        FIXTURE_TEST(reads_compressed_names_positions_and_jumps),
        FIXTURE_TEST(nested_calls_are_their_function_and_make_totals_exact),
        FIXTURE_TEST(a_cycle_that_never_nests_has_exact_callers),
        FIXTURE_TEST(apostrophes_of_the_language_are_kept),
        FIXTURE_TEST(reads_valgrind_with_separate_callers),
        FIXTURE_TEST(xdebug_blocks_add_up_and_recursion_counts_once),
        FIXTURE_TEST(finds_each_producers_units),
        FIXTURE_TEST(ruby_fibers_are_threads_of_one_run),
        FIXTURE_TEST(parts_of_one_file_keep_their_threads),
        FIXTURE_TEST(keeps_what_is_whole_of_a_file_that_ends_early),
        FIXTURE_TEST(counts_repairs),
        FIXTURE_TEST(calls_that_do_not_add_up_leave_the_totals_sound),
        FIXTURE_TEST(refuses_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
