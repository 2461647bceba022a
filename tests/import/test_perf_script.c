/* Importing the text of perf script. */
#include "support/fixture.h"

static void weighs_each_event_by_its_period(void **state)
{
    import_text(*state,
                "app 7 1.0:       1000 cycles:u: \n\t1 f+0x8 (/app)\n\t2 main+0x2 (/app)\n\n"
                "app 7 1.1:         20 cpu-clock: \n\t2 main+0x9 (/app)\n\n"
                "app 7 1.2:          5 cycles:u: \n\t2 main+0x9 (/app)\n\n");
    assert_query(*state, "SELECT name, unit, total FROM metric ORDER BY id",
                 "cycles:u|count|1005, samples|count|3, cpu-clock|ns|20");
    assert_totals(*state, "cycles:u", "f -/1000/1000, main -/5/1005");
    assert_totals(*state, "samples", "f -/1/1, main -/2/3");
}

static void reads_threads_whatever_their_names(void **state)
{
    import_text(*state, "# a header\nworker 2 10/11 [003] 1.5: cycles: \n\t1 f (/app)\n\n"
                        "kworker/0:1    12 [000] K 1.6: cycles: \n\t1 f (/app)\n\n");
    assert_query(*state, "SELECT pid, tid, name FROM thread ORDER BY tid",
                 "10|11|worker 2, -|12|kworker/0:1");
    assert_totals(*state, "cycles", "f -/2/2");
}

static void splits_symbols_from_objects(void **state)
{
    import_text(*state, "app 7 1.0: 1 cycles: \n"
                        "\t1 step+0x1 (inlined)\n"
                        "\t1 a::operator()(int (*)(int))+0x1 (/my app (deleted))\n"
                        "\t2 start+0x1 (inlined)\n"
                        "\t3 [unknown] ([unknown])\n");
    assert_query(*state,
                 "SELECT function, library, self FROM totals WHERE metric = 'cycles' ORDER BY 1",
                 "[unknown]|-|0, a::operator()(int (*)(int))|/my app (deleted)|0, start|-|0, "
                 "step|/my app (deleted)|1");
}

static void reads_samples_without_call_graphs(void **state)
{
    import_text(*state, "      app 7 1.0:   3 faults:      401200 add+0x8 (/app)\n"
                        "  app.c:3\n"
                        "      app 7 1.1:   4 faults:  7f0012345678  401300 g+0x8 (/app)\n"
                        "      app 7 1.2: PERF_RECORD_EXIT(7:7):(1:1)\n"
                        "      app 7 1.3: sched:sched_switch: prev_comm=app prev_pid=7\n");
    assert_totals(*state, "faults", "add -/3/3, g -/4/4");
    assert_contains(repairs_text(*state), "1 x record that is not a sample");
    assert_contains(repairs_text(*state), "1 x sample with an empty stack");
}

static void leaves_out_source_code(void **state)
{
    import_text(*state, "app 7 1.000001: 3 faults:\n\t            1147 f (/app)\n\n"
                        "|5        puts(\"app 7 1.000002: 9 faults: \");\n"
                        "app 7 1.000003: 4 faults:\n\t            1147 f (/app)\n\n"
                        "|12       }");
    assert_totals(*state, "faults", "f -/7/7");
    assert_string_equal(repairs_text(*state), "2 x sampled source code: left out");
}

static void reads_chosen_fields(void **state)
{
    import_text(*state,
                "\n\t            1147 f\n\t            1168 main\n\n\n\t            1168 main\n\n");
    assert_totals(*state, "samples", "f -/1/1, main -/1/2");
    import_text(*state, "my app     250000 cpu-clock: \n\t            1168 main (/app)\n\n");
    assert_totals(*state, "cpu-clock", "main -/250000/250000");
    assert_query(*state, "SELECT DISTINCT attrs FROM cost WHERE run = 2", "{\"comm\":\"my app\"}");
    import_text(*state, "   cc 7 faults:  401200 f (/cc)\n   cc 7 faults:  401300 g (/cc)\n");
    assert_totals(*state, "faults", "f -/1/1, g -/1/1");
}

static void drops_a_sample_that_is_cut(void **state)
{
    import_text(*state, "app 7 1.0: 1 cycles: \n\t1 f (/app)\n\t2 main (/app)\n\n"
                        "app 7 1.1: 1 cycles: \n\t1 f (/app)\n\t2 ma");
    assert_totals(*state, "samples", "f -/1/1, main -/0/1");
    assert_contains(repairs_text(*state), "1 x file that ends early");
}

