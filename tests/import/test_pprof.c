/* Importing pprof's protocol buffers. */
#include "support/fixture.h"

/* Each record is a field's key, its length and its bytes. */
#define TYPE "\x0a\x04\x08\x01\x10\x02" /* wait, in milliseconds */
#define STRINGS "\x32\x00\x32\x04wait\x32\x02ms\x32\x04main\x32\x03key"
#define FUNCTION "\x2a\x06\x08\x01\x10\x03\x28\x09"         /* 1 is main, at line 9 */
#define LOCATION "\x22\x08\x08\x01\x22\x04\x08\x01\x10\x0c" /* 1 is in main, at line 12 */
#define TABLES LOCATION FUNCTION STRINGS
#define SAMPLE "\x12\x04\x08\x01\x10\x05" /* 5 at location 1 */

#define try_import_bytes(fixture, bytes) \
    try_import_file(fixture, write_file(fixture, "profile", bytes, sizeof(bytes) - 1))

static void reads_tables_in_any_order(void **state)
{
    assert_ok(try_import_bytes(*state, TYPE SAMPLE SAMPLE TABLES));
    assert_totals(*state, "wait", "main -/10000000/10000000");
    assert_ok(try_import_bytes(*state, STRINGS FUNCTION SAMPLE LOCATION TYPE));
    assert_totals(*state, "wait", "main -/5000000/5000000");
    assert_query(*state, "SELECT name, file, line FROM function", "main|-|9");
    assert_query(*state, "SELECT DISTINCT unit FROM metric", "ns");
}

static void a_bare_location_is_the_same_function_at_any_address(void **state)
{
    assert_ok(try_import_bytes(*state, TYPE SAMPLE "\x12\x04\x08\x02\x10\x01"
                                                   "\x22\x06\x08\x01\x10\x01\x18\x7f"
                                                   "\x22\x06\x08\x02\x10\x01\x18\x72"
                                                   "\x1a\x06\x08\x01\x10\x70\x28\x03" STRINGS));
    assert_query(*state, "SELECT function, library, self FROM totals", "[unknown]|main|6000000");
    assert_query(*state, "SELECT frame_attrs FROM cost ORDER BY self",
                 "{\"0\":{\"address\":\"0x2\"}}, {\"0\":{\"address\":\"0xf\"}}");
}

static void a_metric_of_zeros_totals_zero(void **state)
{
    assert_ok(try_import_bytes(*state, TYPE "\x12\x04\x08\x01\x10\x00" TABLES));
    assert_query(*state, "SELECT name, total FROM metric", "wait|0");
}

static void makes_labels_attributes(void **state)
{
    assert_ok(try_import_bytes(*state, TYPE "\x12\x16\x08\x01\x10\x05"
                                            "\x1a\x04\x08\x04\x10\x03"
                                            "\x1a\x04\x08\x01\x18\x07"
                                            "\x1a\x04\x08\x04\x10\x02" TABLES));
    assert_query(*state, "SELECT attrs FROM cost", "{\"wait\":7,\"key\":[\"main\",\"ms\"]}");
}

static void keeps_what_is_whole(void **state)
{
    assert_ok(try_import_bytes(*state, TYPE TABLES SAMPLE "\x12\x02\x10\x05\x12\x04\x08"));
    assert_totals(*state, "wait", "main -/5000000/5000000");
    assert_contains(repairs_text(*state), "1 x file that ends early");
    assert_contains(repairs_text(*state), "1 x sample with an empty stack");
}

