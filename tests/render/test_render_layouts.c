/* Results as tables, CSV and JSON. The rows are made by hand, so no database is needed. */
#include "support/fixture.h"

#include "base/text.h"
#include "query/result.h"

#define TEXT profdb_value_text
#define NUMBER profdb_value_integer
#define MARK profdb_value_boolean

static const struct profdb_column tree_columns[] = {
    PROFDB_COLUMN("depth", INTEGER),     PROFDB_COLUMN("name", TEXT),
    PROFDB_COLUMN("file", TEXT),         PROFDB_FIGURE("calls", COUNT),
    PROFDB_FIGURE("self", COST),         PROFDB_FIGURE("total", COST),
    PROFDB_COLUMN("estimated", BOOLEAN), PROFDB_COLUMN("others", BOOLEAN),
};

struct node {
    int64_t depth;
    const char *name;
    int64_t total; /* and self */
    const char *file;
    bool estimated;
    bool others;
};

#define TREE(...) make_tree((const struct node[]){__VA_ARGS__, {0}})

static void add_node(profdb_result *tree, struct node node)
{
    assert_ok(PROFDB_APPEND(tree, NUMBER(node.depth), TEXT(node.name), TEXT(node.file),
                            NUMBER(PROFDB_UNKNOWN), NUMBER(node.total), NUMBER(node.total),
                            MARK(node.estimated), MARK(node.others)));
}

static profdb_result *make_tree(const struct node *nodes)
{
    profdb_result *tree;
    assert_ok(
        profdb_result_new(&(struct profdb_summary){.report = "tree",
                                                   .metric = "wall",
                                                   .unit = "ns",
                                                   .total = 2000,
                                                   .is_tree = true,
                                                   .columns = tree_columns,
                                                   .column_count = PROFDB_COUNT(tree_columns)},
                          &tree));
    for (; nodes->name; nodes++)
        add_node(tree, *nodes);
    return tree;
}

/* Frees the result. */
static const char *render(struct fixture *fixture, profdb_result *result,
                          struct profdb_render_options options)
{
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    options.size = sizeof options;
    assert_ok(profdb_render(result, &options, out));
    assert_int_equal(fclose(out), 0);
    assert_ok(PROFDB_PUSH(&fixture->strings, text));
    profdb_result_free(result);
    return text;
}

#define RENDER(result, ...) render(*state, result, (struct profdb_render_options){__VA_ARGS__})

static void draws_a_tree_with_its_notes(void **state)
{
    profdb_result *tree =
        TREE({0, "main", .total = 2000}, {1, "a", .total = 1500}, {2, "b", 500, .estimated = true},
             {1, "(others: 2)", 5, .others = true});
    assert_ok(profdb_result_note(tree, "a note"));
    assert_string_equal(RENDER(tree, .width = 80, .cut_note = "how to see more"),
                        "wall: 2.00 µs in total\n"
                        "\n"
                        "  total       %     self  name\n"
                        "2.00 µs  100.0%  2.00 µs  main\n"
                        "1.50 µs   75.0%  1.50 µs  ├─a\n"
                        "~500 ns   25.0%   500 ns  │ └─b\n"
                        "   5 ns    0.3%     5 ns  └─(others: 2)\n"
                        "\n"
                        "a note\n"
                        "~ marks an estimate\n"
                        "how to see more\n");
}

static void tells_namesakes_apart_with_as_little_as_it_takes(void **state)
{
    const char *table =
        RENDER(TREE({0, "init", 1, .file = "/src/net/a.c"}, {0, "init", 1, .file = "/src/net/b.c"},
                    {0, "run", 1, .file = "/src/net/a.c"}, {0, "run", 1, .file = "/src/disk/a.c"},
                    {0, "alone", 1, .file = "/src/a.c"}, {1, "alone", 1, .file = "/src/a.c"}),
               .width = 80);
    assert_contains(table, "init (a.c)\n");
    assert_contains(table, "init (b.c)\n");
    assert_contains(table, "run (net/a.c)\n");
    assert_contains(table, "run (disk/a.c)\n");
    assert_contains(table, "└─alone\n");
}

static void numbers_names_that_shorten_alike(void **state)
{
    const char *first = "sort<std::vector<first_kind_of_item>>()";
    const char *second = "sort<std::vector<second_kind_of_item>>()";
    const char *table =
        RENDER(TREE({0, first, .total = 3}, {0, second, .total = 2}, {0, first, .total = 1}),
               .width = 50, .width_note = "shortened");
    assert_contains(table, "3 ns  sort<std::vector<…>>()\n");
    assert_contains(table, "2 ns  sort<std::vector<…>>() #2\n");
    assert_contains(table, "1 ns  sort<std::vector<…>>()\n\nshortened\n");
    assert_contains(RENDER(TREE({0, second, .total = 1}), .width = 0), second);
}

static void counts_wide_characters_as_two_columns(void **state)
{
    assert_contains(RENDER(TREE({0, "計算計算計算計算計算計算計算", .total = 1}), .width = 38),
                    "1 ns  計算計算計算…算計算\n");
}

static size_t longest_line(const char *text)
{
    size_t longest = 0;
    for (size_t length = 0; *text; text++) {
        length = *text == '\n' ? 0 : length + ((*text & 0xc0) != 0x80);
        longest = length > longest ? length : longest;
    }
    return longest;
}

