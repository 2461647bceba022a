/* Wherever a sampler records the line, it is the innermost frame's attribute `line`. */
#include "support/bytes.h"
#include "support/reports.h"
#include "support/trace_text.h"

#define assert_lines(fixture, rows) \
    assert_columns(fixture, breakdown, "value self", rows, .selector = "parse", .key = "$.line")

static void in_text_and_json(void **state)
{
    const char *inputs[] = {
        "main (a.py:3);parse (a.py:12) 2\nmain (a.py:4);parse (a.py:14) 1\n",
        "{'$schema':'https://www.speedscope.app/file-format-schema.json','shared':{'frames':["
        "{'name':'parse','file':'a.py','line':12},{'name':'parse','file':'a.py','line':14}]},"
        "'profiles':[{'type':'sampled','unit':'none','samples':[[0],[1]],'weights':[2,1]}]}",
        "{'frame_records':[[['parse\\u0000a.py\\u000010\\u0001l12'],2e-9],"
        "[['parse\\u0000a.py\\u000010\\u0001l14'],1e-9]]}",
        "{'stackFrames':{'1':{'name':'parse(a.js:12:4)'},'2':{'name':'parse(a.js:14:4)'}},"
        "'samples':[{'sf':1,'weight':2},{'sf':2}]}",
    };
    for (size_t i = 0; i < PROFDB_COUNT(inputs); i++) {
        import_trace(*state, inputs[i]);
        assert_lines(*state, "12 2, 14 1");
    }
    import_text(*state, "shop/Cart.main:3;shop/Cart.parse:12 2\n");
    assert_query(*state, "SELECT frame_attrs FROM cost WHERE run = 5", "{\"1\":{\"line\":12}}");
}

static void in_pprof_beside_the_address_of_a_caller(void **state)
{
    struct fixture *fixture = *state;
    struct profdb_text strings =
        JOIN(STRING(6, ""), STRING(6, "samples"), STRING(6, "count"), STRING(6, "parse"));
    struct profdb_text leaf = MESSAGE(4, NUMBER(1, 1), MESSAGE(4, NUMBER(1, 1), NUMBER(2, 12)));
    import_bytes(fixture, JOIN(MESSAGE(1, NUMBER(1, 1), NUMBER(2, 2)),
                               MESSAGE(2, NUMBER(1, 1), NUMBER(1, 2), NUMBER(2, 5)), leaf,
                               MESSAGE(4, NUMBER(1, 2), NUMBER(3, 16)),
                               MESSAGE(5, NUMBER(1, 1), NUMBER(2, 3)), strings));
    assert_query(fixture, "SELECT frame_attrs FROM cost",
                 double_quoted(fixture, "{'0':{'address':'0x10'},'1':{'line':12}}"));
}

static void perf_gives_files_too(void **state)
{
    import_text(*state, "app 1 1.000001: 1 cycles:\n\t1230 parse+0x20 (/app)\n  "
                        "/src/mix.h:2\n\t10bb main+0x2b (/app)\n  /src/main.c:11\n\n"
                        "app 1 1.000002: 2 cycles:\n\t1250 parse+0x40 (/app)\n  /src/parse.c:8 "
                        "(discriminator 1)\n\t10bb main+0x2b (/app)\n  ??:0\n\n"
                        "app 1 1.000003: 4 cycles:\n\t1260 step+0x50\n  /src/step.h:5 "
                        "(inlined)\n\t1260 parse+0x50 (/app)\n  /src/parse.c:9\n"
                        "\t10bb main+0x2b (/app)\n  app[10bb]\n\n");
    assert_query(*state, "SELECT name, file, library FROM function ORDER BY 1",
                 "main|/src/main.c|/app, parse|/src/parse.c|/app, step|/src/step.h|/app");
    assert_lines(*state, "- 0, 8 2, mix.h:2 1");
    import_text(
        *state,
        "   app 1 1.000001: 1 cycles:      564d6a846257 parse+0x47 (/app)\n  /src/parse.c:8\n");
    assert_lines(*state, "8 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(in_text_and_json),
        FIXTURE_TEST(in_pprof_beside_the_address_of_a_caller),
        FIXTURE_TEST(perf_gives_files_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
