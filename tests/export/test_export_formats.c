/* What each format writes, and that names stay text in it. */
#include "base/buffer.h"
#include "export/example.h"

#include <string.h>

static void folded_has_a_line_for_each_stack_of_the_selection(void **state)
{
    import_text(*state, EXAMPLE);
    assert_string_equal(export_text(*state, PROFDB_EXPORT_FOLDED, QUERY(.selector = "f")),
                        "f 22000\nf;g 14000\nf;g;h 14000\nf;f 10000\nf;f;g 10000\n");
    assert_string_equal(export_text(*state, PROFDB_EXPORT_FOLDED, QUERY(.by = PROFDB_BY_LIBRARY)),
                        "app 62000\napp;libg 38000\n");
    assert_string_equal(
        export_text(*state, PROFDB_EXPORT_FOLDED, QUERY(.selector = "f", .depth = 1)),
        "f 22000\nf;(others) 48000\n");
}

static void json_nests_the_tree(void **state)
{
    import_text(*state, EXAMPLE);
    assert_string_equal(
        export_text(*state, PROFDB_EXPORT_JSON, QUERY(.selector = "n=1", .by = PROFDB_BY_LIBRARY)),
        "{\"metric\":\"wall\",\"unit\":\"ns\",\"total\":50000,\"children\":[\n"
        "{\"name\":\"app\",\"calls\":2,\"self\":20000,\"total\":50000,\"children\":[\n"
        "{\"name\":\"libg\",\"calls\":2,\"self\":30000,\"total\":30000,\"children\":[]}]}],"
        "\"notes\":[]}\n");
}

static void csv_has_a_row_for_each_call(void **state)
{
    import_text(*state, EXAMPLE);
    assert_string_equal(
        export_text(*state, PROFDB_EXPORT_CSV, QUERY(.selector = "a", .hide = WORDS("g"))),
        "id,thread,function,file,line,library,start_ns,duration_ns,cpu_ns,depth,attrs,parent\n"
        "7,7,a,,,app,55000,40000,,0,,\n"
        "8,7,f,,,app,60000,30000,,1,\"{\"\"n\"\":1}\",7\n"
        "10,7,h,,,libg,70000,10000,,2,,8\n");
}

static void chrome_cuts_out_a_window(void **state)
{
    import_text(*state, EXAMPLE);
    assert_string_equal(
        export_text(*state, PROFDB_EXPORT_CHROME, QUERY(.from = "9.5us", .to = "11us")),
        "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
        "{\"ph\":\"M\",\"pid\":1,\"tid\":7,\"name\":\"process_name\",\"args\":{\"name\":\"app\"}},"
        "\n"
        "{\"ph\":\"B\",\"pid\":1,\"tid\":7,\"ts\":9.500,\"name\":\"main\",\"cat\":\"app\"},\n"
        "{\"ph\":\"B\",\"pid\":1,\"tid\":7,\"ts\":10,\"name\":\"f\",\"cat\":\"app\","
        "\"args\":{\"n\":2}},\n"
        "{\"ph\":\"E\",\"pid\":1,\"tid\":7,\"ts\":11,\"name\":\"f\",\"cat\":\"app\","
        "\"args\":{\"n\":2}},\n"
        "{\"ph\":\"E\",\"pid\":1,\"tid\":7,\"ts\":11,\"name\":\"main\",\"cat\":\"app\"}\n]}\n");
}

static void short_calls_are_cut_and_counted(void **state)
{
    struct fixture *fixture = *state;
    import_text(fixture, EXAMPLE);
    struct outcome csv = PROFDB_COMMAND(fixture, "export", fixture->path, "--as=csv", "--min=40%");
    assert_status(csv, 0);
    assert_string_equal(strchr(csv.out, '\n') + 1,
                        "1,7,main,,,app,0,100000,,0,,\n"
                        "2,7,f,,,app,10000,40000,,1,\"{\"\"n\"\":2}\",1\n"
                        "7,7,a,,,app,55000,40000,,1,,1\n");
    assert_contains(csv.err, "too short or too deep: 7");
}

static void callgrind_keeps_recursion_apart(void **state)
{
    import_text(*state, EXAMPLE);
    const char *text = export_text(*state, PROFDB_EXPORT_CALLGRIND, QUERY(.selector = "f"));
    assert_contains(text, "events: wall\nsummary: 70000\n");
    assert_contains(text, "fn=(1) f\n0 22000\n");
    assert_contains(text, " f'2\ncalls=1 0\n0 20000\n");
}

static void dot_draws_boxes_and_arrows_above_the_cut(void **state)
{
    import_text(*state, EXAMPLE);
    const char *text = export_text(*state, PROFDB_EXPORT_DOT, QUERY(.min = "39%"));
    assert_contains(text, "n2 [label=\"f\\ntotal 70.0 µs (70.0%)\\nself 32.0 µs (32.0%)\\n3×\"");
    assert_contains(text, "n3 -> n2 [label=\" 30.0 µs\\n1×\"");
    assert_contains(text, "only the 3 largest totals");
    assert_null(strstr(text, "n4"));
    text = export_text(*state, PROFDB_EXPORT_DOT, QUERY(.selector = "h"));
    assert_null(strstr(text, "->"));
}