static void refuses_damage(void **state)
{
    assert_fails(try_import_text(*state, "app 7 1.0: 1 cycles: \n\t1 f (/a)\nnoise\n\t2 g (/a)\n"),
                 PROFDB_ERROR_INPUT, "'noise' is neither");
    assert_fails(try_import_text(*state, "app 7 1.0: 1 cycles: \n\tzz f (/a)\n\n"),
                 PROFDB_ERROR_INPUT, "address");
    assert_fails(try_import_text(*state, "app 7 1.0: 1 cycles: \n"), PROFDB_ERROR_INPUT,
                 "perf record -g");
    assert_query(*state, "SELECT count(*) FROM run", "0");
}

static void reads_real_output(void **state)
{
    import_file(*state, DATA_DIR "/perf/shop-dwarf.perf-script.txt.gz");
    assert_query(*state,
                 "SELECT self, total FROM totals WHERE metric = 'samples' AND function = 'burn'",
                 "195|198");
    assert_query(*state, "SELECT name, total FROM metric", "cpu-clock|466933864, samples|233");
}

static void a_record_with_a_colon_is_no_sample(void **state)
{
    import_text(*state, "perf-exec 0 0.000000: PERF_RECORD_COMM: perf-exec:7/7\n"
                        "app 7 1.500000: 5 cycles: \n\t1160 f+0x4 (/app)\n\n");
    assert_string_equal(repairs_text(*state), "1 x record that is not a sample: left out");
}

static void a_command_may_hold_what_looks_like_a_time(void **state)
{
    import_text(*state, "http 1.1: rx  41 [001] 50.000200:  20 cycles: \n\t1 f (/app)\n\n"
                        "pool 2 7.5: a  42 [003] 50.000400:  40 cycles: \n\t1 f (/app)\n\n");
    assert_totals(*state, "cycles", "f -/60/60");
    assert_query(*state, "SELECT name FROM thread ORDER BY tid", "http 1.1: rx, pool 2 7.5: a");
}

static void other_fields_are_no_part_of_a_frame(void **state)
{
    import_text(*state,
                "   app 7 1.000001: 1 faults:     7f3a10004000 [unknown] (//anon)           401208 "
                "add+0x8 (/app) ilen: 2 insn: f3 aa\n"
                "   app 7 1.000002: 2 faults:     55aa00004040 table+0x0 (/app)      1e05080021 "
                "|OP N/A|LVL "
                "N/A               0           401210 add+0x10 (/app) ABI:2    AX:0x1  N/A\n"
                "   app 7 1.000003: 4 faults:      401300 g(int)+0x4 (/app)       10a3f2000 4K\n"
                "   app 7 1.000004: 8 faults:      401300 g(int)+0x4 (/app) 0x401/0x402/P/-/-/0\n");
    assert_totals(*state, "faults", "add -/3/3, g(int) -/12/12");
    import_text(*state, "app 7 1.000001: 1 faults:     7f3a10004000 [unknown] (//anon)\n"
                        "\t1 f (/app)\n ilen: 2 insn: f3 aa\n"
                        "app 7 1.000002: 2 faults:     7f3a10004000 [unknown] (//anon)\n"
                        "\t1 f (/app)\n ABI:2    AX:0x1\n"
                        "app 7 1.000003: 4 faults: \n\t1 f (/app)\n       10a3f2000\n");
    assert_totals(*state, "faults", "f -/7/7");
    assert_string_equal(repairs_text(*state), "");
}

static void the_default_metric_covers_every_kind_of_core(void **state)
{
    import_text(*state, "app 7 1.0: 2 cpu_atom/cycles/u: \n\t1 f (/app)\n\n"
                        "app 7 1.1: 5 cpu_core/cycles:u/: \n\t1 f (/app)\n\n");
    assert_query(*state, "SELECT name, total FROM metric ORDER BY id",
                 "cycles:u|7, cpu_atom/cycles/u|2, samples|2, cpu_core/cycles:u/|5");
}

static void an_inlined_symbol_gets_its_object_from_other_samples(void **state)
{
    import_text(*state, "app 7 1.0: 3 cycles: \n\ta mix (inlined)\n\ta scan (inlined)\n"
                        "\tb pack (/app)\n\n"
                        "app 7 1.1: 2 cycles: \n\tc mix (inlined)\n\tc pack (/app)\n\n");
    assert_query(*state,
                 "SELECT function, library, total FROM totals WHERE metric = 'cycles' ORDER BY 1",
                 "mix|/app|5, pack|/app|5, scan|-|3");
}

