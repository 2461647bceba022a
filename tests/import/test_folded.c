/* Importing folded stacks. */
#include "support/fixture.h"

static void adds_up_stacks(void **state)
{
    import_text(*state, "main;f 2\nmain;f;f 3\nmain 1\nmain;f 4");
    assert_totals(*state, "samples", "f -/9/9, main -/1/10");
    assert_query(*state, "SELECT kind, format FROM run JOIN source ON run = id", "stacks|folded");
    assert_string_equal(repairs_text(*state), "");
}

static void sampled_lines_make_no_new_function(void **state)
{
    import_text(*state,
                "f (a.py:1);g (b.py:7) 2\nf (a.py:2);g (b.py:8) 3\nf (a.py);h - c.rb:4 1\n");
    assert_query(*state, "SELECT name, file, line FROM function ORDER BY 1",
                 "f|a.py|-, g|b.py|-, h|c.rb|-");
}

static void semicolon_and_space_is_part_of_a_name(void **state)
{
    import_text(*state, "main;<[u8; 4]>::eq 2\nthread (7): a; b 1\nup; down (a.py:3) 4\n");
    assert_totals(*state, "samples",
                  "<[u8; 4]>::eq -/2/2, main -/0/2, thread (7): a; b -/1/1, up; down -/4/4");
}

static void reads_stacks_as_people_type_them(void **state)
{
    import_text(*state, "\xef\xbb\xbf# my notes\r\n\r\nmain; f\t2 \r\n  main; #g  3\r\n");
    assert_totals(*state, "samples", "#g -/3/3, f -/2/2, main -/0/5");
}

static void keeps_fractions(void **state)
{
    import_text(*state, "a;b 2\na;c 0.25\na 1e-6\n");
    assert_totals(*state, "samples", "a -/1/2250001, b -/2000000/2000000, c -/250000/250000");
    assert_query(*state, "SELECT unit FROM metric", "millionths");
}

static void counts_what_it_leaves_out(void **state)
{
    import_text(*state, "My profile\na;b 2\n 3\na;b;c");
    assert_totals(*state, "samples", "a -/0/2, b -/2/2");
    assert_contains(repairs_text(*state), "1 x line that is not a stack");
    assert_contains(repairs_text(*state), "1 x sample with an empty stack");
    assert_contains(repairs_text(*state), "1 x file that ends early");
}

static void refuses_damage(void **state)
{
    assert_fails(try_import_text(*state, "a;b 1\na;c\na 1\n"), PROFDB_ERROR_INPUT, "ends in 'a;c'");
    assert_fails(try_import_text(*state, "a;b 1\na 1,234\n"), PROFDB_ERROR_INPUT, "'1,234'");
    assert_fails(try_import_text(*state, "a;b -1\n"), PROFDB_ERROR_INPUT, "negative");
    assert_fails(try_import_text(*state, "a;b 1 2\na;c 3 4\n"), PROFDB_ERROR_INPUT, "difffolded");
    assert_fails(try_import_text(*state, "a;b 9e18\na;b 9e18\n"), PROFDB_ERROR_LIMIT, "64-bit");
    assert_fails(try_import_text(*state, "a;b 9e18\na 0.5\n"), PROFDB_ERROR_LIMIT, "64-bit");
    assert_query(*state, "SELECT count(*) FROM run", "0");
}

static void claims_only_its_own_files(void **state)
{
    const char *others[] = {"Chapter 1\nIt was late; we left at 11\n", "1 2\n3 4\n", "total = 3\n",
                            "int a;\nint b;\n", "12\n"};
    for (size_t i = 0; i < PROFDB_COUNT(others); i++)
        assert_fails(try_import_text(*state, others[i]), PROFDB_ERROR_INPUT, "format");
    import_text(*state, "[unknown];f 1\n");
    assert_totals(*state, "samples", "[unknown] -/0/1, f -/1/1");
    import_text(*state, "main 4\n");
    assert_totals(*state, "samples", "main -/4/4");
}

static void reads_py_spy(void **state)
{
    import_file(*state, DATA_DIR "/folded/pyspy-shop.folded");
    assert_query(*state, "SELECT file, self, total FROM totals WHERE function = 'take_order'",
                 "shop.py|1|151");
}

static void a_title_that_ends_in_a_number_is_not_taken_for_a_stack(void **state)
{
    struct fixture *fixture = *state;
    const char *text = "\nNightly Build 42\nmain;f 3\n";
    assert_fails(try_import_text(fixture, text), PROFDB_ERROR_INPUT, "line 2: 'Nightly Build'");
    import_text(fixture, "Web Content 1\nmain;f 3\nWeb Content;f 2\n");
    assert_totals(fixture, "samples", "Web Content -/1/3, f -/5/5, main -/0/3");
    fixture->options.format = "folded";
    import_text(fixture, text);
    assert_totals(fixture, "samples", "Nightly Build -/42/42, f -/3/3, main -/0/3");
}