static void svg_gives_each_frame_its_share_of_the_width(void **state)
{
    import_text(*state, EXAMPLE);
    const char *text = export_text(*state, PROFDB_EXPORT_SVG, QUERY(.selector = "a"));
    assert_contains(text, "<title>a\ntotal 40.0 µs (100.0%), self 10.0 µs, calls 1</title>"
                          "<rect x=\"100\" y=\"400\" width=\"11790\"");
    assert_contains(text, "calls 1</title><rect x=\"100\" y=\"760\" width=\"5890\"");
}

static void names_stay_text(void **state)
{
    import_text(*state, AWKWARD_NAMES);
    assert_string_equal(export_text(*state, PROFDB_EXPORT_FOLDED, NULL),
                        "</script><!-- 15000\n"
                        "</script><!--;say \"hi\", it's \\n &amp\\x3b 30000\n"
                        "</script><!--;two\\nlines\\x1b[2J 25000\n"
                        "</script><!--;=1+1 20000\n"
                        "</script><!--;a\\x3bb 10000\n");
    assert_contains(export_text(*state, PROFDB_EXPORT_CSV, NULL), "\n3,'@x,'=1+1,");
    assert_contains(export_text(*state, PROFDB_EXPORT_CALLGRIND, NULL), ") two\\nlines\\x1b[2J\n");
    assert_contains(export_text(*state, PROFDB_EXPORT_JSON, NULL), "\"two\\nlines\\u001b[2J\"");
    assert_contains(export_text(*state, PROFDB_EXPORT_DOT, NULL),
                    "\"say &#34;hi&#34;, it's \\\\n &#38;amp;\\n");
    const char *svg = export_text(*state, PROFDB_EXPORT_SVG, NULL);
    assert_contains(svg, ">&#60;/script&#62;&#60;!--</text>");
    assert_null(strchr(svg, '\x1b'));

    const char *profile = strstr(export_text(*state, PROFDB_EXPORT_HTML, NULL), "{\"database\":");
    assert_contains(profile, "\"\\u003c/script>\\u003c!--\"");
    assert_memory_equal(strchr(profile, '<') - 2, "]}</script>", 11);
}

/* `shared` costs 60 beneath a, and 20 beneath b; how much of leaf is beneath each is not known. */
static const char call_graph[] = "events: Ir\n"
                                 "fn=main\n0 1\ncfn=a\ncalls=1 0\n0 62\ncfn=b\ncalls=1 0\n0 23\n"
                                 "fn=a\n0 2\ncfn=shared\ncalls=1 0\n0 60\n"
                                 "fn=b\n0 3\ncfn=shared\ncalls=1 0\n0 20\n"
                                 "fn=shared\n0 40\ncfn=leaf\ncalls=4 0\n0 40\n"
                                 "fn=leaf\n0 40\n";

static void estimates_are_marked(void **state)
{
    import_text(*state, call_graph);
    assert_contains(export_text(*state, PROFDB_EXPORT_FOLDED, NULL),
                    "(estimated);main;a;shared;leaf 30\n");
    assert_contains(export_text(*state, PROFDB_EXPORT_JSON, NULL), "\"estimated\":true");
    assert_contains(export_text(*state, PROFDB_EXPORT_SVG, NULL),
                    "\"estimated\"><title>leaf\ntotal ~30");
    assert_contains(export_text(*state, PROFDB_EXPORT_DOT, QUERY(.selector = "a")), "total ~30");
    assert_contains(export_text(*state, PROFDB_EXPORT_CALLGRIND, QUERY(.selector = "a")),
                    "desc: Costs: estimated\n");
    assert_null(strstr(export_text(*state, PROFDB_EXPORT_CALLGRIND, NULL), "estimated"));
    import_file(*state, export_file(*state, PROFDB_EXPORT_PPROF, NULL));
    assert_contains(export_text(*state, PROFDB_EXPORT_FOLDED, QUERY(.selector = "estimated=true")),
                    "(estimated);main;a;shared;leaf 30\n");
    assert_query(*state, "SELECT total FROM totals WHERE function = '(estimated)'", "86");
    import_text(*state, call_graph);
    import_file(*state, export_file(*state, PROFDB_EXPORT_CALLGRIND, QUERY(.selector = "a")));
    assert_contains(repairs_text(*state), "export that holds estimates");
}