static void counts_the_gaps_in_a_hardware_trace(void **state)
{
    import_text(*state, "app 7 1.0: 3 instructions: \n\t1 f (/app)\n\n"
                        " instruction trace error type 1 time 1.05 cpu 1 ip 0 code 8: Lost data\n"
                        "app 7 1.1: 2 instructions: \n\t1 f (/app)\n\n");
    assert_totals(*state, "instructions", "f -/5/5");
    assert_string_equal(repairs_text(*state), "1 x gap in a hardware trace: left out");
}

static void reads_frames_that_lost_their_tab(void **state)
{
    const char *headers[] = {"cc 7 1.0: cycles: ", "cc 7 cycles: "}, *indents[] = {"", "    "};
    for (size_t i = 0; i < 4; i++) {
        const char *sample = format_text(*state, "%s\n%s12 f+0x8 (/cc)\n%s11 main (/cc)\n\n",
                                         headers[i / 2], indents[i % 2], indents[i % 2]);
        import_text(*state, format_text(*state, "%s%s", sample, sample));
        assert_totals(*state, "cycles", "f -/2/2, main -/0/2");
    }
}

static void compiled_code_is_the_same_in_every_process(void **state)
{
    import_text(*state, "node 7 1.0: cycles: \n\t1 JS:*f a.js:1:2+0x4 (/tmp/perf-7.map)\n\n"
                        "node 8 1.1: cycles: \n\t2 JS:~f a.js:1:2+0x9 (/tmp/perf-8.map)\n\n"
                        "node 9 1.2: cycles: \n\t3 JS:^f a.js:1:2 (/x/jitted-9-31.so)\n\n");
    assert_query(*state, "SELECT function, library, self FROM totals WHERE metric = 'cycles'",
                 "JS:f a.js:1:2|[JIT]|3");
}

static void notices_a_cut_between_two_lines(void **state)
{
    const char *whole = "app 7 1.0: 1 cycles: \n\t1 f (/app)\n\t2 main (/app)\n\n"
                        "app 7 1.1: 1 cycles: \n";
    const char *cut[] = {"", "\t1 f (/app)\n", "\t1 f (/app)\n\t  "};
    for (size_t i = 0; i < PROFDB_COUNT(cut); i++) {
        import_text(*state, format_text(*state, "%s%s", whole, cut[i]));
        assert_totals(*state, "samples", "f -/1/1, main -/0/1");
        assert_string_equal(repairs_text(*state), "1 x file that ends early: kept what is whole");
    }
    struct fixture *fixture = *state;
    fixture->options.strict = true;
    assert_fails(try_import_text(fixture, format_text(fixture, "%s\t3 g (/app)\n", whole)),
                 PROFDB_ERROR_INPUT, "without its empty line");
    import_text(fixture, format_text(fixture, "%s\t2 main (/app)", whole));
    assert_totals(fixture, "samples", "f -/1/1, main -/1/2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(weighs_each_event_by_its_period),
        FIXTURE_TEST(a_record_with_a_colon_is_no_sample),
        FIXTURE_TEST(reads_threads_whatever_their_names),
        FIXTURE_TEST(splits_symbols_from_objects),
        FIXTURE_TEST(reads_samples_without_call_graphs),
        FIXTURE_TEST(leaves_out_source_code),
        FIXTURE_TEST(reads_chosen_fields),
        FIXTURE_TEST(drops_a_sample_that_is_cut),
        FIXTURE_TEST(notices_a_cut_between_two_lines),
        FIXTURE_TEST(a_command_may_hold_what_looks_like_a_time),
        FIXTURE_TEST(other_fields_are_no_part_of_a_frame),
        FIXTURE_TEST(the_default_metric_covers_every_kind_of_core),
        FIXTURE_TEST(an_inlined_symbol_gets_its_object_from_other_samples),
        FIXTURE_TEST(counts_the_gaps_in_a_hardware_trace),
        FIXTURE_TEST(reads_frames_that_lost_their_tab),
        FIXTURE_TEST(compiled_code_is_the_same_in_every_process),
        FIXTURE_TEST(refuses_damage),
        FIXTURE_TEST(reads_real_output),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
