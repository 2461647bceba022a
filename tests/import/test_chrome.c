/* Trace event JSON: its shapes, its producers' quirks, and damage. */
#include "base/buffer.h"
#include "base/limits.h"
#include "base/readahead.h"
#include "support/trace_text.h"

#define MAIN "{'ph':'X','name':'main','ts':0,'dur':10}"
#define F "{'ph':'X','name':'f','ts':2,'dur':3}"

static void every_shape_gives_the_same_calls(void **state)
{
    static const char *const shapes[] = {
        "[" MAIN "," F "]",
        "[\r\n" MAIN ",\r\n" F ",\r\n{}]\r\n",
        "{'other':{'traceEvents':1},'traceEvents':[" MAIN "," F ",],'samples':null}",
        MAIN "\n" F "\n",
        MAIN ",\n" F ",\n",
        "\xef\xbb\xbf[ { 'dur' : 1e1 , 'ts' : '0' , 'n\\u0061me' : 'm\\u0061in' , 'ph' : 'X' } ," F
        "]",
    };
    for (size_t i = 0; i < PROFDB_COUNT(shapes); i++) {
        import_trace(*state, shapes[i]);
        assert_calls(*state, "main 0-10, .f 2-5");
        assert_string_equal(repairs_text(*state), "");
    }
}

static void small_cases_agree_with_their_tables(void **state)
{
    static const char *const cases[][3] = {
        {"bazel-unclosed", "wall", "build 1/25000/60000, fetch 1/10000/10000, link 1/25000/25000"},
        {"clang-async-source", "wall", "Frontend 1/40000/100000, Source 2/60000/60000"},
        {"clang19-source-overlap", "wall",
         "Backend 1/200000/200000, ExecuteCompiler 1/150000/2000000, Frontend 1/290000/1650000, "
         "ParseDeclarationOrFunctionDefinition 1/400000/400000, Source 2/960000/1360000"},
        {"json-key-missing-quote", "wall", "mul 2/90750/90750, sum 1/15000/15000"},
        {"json-stray-comma", "wall", "emit 1/20000/20000, main 1/35000/90000, scan 1/35000/35000"},
        {"system-trace-events-dropped", "wall",
         "drawFrame 1/230000/300000, measure 1/70000/70000, read tile 1/250000/250000, serve "
         "1/40000/40000"},
        {"clang-exit-order", "wall",
         "Compile 1/10000/100000, Emit 1/30000/30000, Frontend 1/25000/60000, Lex 1/15000/15000, "
         "Sema 1/20000/20000"},
        {"hermes-samples-only", "samples", "boot -/1/4, draw -/1/3, measure -/2/2"},
        {"pytorch-backslash", "wall", "op::fill 1/8000/8000, setup 1/22000/30000"},
        {"pytorch-epoch-precision", "wall", "kern_a 1/200/200, kern_b 1/100/100"},
        {"pytorch-overlap", "wall",
         "kern_a 1/50000/50000, kern_b 1/30000/30000, kern_c 1/5000/5000"},
        {"same-timestamp", "wall", "inner 1/7000/7000, loop 1/5000/20000, outer 2/8000/15000"},
    };
    for (size_t i = 0; i < PROFDB_COUNT(cases); i++) {
        import_file(*state, format_text(*state, DATA_DIR "/chrome/%s.json", cases[i][0]));
        assert_totals(*state, cases[i][1], cases[i][2]);
    }
}

static void real_producers_agree_with_their_tables(void **state)
{
    static const char *const cases[][2] = {
        {"cmake-shop.json.gz", "project 1/1037000/15943000"},
        {"node-shop.json", "MinorGC 3/109000/6231000"},
        {"viztracer-shop-main.json.gz", "main 1/1543672/32975632"},
        {"uftrace-shop.json.gz", "shop::till 2/33591/782177"},
    };
    for (size_t i = 0; i < PROFDB_COUNT(cases); i++) {
        import_file(*state, format_text(*state, DATA_DIR "/chrome/%s", cases[i][0]));
        assert_contains(totals_text(*state, "wall"), cases[i][1]);
    }
    assert_contains(totals_text(*state, "wall"), "größe_berechnen");
    assert_query(*state, "SELECT tid, name FROM thread WHERE run = 4 ORDER BY tid",
                 "28843|shop, 28845|shop, 28846|shop");
}