/* main.serve has no cost of its own, and calls main.encode at 2048 and main.cache at -12288. */
static void negative_costs_are_written_or_said_to_be_left_out(void **state)
{
    struct fixture *fixture = *state;
    const struct profdb_query *in_use = QUERY(.metric = "inuse_space");
    import_file(fixture, DATA_DIR "/pprof/pprof-delta-heap.pb.gz");
    struct outcome folded = PROFDB_COMMAND(fixture, "export", fixture->path, "--as=folded");
    assert_contains(folded.out, " 2048\n");
    assert_null(strstr(folded.out, "main.cache"));
    assert_contains(folded.err, "-12.0 KiB of inuse_space is left out");

    const char *callgrind = export_text(fixture, PROFDB_EXPORT_CALLGRIND, in_use);
    assert_contains(callgrind, "-12.0 KiB of inuse_space is left out");
    assert_contains(callgrind, "summary: 2048\n");
    assert_null(strstr(strstr(callgrind, "summary:"), " -"));

    const char *svg = export_text(fixture, PROFDB_EXPORT_SVG, in_use);
    assert_contains(svg, "self 0 B</title><rect x=\"100\" y=\"400\" width=\"11790\"");
    assert_contains(svg, "self 2.00 KiB</title><rect x=\"100\" y=\"580\" width=\"1676\"");
    assert_contains(svg, "self -12.0 KiB</title><rect x=\"1786\" y=\"580\" width=\"10104\" "
                         "height=\"170\" fill=\"#9cc4f5\"");
    assert_contains(export_text(fixture, PROFDB_EXPORT_DOT, in_use),
                    "[label=\" -12.0 KiB\", color=\"#1f5fc2\", penwidth=5");
    assert_contains(export_text(fixture, PROFDB_EXPORT_HTML, in_use),
                    "has a negative total; widths");

    import_file(fixture, export_file(fixture, PROFDB_EXPORT_PPROF, NULL));
    assert_contains(export_text(fixture, PROFDB_EXPORT_JSON, in_use),
                    "\"total\":-10240,\"children\":[\n");
}

static void the_page_lists_the_options_that_chose_its_data(void **state)
{
    import_text(*state, EXAMPLE);
    assert_contains(
        export_text(*state, PROFDB_EXPORT_HTML,
                    QUERY(.selector = "f", .hide = WORDS("g", "h"), .fold_recursion = true)),
        "\"options\":[\"--hide\",\"g\",\"--hide\",\"h\",\"--fold-recursion\",\"--run\",\"id:1\"]");
}

static void says_what_a_format_cannot_do(void **state)
{
    struct fixture *fixture = *state;
    const char *path = format_text(fixture, "%s/out", fixture->folder);
    import_text(fixture, "main;f 2\n");
    assert_fails(try_export(fixture, PROFDB_EXPORT_CSV, NULL, path), PROFDB_ERROR_UNAVAILABLE,
                 "single calls");
    assert_fails(try_export(fixture, PROFDB_EXPORT_CHROME, QUERY(.by = PROFDB_BY_FILE), path),
                 PROFDB_ERROR_USAGE, "`by` does not apply to a chrome export");
    assert_fails(try_export(fixture, PROFDB_EXPORT_JSON, NULL, NULL), PROFDB_ERROR_USAGE,
                 "a path or a stream");
    assert_status(PROFDB_COMMAND(fixture, "export", fixture->path), 2);
    assert_status(PROFDB_COMMAND(fixture, "report", fixture->path), 2);
}

static void page_has_ranges_only_for_many_values(void **state)
{
    PROFDB_AUTO(buffer) struct profdb_buffer json = {0};
    for (int i = 0; i < 3000; i++)
        profdb_buffer_printf(&json,
                             "{\"ph\":\"X\",\"name\":\"f\",\"ts\":%d,\"dur\":1,"
                             "\"args\":{\"few\":%d,\"many\":%d,\"late\":%d}}\n",
                             i, i % 20, i % 21, i < 2900 ? 0 : i);
    import_text(*state, profdb_buffer_string(&json));
    const char *page = export_text(*state, PROFDB_EXPORT_HTML, NULL);
    assert_contains(page, "\"key\":\"few\",\"rows\":[[\"0\",0,150,");
    assert_contains(page, "\"key\":\"many\",\"rows\":[[\"[0, 2)\",0,286,");
    assert_contains(page, "\"key\":\"late\",\"rows\":[[\"[0, 500)\",0,2900,");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(folded_has_a_line_for_each_stack_of_the_selection),
        FIXTURE_TEST(json_nests_the_tree),
        FIXTURE_TEST(csv_has_a_row_for_each_call),
        FIXTURE_TEST(chrome_cuts_out_a_window),
        FIXTURE_TEST(short_calls_are_cut_and_counted),
        FIXTURE_TEST(callgrind_keeps_recursion_apart),
        FIXTURE_TEST(dot_draws_boxes_and_arrows_above_the_cut),
        FIXTURE_TEST(svg_gives_each_frame_its_share_of_the_width),
        FIXTURE_TEST(names_stay_text),
        FIXTURE_TEST(estimates_are_marked),
        FIXTURE_TEST(negative_costs_are_written_or_said_to_be_left_out),
        FIXTURE_TEST(the_page_lists_the_options_that_chose_its_data),
        FIXTURE_TEST(says_what_a_format_cannot_do),
        FIXTURE_TEST(page_has_ranges_only_for_many_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
