/* Trace event JSON: its shapes, its producers' habits, and damage. */
#include "base/buffer.h"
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

static void a_file_may_stop_at_any_byte(void **state)
{
    const char *first = double_quoted(*state, "{'traceEvents':[" MAIN);
    const char *rest =
        double_quoted(*state, ", {'ph':'X','name':'f\\u00f6','ts':2.5,'dur':3,'args':{'a':[true]}");
    for (int length = 0; length <= (int)strlen(rest); length++) {
        import_text(*state, format_text(*state, "%s%.*s", first, length, rest));
        assert_calls(*state, "main 0-10");
        assert_string_equal(repairs_text(*state), "1 x file that ends early: kept what is whole");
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
        FIXTURE_TEST(a_sampled_place_makes_no_new_function),
        FIXTURE_TEST(times_count_from_the_first_event_but_metadata),
        FIXTURE_TEST(an_end_matches_whatever_its_category),
        FIXTURE_TEST(args_of_begin_and_end_merge_into_valid_json),
        FIXTURE_TEST(calls_of_different_files_never_nest),
        FIXTURE_TEST(summaries_are_not_calls),
        FIXTURE_TEST(a_file_may_stop_at_any_byte),
        FIXTURE_TEST(an_event_may_cross_the_window_at_any_byte),
        FIXTURE_TEST(damage_is_refused_with_its_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