static void names_give_up_their_file_and_line(void **state)
{
    import_trace(*state,
                 "[{'ph':'X','ts':0,'dur':1,'name':'parse (C:/A (x86)/app.py:12)','cat':'fee'},"
                 "{'ph':'X','ts':1,'dur':1,'name':'torch\\nn\\functional.py(7): relu'},"
                 "{'ph':'X','ts':2,'dur':1,'name':'Meeting (10:30)'},"
                 "{'ph':'X','ts':3,'dur':1,'name':'K\xf6ln'}]");
    assert_query(*state, "SELECT name, file, line, library FROM function",
                 "parse|C:/A (x86)/app.py|12|fee, relu|torch\\nn\\functional.py|7|-, "
                 "Meeting (10:30)|-|-|-, K\\xf6ln|-|-|-");
    assert_contains(repairs_text(*state), "1 x text that is not UTF-8");
}

static void quotes_that_were_never_escaped_stay_in_a_name(void **state)
{
    static const char *const names[] = {"stage 'warm up'",
                                        "{'mode': 'fast', 'name': '8'} build",
                                        "'a': 'b', 'c': 'd'",
                                        "Library('x', 'y')\n",
                                        "'",
                                        "split(',')"};
    for (size_t i = 0; i < PROFDB_COUNT(names); i++) {
        import_trace(*state,
                     format_text(*state, "[{'ph': 'X', 'name': '%s', 'pid': 1, 'ts': 0, 'dur': 1}]",
                                 names[i]));
        assert_calls(*state, double_quoted(*state, format_text(*state, "%s 0-1", names[i])));
        assert_contains(repairs_text(*state), "1 x string whose quotes are not escaped");
    }
    import_trace(
        *state, "[{'ph':'X','ts':0,'dur':10,'name':'a 'b''},{'name':'f','ph':'X','ts':2,'dur':3}]");
    assert_calls(*state, "a \"b\" 0-10, .f 2-5");
}

static void args_are_repaired_into_valid_json(void **state)
{
    import_trace(
        *state, "[{'ph':'X','ts':0,'dur':1,'name':'f',,'args':{'s':'a 'b' c','none': ,n':[1,],}}]");
    assert_query(*state, "SELECT attrs FROM call",
                 double_quoted(*state, "{'s':'a \\'b\\' c','none':null,'n':[1]}"));
    assert_contains(repairs_text(*state), "3 x stray comma");
    assert_contains(repairs_text(*state), "1 x missing value");
    assert_contains(repairs_text(*state), "1 x key that lacks its opening quote");
    import_trace(*state, "[{'ph':'X','ts':0,'dur':1,'args':{'a':[[1],,[2]],'b':[1,,,2],"
                         "'c':['', ''a'', 'x'],'d':['D:\\', 'y']}}]");
    assert_query(*state, "SELECT attrs FROM call ORDER BY id DESC LIMIT 1",
                 double_quoted(*state, "{'a':[[1],null,[2]],'b':[1,null,null,2],"
                                       "'c':['','\\'a\\'','x'],'d':['D:\\\\','y']}"));
    assert_contains(repairs_text(*state), "3 x missing value");
}

static void a_name_may_end_in_a_backslash(void **state)
{
    import_trace(*state, "[{'ph':'X','name':'a\\new\\','ts':0,'dur':1},"
                         "{'ph':'X','ts':2,'dur':1,'name':'b\\'},\n"
                         "{'ph':'X','name':'c\\'','ts':4,'dur':1}]");
    assert_calls(*state, "a\\new\\ 0-1, b\\ 2-3, c\" 4-5");
    assert_string_equal(repairs_text(*state),
                        "2 x string whose backslashes are not escaped: kept them as they stand");
}

