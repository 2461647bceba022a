/* Bash completion, through the script that is installed. */
#include "support/command.h"

#include <string.h>

/* Acts as bash does on a Tab, where `word` is the end of the line that readline would replace. */
static const char *offers(struct fixture *fixture, const char *line, const char *word)
{
    static const char script[] =
        "source \"$1\"\n"
        "compopt() { echo '(files)'; }\n"
        "COMP_LINE=$2 COMP_POINT=${#2}\n"
        "_profdb \"$0\" \"$3\"\n"
        "for offer in \"${COMPREPLY[@]}\"; do echo \"$offer\"; done | sort";
    struct outcome outcome =
        run_program(fixture, WORDS("bash", "-c", script, PROFDB_PROGRAM,
                                   (SOURCE_DIR "/cli/completion.bash"), line, word));
    assert_status(outcome, 0);
    assert_string_equal(outcome.err, "");
    return outcome.out;
}

#define assert_offers(line, word, expected) \
    assert_string_equal(offers(*state, line, word), expected)

static void import_names(struct fixture *fixture, const char *folded)
{
    write_file(fixture, "in.folded", folded, strlen(folded));
    assert_status(PROFDB_COMMAND(fixture, "import", "my db.pdb", "in.folded", "--name", "nightly",
                                 "--input-format", "folded"),
                  0);
}

static void offers_commands_options_and_files(void **state)
{
    assert_offers("profdb cal", "cal", "callers\ncalls\n");
    assert_offers("profdb callers a.pdb f --fl", "--fl", "--flat\n");
    assert_offers("profdb top a.pdb --by f", "f", "file\nfunction\n");
    assert_offers("profdb top a.pdb --format=j", "j", "json\n");
    assert_offers("profdb top ", "", "(files)\n");
    assert_offers("profdb import a.pdb one.json t", "t", "(files)\n");
    assert_offers("profdb top a.pdb --limit ", "", "");
    assert_offers("profdb top missing.pdb ", "", "");
}

static void offers_names_from_the_database(void **state)
{
    import_names(*state, "main;parse;ns::parse(int) 1\n");
    assert_offers("profdb tree my\\ db.pdb pa", "pa", "parse\n");
    assert_offers("profdb tree --min 1% 'my db.pdb' main --under pa", "pa", "parse\n");
    assert_offers("profdb tree \"my db.pdb\" ns::p", "p", "parse\\(int\\)\n");
    assert_offers("profdb tree 'my db.pdb' 'ns::p", "ns::p", "ns::parse(int)\n");
    assert_offers("profdb diff 'my db.pdb' 1 n", "n", "nightly\n");
    assert_offers("profdb top 'my db.pdb' --metric ", "", "samples\n");
}

static void a_name_stays_one_harmless_word_in_any_quotes(void **state)
{
    static const char name[] = "x$(touch made)`touch made` 'a' \"b\" \\ * ! > made";
    import_names(*state, format_text(*state, "%s 1\ny\033[2J 1\n", name));
    static const char *const quotes[] = {"", "'", "\""};
    for (size_t i = 0; i < PROFDB_COUNT(quotes); i++) {
        const char *offer =
            offers(*state, format_text(*state, "profdb top 'my db.pdb' %sx", quotes[i]), "x");
        const char *script = format_text(*state, "printf '%%s|' %s%.*s%s; test ! -e made",
                                         quotes[i], (int)strcspn(offer, "\n"), offer, quotes[i]);
        struct outcome typed = run_shell(*state, script);
        assert_status(typed, 0);
        assert_string_equal(typed.out, format_text(*state, "%s|", name));
    }
    assert_offers("profdb top 'my db.pdb' y", "y", "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(offers_commands_options_and_files),
        FIXTURE_TEST(offers_names_from_the_database),
        FIXTURE_TEST(a_name_stays_one_harmless_word_in_any_quotes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
