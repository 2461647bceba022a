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
    assert_contains(repairs_text(*state), "1 x sampled source line");
    assert_contains(repairs_text(*state), "1 x record that is not a sample");
    assert_contains(repairs_text(*state), "1 x sample with an empty stack");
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

static void sends_perf_data_to_perf_script(void **state)
{
    assert_fails(try_import_text(*state, "PERFILE2h"), PROFDB_ERROR_INPUT, "run 'perf script");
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(weighs_each_event_by_its_period),
        FIXTURE_TEST(a_record_with_a_colon_is_no_sample),
        FIXTURE_TEST(reads_threads_whatever_their_names),
        FIXTURE_TEST(splits_symbols_from_objects),
        FIXTURE_TEST(reads_samples_without_call_graphs),
        FIXTURE_TEST(reads_chosen_fields),
        FIXTURE_TEST(drops_a_sample_that_is_cut),
        FIXTURE_TEST(refuses_damage),
        FIXTURE_TEST(sends_perf_data_to_perf_script),
        FIXTURE_TEST(reads_real_output),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