static void pyspy_functions_differ_by_file_but_not_by_line(void **state)
{
    import_file(*state, DATA_DIR "/chrome/pyspy-chrometrace-same-name.json");
    assert_query(*state, "SELECT function, file, sum(duration) FROM calls GROUP BY 1, 2",
                 "load|config.py|30000000, load|images.py|50000000, main|app.py|90000000");
    assert_query(*state, "SELECT count(*) FROM function", "3");
}

static void addresses_make_no_new_function(void **state)
{
    import_trace(*state,
                 "[{'ph':'X','ts':0,'dur':1,'name':'<method f of T object at 0x7f3a10c2d040>'},"
                 "{'ph':'X','ts':1,'dur':1,'name':'<method f of T object at 0x7f3a10c2e990>'}]");
    assert_query(*state, "SELECT count(*) FROM function", "1");
}

static void ftrace_marks_join_the_threads_and_clock_of_the_events(void **state)
{
    import_trace(
        *state,
        "{'systemTraceEvents':'"
        " my [app]-1-7 [000] 9.000002: tracing_mark_write: B|5|draw|n=1;m=a|gfx\\n"
        " my [app]-1-7 [000] 9.000003: 0: S|5|load|42\\r\\n"
        " my [app]-1-7 [000] 9.000004: tracing_mark_write: E\\n"
        "CPU:1 [LOST 3 EVENTS]\\n"
        " io-8 (    5) [001] d..1 9.000006: tracing_mark_write: F|5|load|42\\n"
        " io-8 (    5) [001] d..1 9.5: tracing_mark_write: trace_event_clock_sync: parent_ts=0.5',"
        "'traceEvents':[{'ph':'X','name':'main','pid':5,'tid':7,'ts':0,'dur':10}]}");
    assert_calls(*state, "main 0-10, .draw 2-4, load 3-6@1");
    assert_query(*state, "SELECT pid, tid, name FROM thread WHERE lane = 0", "5|7|my [app]-1");
    assert_query(*state, "SELECT library, attrs FROM calls WHERE function = 'draw'",
                 double_quoted(*state, "gfx|{'n':'1','m':'a'}"));
    assert_contains(repairs_text(*state), "1 x line of systemTraceEvents that cannot be read");
}

static void ftrace_text_may_be_longer_than_a_string(void **state)
{
    PROFDB_AUTO(buffer) struct profdb_buffer text = {0};
    profdb_buffer_puts(&text, "{\"systemTraceEvents\":\"a-1 [0] 1.0: tracing_mark_write: B|1|f\\n");
    while (text.length <= PROFDB_MAX_LINE)
        profdb_buffer_printf(&text, "a-1 [0] 1.0: sched_switch: %0999d\\n", 0);
    profdb_buffer_puts(&text, "a-1 [0] 1.000002: tracing_mark_write: E\"}");
    import_text(*state, text.data);
    assert_calls(*state, "f 0-2");
}

static void a_sampled_place_makes_no_new_function(void **state)
{
    import_trace(*state, "{'samples':[{'sf':1},{'sf':2}],'stackFrames':{"
                         "'1':{'name':'draw(http://host:81/app.js:12:4)','funcLine':'10'},"
                         "'2':{'name':'draw(http://host:81/app.js:17:9)','funcLine':'10'}}}");
    assert_query(*state, "SELECT name, file, line FROM function", "draw|http://host:81/app.js|10");
    assert_totals(*state, "samples", "draw -/2/2");
}

static void times_count_from_the_first_event_but_metadata(void **state)
{
    import_trace(*state, "[{'ph':'M','name':'thread_name','ts':0,'args':{'name':'ui'}},"
                         "{'ph':'X','name':'f','ts':110,'dur':5},{'ph':'i','name':'go','ts':100}]");
    assert_calls(*state, "f 10-15");
}

