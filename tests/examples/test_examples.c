/* The examples of the README and of the C API's page do what the pages show. */
#include "support/command.h"

#include <string.h>

static const char *contents(struct fixture *fixture, const char *path)
{
    struct outcome cat =
        run_program(fixture, WORDS("cat", format_text(fixture, SOURCE_DIR "/%s", path)));
    assert_status(cat, 0);
    return cat.out;
}

/* Runs each "$ " line of a console block, and looks for its output beneath it. */
static void run_block(struct fixture *fixture, const char *block)
{
    const char *end = strstr(block, "\n```\n");
    for (const char *line = strstr(block, "\n$ "), *next; line && line < end; line = next) {
        const char *shown = strchr(line + 1, '\n');
        next = strstr(shown, "\n$ ");
        int length = (int)((next && next < end ? next : end) - shown);
        struct outcome ran =
            run_shell(fixture, format_text(fixture, "%.*s", (int)(shown - line - 3), line + 3));
        assert_status(ran, 0);
        if (length)
            assert_string_equal(ran.out, format_text(fixture, "%.*s", length, shown + 1));
    }
}

static void run_console(struct fixture *fixture, const char *page)
{
    assert_status(run_shell(fixture, "ln -s '" SOURCE_DIR "/examples' '" BUILD_DIR
                                     "'/tests/{stream_events,walk_tree,ask} ."),
                  0);
    const char *block = strstr(page, "```console\n");
    assert_non_null(block);
    for (; block; block = strstr(block + 1, "```console\n"))
        run_block(fixture, block);
}

static void the_readme_shows_what_its_commands_print(void **state)
{
    run_console(*state, contents(*state, "README.md"));
}

/* The guide's earlier commands record a program, so their times differ from run to run. */
static void the_guide_shows_what_is_found_in_the_service(void **state)
{
    const char *section = strstr(contents(*state, "docs/guide.md"), "## Let profdb look");
    assert_non_null(section);
    run_console(*state, section);
}

static void the_api_page_shows_the_examples_and_their_output(void **state)
{
    const char *page = contents(*state, "docs/api.md");
    assert_contains(page, contents(*state, "examples/stream_events.c"));
    assert_contains(page, contents(*state, "examples/walk_tree.c"));
    assert_contains(page, contents(*state, "examples/ask.c"));
    run_console(*state, page);
}

static void the_headers_are_valid_cpp(void **state)
{
    assert_status(run_shell(*state,
                            "c++ -std=c++11 -Wall -Wextra -Wpedantic -Werror -fsyntax-only "
                            "-I'" SOURCE_DIR "/include' -xc++ - <<<'#include <profdb/profdb.h>'"),
                  0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(the_readme_shows_what_its_commands_print),
        FIXTURE_TEST(the_guide_shows_what_is_found_in_the_service),
        FIXTURE_TEST(the_api_page_shows_the_examples_and_their_output),
        FIXTURE_TEST(the_headers_are_valid_cpp),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