static void refuses_damage(void **state)
{
    assert_fails(try_import_bytes(*state, TYPE SAMPLE "\x22\x08\x08"), PROFDB_ERROR_INPUT,
                 "because the file ends early");
    assert_fails(try_import_bytes(*state, TYPE SAMPLE STRINGS), PROFDB_ERROR_INPUT,
                 "location 1 is used but never defined");
    assert_fails(try_import_bytes(*state, TYPE SAMPLE LOCATION STRINGS), PROFDB_ERROR_INPUT,
                 "function 1 is used");
    assert_fails(try_import_bytes(*state, TYPE LOCATION TABLES), PROFDB_ERROR_INPUT, "twice");
    assert_fails(try_import_bytes(*state, TYPE "\x12\x02\x08\x01" TABLES), PROFDB_ERROR_INPUT,
                 "has 0 values");
    assert_fails(try_import_bytes(*state, TYPE "\x12\x02\x0a\x7f" TABLES), PROFDB_ERROR_INPUT,
                 "damaged");
    assert_fails(
        try_import_bytes(*state, TYPE
                         "\x12\x0d\x08\x01\x10\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01" TABLES),
        PROFDB_ERROR_INPUT, "negative");
    assert_fails(try_import_bytes(*state, TYPE "\x12\xff\xff\xff\xff\x0f"), PROFDB_ERROR_LIMIT,
                 "longer than");
    assert_query(*state, "SELECT count(*) FROM run", "0");
}

static void puts_the_default_type_first(void **state)
{
    import_file(*state, DATA_DIR "/pprof/pprof-default-type.pb.gz");
    assert_query(*state, "SELECT name, unit FROM metric ORDER BY id LIMIT 1", "alloc_space|bytes");
    assert_totals(*state, "alloc_space", "grow -/0/4096, main -/100/4196, push -/4096/4096");
}

static void reads_a_go_profile(void **state)
{
    import_file(*state, DATA_DIR "/pprof/shop-cpu.pb.gz");
    assert_query(*state, "SELECT name, unit FROM metric ORDER BY id", "cpu|ns, samples|count");
    assert_query(*state,
                 "SELECT self, total FROM totals WHERE metric = 'cpu' AND function LIKE '%.step'",
                 "810000000|1130000000");
    assert_query(*state, "SELECT DISTINCT attrs ->> 'till' FROM cost ORDER BY 1",
                 "-, süd, 2; b, till one");
}

static void a_label_without_a_value_is_an_empty_text(void **state)
{
    assert_ok(try_import_bytes(*state, TYPE "\x12\x0e\x08\x01\x10\x05\x1a\x02\x08\x04"
                                            "\x1a\x04\x08\x01\x20\x02" TABLES));
    assert_query(*state, "SELECT attrs FROM cost", "{\"wait\":0,\"key\":\"\"}");
}

static void memory_in_use_may_fall(void **state)
{
    import_file(*state, DATA_DIR "/pprof/pprof-delta-heap.pb.gz");
    assert_totals(*state, "alloc_space",
                  "main.cache -/4096/4096, main.encode -/8192/8192, main.serve -/256/12544");
    assert_totals(*state, "inuse_space",
                  "main.cache -/-12288/-12288, main.encode -/2048/2048, main.serve -/0/-10240");
}

static void an_inlined_function_with_an_entry_for_each_line_is_one_function(void **state)
{
    import_file(*state, DATA_DIR "/pprof/pprof-function-per-line.pb.gz");
    assert_query(*state, "SELECT name, line FROM function ORDER BY 1",
                 "probe|-, scramble|-, work|3");
    assert_totals(*state, "events", "probe -/5/7, scramble -/2/2, work -/1/8");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(reads_tables_in_any_order),
        FIXTURE_TEST(a_bare_location_is_the_same_function_at_any_address),
        FIXTURE_TEST(a_metric_of_zeros_totals_zero),
        FIXTURE_TEST(makes_labels_attributes),
        FIXTURE_TEST(keeps_what_is_whole),
        FIXTURE_TEST(a_label_without_a_value_is_an_empty_text),
        FIXTURE_TEST(memory_in_use_may_fall),
        FIXTURE_TEST(an_inlined_function_with_an_entry_for_each_line_is_one_function),
        FIXTURE_TEST(refuses_damage),
        FIXTURE_TEST(puts_the_default_type_first),
        FIXTURE_TEST(reads_a_go_profile),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