static void an_end_matches_whatever_its_category(void **state)
{
    import_trace(*state,
                 "[{'ph':'B','ts':0,'name':'f','cat':'a'},{'ph':'B','ts':1,'name':'f','cat':'b'},"
                 "{'ph':'E','ts':2,'name':'f'},{'ph':'E','ts':3,'name':'f','cat':'c'}]");
    assert_query(*state, "SELECT library, duration FROM calls", "a|3000, b|1000");
}

static void args_of_begin_and_end_merge_into_valid_json(void **state)
{
    import_trace(*state,
                 "[{'ph':'B','name':'f','ts':0,'args':{ 'n': 1, 'r': {'url': 'a\\/b'}, 'x': NaN }},"
                 "{'ph':'E','ts':1,'args':{'n':'2.50'}},"
                 "{'ph':'X','name':'g','ts':2,'dur':1,'args':[1]},"
                 "{'ph':'X','name':'h','ts':3,'dur':1,'args':{}}]");
    assert_query(
        *state, "SELECT attrs FROM call",
        double_quoted(*state, "{'r':{'url':'a/b'},'x':'NaN','n':'2.50'}, {'args':[1]}, -"));
    assert_query(*state, "SELECT key, count, numeric FROM attribute",
                 "args|1|0, n|1|1, r.url|1|0, x|1|0");
}

static void calls_of_different_files_never_nest(void **state)
{
    struct fixture *fixture = *state;
    const char *outer = double_quoted(fixture, MAIN), *inner = double_quoted(fixture, F);
    const char *paths[] = {write_file(fixture, "a", outer, strlen(outer)),
                           write_file(fixture, "b", inner, strlen(inner)), NULL};
    assert_ok(profdb_import(fixture->db, paths, NULL, NULL));
    assert_calls(fixture, "main 0-10, f 2-5");
    assert_query(fixture, "SELECT source FROM thread", "1, 2");
}

static void summaries_are_not_calls(void **state)
{
    import_trace(
        *state,
        "[{'ph':'X','name':'Total cost','ts':0,'dur':1},"
        "{'ph':'X','name':'Total Lex','tid':2,'ts':0,'dur':1,'args':{'count':1,'avg ms':0}}]");
    assert_calls(*state, "Total cost 0-1");
}

static void text_after_a_gzip_stream_is_left_out(void **state)
{
    import_file(*state, DATA_DIR "/chrome/gzip-trailing-text.json.gz");
    assert_calls(*state, "build 0-800, .compile 50-550, .link 600-750");
    assert_string_equal(repairs_text(*state),
                        "1 x gzip stream with other bytes after it: left them out");
}

static void a_file_may_stop_at_any_byte(void **state)
{
    const char *first = double_quoted(*state, "{'traceEvents':[" MAIN);
    const char *rest =
        double_quoted(*state, ", {'ph':'X','name':'f\\u00f6','ts':2.5,'dur':3,'args':{'a':[true]}");
    for (int length = 0; length <= (int)strlen(rest); length++) {
        import_text(*state, format_text(*state, "%s%.*s", first, length, rest));
        assert_calls(*state, "main 0-10");
        assert_string_equal(repairs_text(*state),
                            length <= (int)strlen(", ")
                                ? "1 x trace without its closing bracket: kept every event"
                                : "1 x file that ends early: kept what is whole");
    }
}

static void an_event_may_cross_the_window_at_any_byte(void **state)
{
    const char *event =
        "{'name':'a\\tb','ph':'X','pid':12,'cat' :'lib','args':{'s':'\\\\'},'ts':12.25,'dur':3}";
    for (int inside = 0; inside <= (int)strlen(event); inside++) {
        import_trace(*state,
                     format_text(*state, "[" MAIN ",%*s%s]",
                                 PROFDB_CHUNK_SIZE / 2 - (int)sizeof MAIN - 1 - inside, "", event));
        assert_query(*state,
                     "SELECT function, library, start, calls.duration, attrs, pid FROM calls "
                     "JOIN thread ON thread.id = thread ORDER BY calls.id DESC LIMIT 1",
                     "a\tb|lib|12250|3000|{\"s\":\"\\\\\"}|12");
    }
}