static void folds_a_deep_tree_across_pages(void **state)
{
    profdb_result *tree = TREE({0, "main", .total = 1});
    for (int64_t depth = 1; depth <= 12000; depth++)
        add_node(tree,
                 (struct node){depth, depth < 12000 ? "descend_recursively" : "leaf", .total = 1});
    const char *table = RENDER(tree, .width = 80);
    assert_in_range(longest_line(table), 60, 80);
    assert_contains(table, "-   17┆└─descend_recursively\n");
    assert_contains(table, "└─leaf\n");
}

static void uses_colour_only_when_asked(void **state)
{
    assert_contains(RENDER(TREE({0, "f", .total = 2000}), .color = true), "\033[31m100.0%\033[0m");
    assert_null(strchr(RENDER(TREE({0, "f", .total = 2000}), .width = 80), '\033'));
}

static void writes_csv_with_raw_values(void **state)
{
    assert_string_equal(
        RENDER(TREE({0, "=1+1", -5, .file = "a,b"}, {1, "x\033\n", 1500, .estimated = true}),
               .layout = PROFDB_LAYOUT_CSV),
        "depth,name,file,calls,self,total,estimated,others\n"
        "0,'=1+1,\"a,b\",,-5,-5,false,false\n"
        "1,\"x\033\n\",,,1500,1500,true,false\n");
}

static void writes_json_with_marks_only_where_they_hold(void **state)
{
    profdb_result *tree = TREE({0, "a\"b", .total = 5}, {1, "c", 1, .estimated = true});
    assert_ok(profdb_result_note(tree, "a note"));
    assert_string_equal(
        RENDER(tree, .layout = PROFDB_LAYOUT_JSON),
        "{\"report\":\"tree\",\"metric\":\"wall\",\"unit\":\"ns\",\"total\":2000,\"rows\":[\n"
        "{\"depth\":0,\"name\":\"a\\\"b\",\"file\":null,\"calls\":null,\"self\":5,\"total\":5},\n"
        "{\"depth\":1,\"name\":\"c\",\"file\":null,\"calls\":null,\"self\":1,\"total\":1,"
        "\"estimated\":true}\n"
        "],\"notes\":[\"a note\"]}\n");
}

static void writes_markdown_in_which_names_stay_text(void **state)
{
    profdb_result *tree = TREE({0, "main", .total = 2000}, {1, "a|b\\|<i>", .total = 1500},
                               {2, "`x` @all", 500, .estimated = true});
    assert_ok(profdb_result_note(tree, "1. [f](x) *is* <b> @all"));
    assert_ok(profdb_result_note(tree, "- two"));
    assert_string_equal(RENDER(tree, .layout = PROFDB_LAYOUT_MARKDOWN, .color = true),
                        "wall: 2.00 µs in total\n"
                        "\n"
                        "| total | % | self | name |\n"
                        "| --: | --: | --: | --- |\n"
                        "| 2.00 µs | 100.0% | 2.00 µs | `main` |\n"
                        "| 1.50 µs | 75.0% | 1.50 µs | `└─a\\|b\\x5c\\|<i>` |\n"
                        "| \\~500 ns | 25.0% | 500 ns | ``   └─`x` @all `` |\n"
                        "\n"
                        "1\\. \\[f\\](x) \\*is\\* \\<b\\> @&#8288;all\n"
                        "\n"
                        "\\- two\n"
                        "\n"
                        "\\~ marks an estimate\n");
    assert_string_equal(RENDER(TREE({0}), .layout = PROFDB_LAYOUT_MARKDOWN),
                        "wall: 2.00 µs in total\n\nNo rows.\n");
}

static void lets_no_layout_drive_a_terminal(void **state)
{
    static const char nasty[] = "a\033]0;x\a\xc2\x9b\x7f\r";
    for (int layout = PROFDB_LAYOUT_TABLE; layout <= PROFDB_LAYOUT_MARKDOWN; layout++) {
        profdb_result *tree = TREE({0, nasty, 1, .file = nasty}, {0, nasty, 1, .file = "b.c"});
        assert_ok(profdb_result_note(tree, "%s", nasty));
        const char *text = RENDER(tree, .layout = (enum profdb_layout)layout, .terminal = true);
        assert_contains(text, "\\u009b");
        assert_null(strpbrk(text, "\033\a\x9b\x7f\r"));
    }
}

static void reports_a_failed_write(void **state)
{
    (void)state;
    FILE *full = fopen("/dev/full", "w");
    PROFDB_AUTO(result) profdb_result *tree = TREE({0, "f", .total = 1});
    assert_non_null(full);
    assert_fails(profdb_render(tree, NULL, full), PROFDB_ERROR_SYSTEM, "No space left");
    fclose(full);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(draws_a_tree_with_its_notes),
        FIXTURE_TEST(tells_namesakes_apart_with_as_little_as_it_takes),
        FIXTURE_TEST(numbers_names_that_shorten_alike),
        FIXTURE_TEST(counts_wide_characters_as_two_columns),
        FIXTURE_TEST(folds_a_deep_tree_across_pages),
        FIXTURE_TEST(uses_colour_only_when_asked),
        FIXTURE_TEST(writes_csv_with_raw_values),
        FIXTURE_TEST(writes_json_with_marks_only_where_they_hold),
        FIXTURE_TEST(writes_markdown_in_which_names_stay_text),
        FIXTURE_TEST(lets_no_layout_drive_a_terminal),
        FIXTURE_TEST(reports_a_failed_write),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
