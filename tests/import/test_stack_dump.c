/* Importing the stacks that bpftrace, bcc's tools and DTrace print. */
#include "support/reports.h"

#define assert_stacks(fixture, rows, ...) \
    assert_columns(fixture, tree, "name self", rows, __VA_ARGS__)

static void kernel_frames_lie_beneath_user_frames_in_either_order(void **state)
{
    const char *kernel = "\n    vfs_write+571\n    do_syscall_64+89\n",
               *user = "\n    write+20\n    main+140\n";
    for (int user_first = 0; user_first < 2; user_first++) {
        import_text(*state, format_text(*state, "Attaching 1 probe...\n^C\n\n@[%s, %s, shop]: 3\n",
                                        user_first ? user : kernel, user_first ? kernel : user));
        assert_stacks(*state,
                      "main 0, main>write 0, main>write>do_syscall_64 0, "
                      "main>write>do_syscall_64>vfs_write 3",
                      .selector = "key3=shop");
    }
    import_text(*state, "\n              libc.so.1`read+0xa\n              shop`main+0x8\n\n"
                        "              genunix`read+0x10\n                4\n");
    assert_stacks(
        *state, "shop`main 0, shop`main>libc.so.1`read 0, shop`main>libc.so.1`read>genunix`read 4",
        .min = "0");
}

static void each_map_of_bpftrace_is_a_metric(void **state)
{
    import_text(
        *state,
        "@bytes[41,\n\t7f3a10 malloc+4 (/lib/libc.so.6)\n\t401136 load+9 (/bin/app)\n]: 4096\n"
        "@calls[\n    load+9@app.c:12\n]: 2\n@start[41]: 99\n@total: 5\n"
        "@sizes[\n    load+9\n]:\n[4K, 8K)  2 |@@@@|\n");
    assert_totals(*state, "bytes", "load -/0/4096, malloc -/4096/4096");
    assert_columns(*state, breakdown, "value self", "12 2", .selector = "load", .key = "$.line",
                   .metric = "calls");
    assert_query(*state, "SELECT DISTINCT attrs FROM cost ORDER BY 1", "{\"key1\":41}, {}");
    assert_query(*state, "SELECT library FROM function WHERE name = 'malloc'", "/lib/libc.so.6");
    assert_contains(repairs_text(*state), "1 x stack whose value is not one number");
    assert_contains(repairs_text(*state), "1 x entry of a map without a stack");
}

static void reads_the_variants_of_bcc(void **state)
{
    import_text(*state,
                "    b'schedule'\n    --\n    b'main'\n    -   b'till 2' (41)\n        5\n\n"
                "  #0  0x00007f3a1c2b4e10 read+0x12 (libc.so.6)\n  main\n    shop [42]\n    "
                "2\n\nDetaching...\n");
    assert_stacks(*state, "main 0, main>schedule 5, main>read 2", .min = "0");
    assert_columns(*state, breakdown, "value total", "till 2 5, shop 2", .selector = "main",
                   .key = "comm");
}

static void tells_frames_from_what_surrounds_them(void **state)
{
    const char *inputs[][3] = {
        {"Tracing off-CPU time (us) of all threads for 5 secs.\n    f\n    -  sh (12)\n        2\n",
         "off_cpu", "f -/2000/2000"},
        {"Tracing 1 functions for \"f\"... Hit Ctrl-C to end.\n\n06:05:13\n    sh [12]\n  f\n    "
         "2\n\n06:05:14\n",
         "samples", "f -/2/2"},
        {"  #0  0x7f0000001000 f+0x10 (/a.so+0x1000)\n  -  sh (12)\n  1\n"
         "  #0  0x7f0000001004 f+0x14 (/a.so+0x1004)\n  #1  0x7f0000002004 (/a.so+0x2004)\n  -  sh "
         "(12)\n  1\n",
         "samples", "[unknown] -/0/1, f -/2/2"},
        {"^C@[\n\tffffffff81000010 f+1\n]: 30\n@[]: 90\n@[\n  add (int)+3\n]: 1\n", "samples",
         "(no stack) -/90/90, add (int) -/1/1, f -/30/30"}};
    for (size_t i = 0; i < PROFDB_COUNT(inputs); i++) {
        import_text(*state, inputs[i][0]);
        assert_totals(*state, inputs[i][1], inputs[i][2]);
        assert_string_equal(repairs_text(*state), "");
    }
    assert_fails(try_import_text(*state, "@[\n  f+1\n]: count 3, average 4\n"), PROFDB_ERROR_INPUT,
                 "value is not one number");
}

static void a_key_of_dtrace_is_an_attribute(void **state)
{
    import_text(
        *state,
        "dtrace: description 'profile-97' matched 1 probe\n\n  shop\n              shop`main+0x8\n "
        "               4\n\n"
        "              Cart.find()V\n              shop`main+0x8\n  till                  3\n");
    assert_columns(*state, breakdown, "value total", "shop 4, till 3", .selector = "shop`main",
                   .key = "key1");
    assert_totals(*state, "samples", "Cart.find()V -/3/3, shop`main -/4/7");
}

static void keeps_whole_entries_and_refuses_damage(void **state)
{
    const char *cut[] = {"@[\n    main+1\n]: 2\n@[\n    burn+1\n    ma",
                         "    main\n    -  a (1)\n    2\n\n    burn\n",
                         "  `main\n  2\n\n  `burn\n"};
    for (size_t i = 0; i < PROFDB_COUNT(cut); i++) {
        import_text(*state, cut[i]);
        assert_contains(totals_text(*state, "samples"), "main -/2/2");
        assert_string_equal(repairs_text(*state), "1 x file that ends early: kept what is whole");
    }
    assert_fails(try_import_text(*state, "@[\n    f+1\n@[\n    g+1\n]: 2\n"), PROFDB_ERROR_INPUT,
                 "line 3: the entry before this one has no value");
    assert_fails(try_import_text(*state, "@[\n    f+1\n]: -2\n"), PROFDB_ERROR_INPUT,
                 "is negative");
    assert_fails(try_import_text(*state, " f\n - a (1)\n 2\n g\n - a (1)\n h\n"),
                 PROFDB_ERROR_INPUT, "not by a count");
}

static void agrees_with_whole_files(void **state)
{
    const char *files[][3] = {{"bpftrace", "samples", "main -/0/46"},
                              {"bcc-profile", "samples", "burn -/40/40"},
                              {"bcc-offcputime", "off_cpu", "take_order -/0/42050000"},
                              {"dtrace", "samples", "libprice.so`burn -/41/41"}};
    for (size_t i = 0; i < PROFDB_COUNT(files); i++) {
        import_file(*state, format_text(*state, DATA_DIR "/stack-dump/%s.txt", files[i][0]));
        assert_contains(totals_text(*state, files[i][1]), files[i][2]);
        assert_string_equal(repairs_text(*state), "");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(kernel_frames_lie_beneath_user_frames_in_either_order),
        FIXTURE_TEST(each_map_of_bpftrace_is_a_metric),
        FIXTURE_TEST(reads_the_variants_of_bcc),
        FIXTURE_TEST(tells_frames_from_what_surrounds_them),
        FIXTURE_TEST(a_key_of_dtrace_is_an_attribute),
        FIXTURE_TEST(keeps_whole_entries_and_refuses_damage),
        FIXTURE_TEST(agrees_with_whole_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