static void damage_is_refused_with_its_place(void **state)
{
    static const struct {
        const char *text, *message;
        enum profdb_code code;
    } cases[] = {
        {"[" MAIN ",\n{'ph':'X',@@}," F "]", "line 2, byte 53: the JSON is damaged: expected a key",
         PROFDB_ERROR_INPUT},
        {"[" MAIN F "]", "expected ',' or ']'", PROFDB_ERROR_INPUT},
        {"[{'ph':'X','name':'f' 'dur':1,'cat':'c','ts':0}]", "expected ',' or '}'",
         PROFDB_ERROR_INPUT},
        {"[{'ph':'X','ts':0,'name':'f,'dur':1}," F "]", "expected ',' or '}'", PROFDB_ERROR_INPUT},
        {"[" MAIN "] junk", "expected an object, found junk", PROFDB_ERROR_INPUT},
        {"[{'ph':'B','name':'f'}]", "has no \"ts\"", PROFDB_ERROR_INPUT},
        {"[{'ph':'B','ts':'soon'}]", "expected a number, found \"soon\"", PROFDB_ERROR_INPUT},
        {"[{'ph':'B','ts':1e30}]", "64-bit", PROFDB_ERROR_LIMIT},
        {"[{'ph':'X','ts':4e15,'dur':4e15}]", "146 years", PROFDB_ERROR_LIMIT},
        {"{'samples':[{'sf':1}],'stackFrames':{'1':{'parent':1}}}", "its own ancestor",
         PROFDB_ERROR_INPUT},
        {"{'samples':[{'sf':1}],'stackFrames':{}}", "which stackFrames lacks", PROFDB_ERROR_INPUT},
        {"{'name':'a package'}", "the supported ones are", PROFDB_ERROR_INPUT},
        {"Starting up\n[" MAIN "]", "it starts with \"Starting up\";", PROFDB_ERROR_INPUT},
        {" \n", "the file is empty", PROFDB_ERROR_INPUT},
    };
    for (size_t i = 0; i < PROFDB_COUNT(cases); i++)
        assert_fails(try_import_trace(*state, cases[i].text), cases[i].code, cases[i].message);
    char brackets[300] = {0};
    memset(brackets, '[', sizeof brackets - 1);
    assert_fails(try_import_trace(*state, format_text(*state, "[{'ph':'B','args':%s", brackets)),
                 PROFDB_ERROR_LIMIT, "nested deeper");
    assert_query(*state, "SELECT count(*) FROM run", "0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(every_shape_gives_the_same_calls),
        FIXTURE_TEST(small_cases_agree_with_their_tables),
        FIXTURE_TEST(real_producers_agree_with_their_tables),
        FIXTURE_TEST(names_give_up_their_file_and_line),
        FIXTURE_TEST(quotes_that_were_never_escaped_stay_in_a_name),
        FIXTURE_TEST(args_are_repaired_into_valid_json),
        FIXTURE_TEST(a_name_may_end_in_a_backslash),
        FIXTURE_TEST(pyspy_functions_differ_by_file_but_not_by_line),
        FIXTURE_TEST(addresses_make_no_new_function),
        FIXTURE_TEST(ftrace_marks_join_the_threads_and_clock_of_the_events),
        FIXTURE_TEST(ftrace_text_may_be_longer_than_a_string),
        FIXTURE_TEST(a_sampled_place_makes_no_new_function),
        FIXTURE_TEST(times_count_from_the_first_event_but_metadata),
        FIXTURE_TEST(an_end_matches_whatever_its_category),
        FIXTURE_TEST(args_of_begin_and_end_merge_into_valid_json),
        FIXTURE_TEST(calls_of_different_files_never_nest),
        FIXTURE_TEST(summaries_are_not_calls),
        FIXTURE_TEST(text_after_a_gzip_stream_is_left_out),
        FIXTURE_TEST(a_file_may_stop_at_any_byte),
        FIXTURE_TEST(an_event_may_cross_the_window_at_any_byte),
        FIXTURE_TEST(damage_is_refused_with_its_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
