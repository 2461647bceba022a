/* Importing pyinstrument's JSON and its saved profiles. */
#include "support/fixture.h"

#include <stdio.h>

#define FRAME(name, file, line) "\"" name "\\u0000" file "\\u0000" line "\""
#define LAUNCHER                                                      \
    FRAME("MainThread", "<thread>", "7")                              \
    "," FRAME("main", "/x/pyinstrument/__main__.py", "29") "," FRAME( \
        "<module>", "<string>", "1") "," FRAME("run_path", "<frozen runpy>", "262")

static void self_time_is_what_children_leave(void **state)
{
    import_text(
        *state,
        "{\"root_frame\":{\"function\":\"main\",\"time\":0.000010,\"children\":["
        "{\"function\":\"[self]\",\"time\":0.000004,\"children\":[]},"
        "{\"function\":\"add\",\"file_path\":\"a.py\",\"line_no\":3,\"time\":0.000005,"
        "\"children\":[{\"function\":\"[await]\",\"time\":0.000002}],\"class_name\":\"Money\"}]}}");
    assert_totals(*state, "wall", "Money.add -/3000/5000, [await] -/2000/2000, main -/5000/10000");
    assert_query(*state, "SELECT file, line FROM function WHERE name = 'Money.add'", "a.py|3");
}

static void self_time_is_never_negative(void **state)
{
    const char *tree = "{\"root_frame\":{\"function\":\"main\",\"time\":%s,\"children\":["
                       "{\"function\":\"f\",\"time\":0.000010}]}}";
    struct fixture *fixture = *state;
    fixture->options.strict = true;
    char text[200];
    snprintf(text, sizeof text, tree, "0.000001");
    assert_fails(try_import_text(fixture, text), PROFDB_ERROR_INPUT, "below its children's");
    snprintf(text, sizeof text, tree, "0.000009");
    import_text(fixture, text);
    assert_totals(fixture, "wall", "f -/10000/10000, main -/0/10000");
    assert_contains(repairs_text(fixture), "1 x total that rounding left below");
}

static void keeps_the_whole_frames_of_a_tree(void **state)
{
    import_text(*state, "{\"root_frame\":{\"function\":\"main\",\"time\":3e-9,\"children\":["
                        "{\"function\":\"f\",\"time\":1e-9},{\"function\":\"g\",\"time\":0.0");
    assert_totals(*state, "wall", "f -/1/1, main -/2/3");
    assert_contains(repairs_text(*state), "1 x file that ends early");
}

static void reads_a_real_tree(void **state)
{
    import_file(*state, DATA_DIR "/pyinstrument/shop.json");
    assert_query(*state, "SELECT self, total FROM totals WHERE function = 'main'",
                 "1034000|257792000");
}

static void a_session_leaves_out_the_launcher(void **state)
{
    import_text(*state,
                "{\"frame_records\":[[[" LAUNCHER "],1e-9],[[" LAUNCHER
                "," FRAME("_run_code", "<frozen runpy>", "65") "," FRAME(
                    "<module>", "a.py",
                    "1\\u0001l9") "," FRAME("add", "a.py", "3\\u0001l4\\u0001cMoney") "],2e-9]]}");
    assert_totals(*state, "wall", "<module> -/0/2, Money.add -/2/2");
    assert_query(*state, "SELECT tid, name FROM thread", "7|MainThread");
    assert_contains(repairs_text(*state), "1 x sample of pyinstrument's launcher");
}

static void keeps_the_whole_records_of_a_session(void **state)
{
    import_text(*state,
                "{\"frame_records\":[[[" FRAME("f", "a.py", "1\\u0001l2") "],1e-9],[[" FRAME(
                    "f", "a.py", "1\\u0001l3") "],2e-9],[[" FRAME("g", "a.py", "5") "],0.0");
    assert_totals(*state, "wall", "f -/3/3");
    assert_contains(repairs_text(*state), "1 x file that ends early");
}

static void refuses_damage(void **state)
{
    const char *cases[][2] = {
        {"{\"root_frame\":{\"function\":\"f\"}}", "needs a function, and a time"},
        {"{\"root_frame\":{\"function\":\"f\",\"time\":-1}}", "not negative"},
        {"{\"root_frame\":{\"children\":[{\"function\":\"f\",\"time\":1} 7]}}", "damaged"},
        {"{\"frame_records\":[[[\"f\"]]]}", "needs a stack, and a time"},
        {"{\"frame_records\":[[[\"\"],1]]}", "no name"},
        {"{\"frame_records\":[[[\"f\"],1,2]]}", "more than"},
    };
    for (size_t i = 0; i < PROFDB_COUNT(cases); i++)
        assert_fails(try_import_text(*state, cases[i][0]), PROFDB_ERROR_INPUT, cases[i][1]);
    assert_query(*state, "SELECT count(*) FROM run", "0");
}

#define MAIN FRAME("main", "/x/pyinstrument/__main__.py", "29")
#define COMMAND MAIN "," FRAME("<module>", "<string>", "1")

static void a_command_is_the_program(void **state)
{
    import_text(*state, "{\"frame_records\":[[[" MAIN "],1e-9],[[" COMMAND "],2e-9],[[" COMMAND
                        "," FRAME("f", "<string>", "2") "],4e-9]]}");
    assert_totals(*state, "wall", "<module> -/2/6, f -/4/4");
    assert_contains(repairs_text(*state), "1 x sample of pyinstrument's launcher");
    import_text(*state, "{\"duration\":9e-8,\"target_description\":\"Program: -c\","
                        "\"root_frame\":{\"function\":\"[self]\",\"time\":5e-8,\"children\":[]}}");
    assert_totals(*state, "wall", "<module> -/50/50");
    assert_contains(repairs_text(*state), "holds only the largest part");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(self_time_is_what_children_leave),
        FIXTURE_TEST(self_time_is_never_negative),
        FIXTURE_TEST(keeps_the_whole_frames_of_a_tree),
        FIXTURE_TEST(reads_a_real_tree),
        FIXTURE_TEST(a_session_leaves_out_the_launcher),
        FIXTURE_TEST(keeps_the_whole_records_of_a_session),
        FIXTURE_TEST(a_command_is_the_program),
        FIXTURE_TEST(refuses_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