static void titles_and_messages_around_the_stacks_are_skipped(void **state)
{
    import_text(*state,
                "Profile of shop (release), Python 3.11\nmain;f 3\nslow idle loop 2\nmain 1\n"
                "void g(int a, int b) 4\npy-spy> Wrote data. Samples: 10 Errors: 2\n");
    assert_totals(*state, "samples",
                  "f -/3/3, main -/1/4, slow idle loop -/2/2, void g(int a, int b) -/4/4");
    assert_string_equal(repairs_text(*state),
                        "2 x title or message that ends in a number, first on line 1: skipped; "
                        "`input_format` folded reads a title as a stack");
    const char *notes[] = {"main;f 3\nElapsed time 12\n", "main;f 3\nTotal time: 12\nDone in 15\n",
                           "Nightly Build 42\n\nmain;f 3\n", "main;f 3\nfinished after 1.5\n"};
    for (size_t i = 0; i < PROFDB_COUNT(notes); i++) {
        import_text(*state, notes[i]);
        assert_totals(*state, "samples", "f -/3/3, main -/0/3");
    }
}

static void a_phrase_at_either_end_can_be_a_stack(void **state)
{
    import_text(*state, "block in main 2\nmain;f 3\nGC worker thread 5\ntop level code 1\n");
    assert_totals(*state, "samples",
                  "GC worker thread -/5/5, block in main -/2/2, f -/3/3, main -/0/3, "
                  "top level code -/1/1");
    import_text(*state, "Idle in loop 3\nHandle request;f 5\nWaiting for lock 2\n");
    assert_totals(*state, "samples",
                  "Handle request -/0/5, Idle in loop -/3/3, Waiting for lock -/2/2, f -/5/5");
    assert_string_equal(repairs_text(*state), "");
    assert_fails(try_import_text(*state, "main;f 3\nWaiting for lock 2\n"), PROFDB_ERROR_INPUT,
                 "line 2: 'Waiting for lock' and its number may be a title or a stack");
    assert_fails(try_import_text(*state, "my nightly build 2\nmain;f 3\n"), PROFDB_ERROR_INPUT,
                 "`input_format`");
}

static void lines_and_offsets_are_dropped_only_from_functions(void **state)
{
    import_text(*state, "/bin/pip:run:3;a/Cart.find:7;g+12 1\n/bin/pip:run:4;a/Cart.find:8;g+16 2\n"
                        "tid:1;manage:go:3 1\ntid:1;manage:go:4 1\n"
                        "db:query:1;a.com:80;Cart.java:7;c++11 4\n");
    assert_totals(*state, "samples",
                  "Cart.java:7 -/0/4, a.com:80 -/0/4, a/Cart.find -/0/3, c++11 -/4/4, "
                  "db:query:1 -/0/4, g -/3/3, go -/2/2, run -/0/3, tid:1 -/0/2");
}

static void places_within_a_function_are_that_function(void **state)
{
    import_text(*state, "T0:41;C:\\a.py:Cart.f:11 1\nT0:41;C:\\a.py:Cart.f:12 2\n"
                        "app`g+0x1a;h+0x4/0x90_[k] 1\napp`g;h_[k] 2\n"
                        "a/B.c:7_[i] 1\na/B.c:8_[j] 2\n0x7f01;app`0x7f02 1\n0x7e01;app`0x7e02 2\n");
    assert_totals(*state, "samples",
                  "Cart.f -/3/3, T0:41 -/0/3, [unknown] -/0/3, a/B.c_[j] -/3/3, "
                  "app`[unknown] -/3/3, app`g -/0/3, h_[k] -/3/3");
    assert_query(*state, "SELECT file FROM function WHERE name = 'Cart.f'", "C:\\a.py");
}

static void semicolons_in_a_jvm_signature_are_part_of_the_name(void **state)
{
    import_text(*state,
                "A.m([La/S;I)V;A.f(La/S;)La/T;;La/B;::g 2\nA.m([La/S;I)V;A.f(La/S;)La/T; 1\n"
                "h(Lock);Lock;i() 4\n");
    assert_totals(*state, "samples",
                  "A.f(La/S;)La/T; -/1/3, A.m([La/S;I)V -/0/3, La/B;::g -/2/2, Lock -/0/4, "
                  "h(Lock) -/0/4, i() -/4/4");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(adds_up_stacks),
        FIXTURE_TEST(sampled_lines_make_no_new_function),
        FIXTURE_TEST(semicolon_and_space_is_part_of_a_name),
        FIXTURE_TEST(reads_stacks_as_people_type_them),
        FIXTURE_TEST(keeps_fractions),
        FIXTURE_TEST(counts_what_it_leaves_out),
        FIXTURE_TEST(titles_and_messages_around_the_stacks_are_skipped),
        FIXTURE_TEST(places_within_a_function_are_that_function),
        FIXTURE_TEST(semicolons_in_a_jvm_signature_are_part_of_the_name),
        FIXTURE_TEST(a_phrase_at_either_end_can_be_a_stack),
        FIXTURE_TEST(lines_and_offsets_are_dropped_only_from_functions),
        FIXTURE_TEST(refuses_damage),
        FIXTURE_TEST(a_title_that_ends_in_a_number_is_not_taken_for_a_stack),
        FIXTURE_TEST(claims_only_its_own_files),
        FIXTURE_TEST(reads_py_spy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
