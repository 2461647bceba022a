/* Tables of calls, as programs and spreadsheets write them. */
#include "support/command.h"

#define EXPORT_HEADER \
    "id,thread,function,file,line,library,start_ns,duration_ns,cpu_ns,depth,attrs\n"

/* The latest run's calls. */
static const char *calls_text(struct fixture *fixture, const char *columns)
{
    return query_text(fixture, format_text(fixture,
                                           "SELECT %s FROM calls WHERE run = (SELECT max(id) FROM "
                                           "run) ORDER BY id",
                                           columns));
}

static void assert_calls(void **state, const char *table, const char *columns, const char *rows)
{
    import_text(*state, table);
    assert_string_equal(calls_text(*state, columns), rows);
}

#define assert_refused(state, table, part) \
    assert_fails(try_import_text(*(state), table), PROFDB_ERROR_INPUT, part)

static void reads_every_kind_of_column(void **state)
{
    import_file(*state, DATA_DIR "/csv/orders.csv");
    assert_string_equal(calls_text(*state, "function, file, library, depth, start, duration"),
                        "main|app.c|app|0|0|100000000, "
                        "parse|parse.c|libparse.so|1|10000000|40500000, "
                        "read|io.c|libparse.so|2|12250000|8000000, "
                        "parse|parse.c|libparse.so|1|55000000|1125000, "
                        "größe|app.c|app|0|1200500000|2500000000");
    assert_string_equal(calls_text(*state, "attrs"),
                        "-, {\"size\":4096,\"kind\":\"json\",\"cached\":false}, {\"size\":1024}, "
                        "{\"size\":12,\"kind\":\"xml, nested\",\"cached\":true}, "
                        "{\"size\":1500000,\"kind\":\"say \\\"hi\\\"\"}");
    assert_query(*state, "SELECT line FROM function ORDER BY name", "3, 40, 12, 7");
    assert_query(*state, "SELECT name FROM thread ORDER BY id", "till, worker");
    assert_string_equal(repairs_text(*state), "");
}

static void nests_rows_in_any_order(void **state)
{
    import_text(*state, "name,end_ns,start_ns\ng,20,12\nf,90,60\nmain,100,0\nf,50,10\n");
    assert_totals(*state, "wall", "f 2/62/70, g 1/8/8, main 1/30/100");
}

static void reads_spellings_alike(void **state)
{
    static const char *const tables[] = {
        "function,start_us,duration_us,n\nmain,0,1234.5,\nf,1.25,2,0.5",
        "function\tstart_us\tduration_us\tn\nmain\t0\t1234.5\nf\t1.25\t2\t0.5\n",
        "\xef\xbb\xbf"
        "FUNCTION;Start (µs);Duration [us];n\r\nmain;0;1.234,5;\r\n;;;\r\nf;1,25;2;0,5\r\n",
        "sep=;\nCalls by name; start of May\n\nName;startUs;End time in us;n\n"
        "main;0;1 234,5;\nf;1,250;3,250;,5\n",
        "\"function\",\"start_us\",\"duration_us\",\"n\"\r\"main\",\"0\",\"1,234.5\",\"\"\r"
        "\"f\",\"1.25\",\"2\",\".5\"\r",
        "# function, start_ms, duration_ns, n\n main , 0, 1.2345e6,\n# next\n \"f\" , 0.00125, "
        "2000, +0.5\n",
        "function,start_us,duration_us,n\nf,\"1,25\",2,\"0,5\"\n"
        "function,start_us,duration_us,n\nmain,0,\"1234,5\",,,\n",
    };
    for (size_t i = 0; i < PROFDB_COUNT(tables); i++)
        assert_calls(state, tables[i], "function, start, duration, attrs",
                     "main|0|1234500|-, f|1250|2000|{\"n\":0.5}");
}

static void reads_the_usual_names_of_columns(void **state)
{
    static const char *const headers[] = {
        "Start (ns),End (ns),Name,PID,TID",
        "begin_ns,stop_ns,func,process_id,thread_id",
        "started_at_ns,finished_at_ns,Function Name,Process,Thread ID",
        "ts_ns,EndTimestampNs,methodName,processId,threadId",
    };
    for (size_t i = 0; i < PROFDB_COUNT(headers); i++)
        assert_calls(
            state,
            format_text(*state, "%s\n0,9,a,1,1\n1,8,b,1,1\n2,7,c,1,2\n3,6,d,2,2\n", headers[i]),
            "function, depth, duration, attrs", "a|0|9|-, b|1|7|-, c|0|5|-, d|0|3|-");
}

static void tells_apart_threads_of_one_name(void **state)
{
    assert_calls(state, "name,start_ns,dur_ns,thread_name,tid\na,0,9,pool,5\nb,1,2,pool,6\n",
                 "depth, duration", "0|9, 0|2");
    assert_query(*state, "SELECT tid, name FROM thread ORDER BY id", "5|pool, 6|pool");
}

static void prefers_the_documented_names(void **state)
{
    assert_calls(state, "method,ts,stop,name,start_ns,duration_ns\nGET,7,yes,f,0,1\n",
                 "function, attrs", "f|{\"method\":\"GET\",\"ts\":7,\"stop\":\"yes\"}");
}

static void never_guesses_a_unit(void **state)
{
    const char *table = "function,start,duration_ns\nmain,0,5000\nf,2,7\n";
    assert_refused(state, table, "column \"start\" has no time unit");
    struct fixture *fixture = *state;
    fixture->options.time_unit = "us";
    assert_calls(state, table, "start, duration", "0|5000, 2000|7");
    fixture->options.time_unit = "fortnights";
    assert_fails(try_import_text(fixture, table), PROFDB_ERROR_USAGE, "fortnights");
}

static void keeps_every_digit_of_a_time(void **state)
{
    assert_calls(state, "name,start_s,end_s\nf,1750000000.000000001,1750000000.000000004\n",
                 "duration", "3");
    assert_refused(state, "name,start_ns,duration_ns\nf,1.75001E+18,5\n",
                   "rounded by a spreadsheet");
}

static void takes_a_decimal_mark_from_later_rows(void **state)
{
    assert_calls(state, "name;start_us;duration_us\nf;0;1,500\ng;5000;0,5\n", "duration",
                 "1500, 500");
    assert_calls(state, "name;start_us;duration_us\nf;0;1.500\ng;5000;0,5\n", "duration",
                 "1500000, 500");
    assert_calls(state, "name,start_us,duration_us\nf,0,1.500\n", "duration", "1500");
    assert_calls(state, "name;start_ns;end_ns;a;b\nf;0;1;1,500;\nf;2;3;;0,5\n", "attrs",
                 "{\"a\":1.500}, {\"b\":0.5}");
}

static void never_guesses_a_decimal_mark(void **state)
{
    assert_refused(state, "name;start_us;duration_us\nf;0;1\ng;2;1,500\nh;3;4\n",
                   "3: \"1,500\" in column \"duration_us\" is ambiguous");
    assert_refused(state, "name\tstart_us\tduration_us\nf\t0\t1.500\n", "is ambiguous");
    assert_refused(state, "name,start_us,duration_us,size\nf,0,1,\"1,500\"\n", "is ambiguous");
    assert_refused(state, "name;start_us;duration_us;version\nf;0;1,500;2.1\n", "is ambiguous");
    assert_refused(state, "name;start_us;duration_us\nf;0.5;1,500\ng;2;0,5\n",
                   "both points and commas");
}

static void keeps_text_that_only_looks_like_a_number(void **state)
{
    assert_calls(state,
                 "name,start_ns,end_ns,a,b,c,d,e,f\n"
                 "f,0,1,007,192.168.100.200,\"1,2\",12e4567,'=1,123456789012345678901234\n",
                 "attrs",
                 "{\"a\":\"007\",\"b\":\"192.168.100.200\",\"c\":\"1,2\",\"d\":\"12e4567\","
                 "\"e\":\"'=1\",\"f\":123456789012345678901234}");
}

static void reads_four_groups_of_digits_as_the_times_say(void **state)
{
    assert_calls(state, "name;start_us;end_us;a\nf;0;1;192.168.100.200\n", "attrs",
                 "{\"a\":\"192.168.100.200\"}");
    assert_calls(state, "name;start_us;end_us;a\nf;0;1,5;1.500.000.000\n", "attrs",
                 "{\"a\":1500000000}");
}

static void takes_other_columns_for_attributes(void **state)
{
    assert_calls(state, ",function,name,start_ns,end_ns,start_line,ends,cpu_ns\n0,f,x,0,1,2,3,4\n",
                 "function, attrs",
                 "f|{\"column1\":0,\"name\":\"x\",\"start_line\":2,\"ends\":3,\"cpu_ns\":4}");
}

static void reads_quotes_as_people_write_them(void **state)
{
    assert_calls(state,
                 "name,start_ns,end_ns,a\r\nf,0,1,\"one\r\n\r\ntwo\"\r\nf,2,3,5\" nail\r\n"
                 "f,4,5,\"a\" and b\r\n",
                 "attrs",
                 "{\"a\":\"one\\n\\ntwo\"}, {\"a\":\"5\\\" nail\"}, {\"a\":\"\\\"a\\\" and b\"}");
}

static void checks_an_end_against_a_duration(void **state)
{
    assert_calls(state, "name,start_ms,end_ms,duration_ms\nf,0.1,0.4,0.31\ng,1,,2\nh,5,6,\n",
                 "duration", "300000, 2000000, 1000000");
    assert_refused(state, "name,start_ms,end_ms,duration_ms\nf,0,40,4\n",
                   "not the end less the start");
}

static void tells_a_row_of_totals_from_a_call(void **state)
{
    assert_calls(state, "name,start_ns,duration_ns\nf,1,2\ng,4,3\nTotal,5,5\n", "function", "f, g");
    assert_string_equal(repairs_text(*state), "1 x row of totals: left out");
    assert_calls(state, "name,start_ns,duration_ns\nf,1,2\ng,3,3\ntotal,1,5\n", "function",
                 "total, f, g");
    assert_calls(state,
                 "name,start_ns,duration_ns\nf,1,1\nf,2,1\nf,3,1\nf,4,1\nf,5,1\nf,6,1\nf,7,1\n"
                 "f,8,1\nGesamt,36,8\n",
                 "function", "f, f, f, f, f, f, f, f");
#define ROWS "name,start_ns,duration_ns\na,0,10\nb,10,20\nc,30,5\n"
    assert_calls(state, ROWS "Grand Total,40,35\n", "function", "a, b, c");
    assert_calls(state, ROWS "Summa,,35\nd,50,1\ne,60,1\nSumma,,2\nAlla,,37\n", "function",
                 "a, b, c, d, e");
    assert_string_equal(repairs_text(*state), "3 x row of totals: left out");
    assert_calls(state, ROWS "Gesamt,40,35\n,,\n", "function", "a, b, c");
    assert_contains(repairs_text(*state), "left out as totals");
    assert_calls(state, ROWS "d,40,35\ne,80,1\n", "function", "a, b, c, d, e");
    assert_contains(repairs_text(*state), "kept as a call");
}

static void keeps_versions_and_hashes_as_typed(void **state)
{
    assert_calls(state,
                 "name,start_ns,end_ns,v,hash,n,ms\nf,0,1,3.1,1234e56,4.0,0.12\nf,1,2,3.10,2e-3,1."
                 "5,0.20\n",
                 "attrs",
                 "{\"v\":\"3.1\",\"hash\":\"1234e56\",\"n\":4.0,\"ms\":0.12}, "
                 "{\"v\":\"3.10\",\"hash\":2e-3,\"n\":1.5,\"ms\":0.20}");
}

static void keeps_what_is_whole_of_a_cut_file(void **state)
{
    assert_calls(state, "name,start_ns,end_ns,a\nf,0,10,x\ng,2,3", "function", "f");
    assert_contains(repairs_text(*state), "1 x file that ends early");
    assert_calls(state, "name,start_ns,end_ns,a\nf,0,10,x\ng,2,3,\"un", "function", "f");
    assert_contains(repairs_text(*state), "1 x file that ends early");
}

static void refuses_malformed_tables(void **state)
{
    static const char *const cases[][2] = {
        {"name,start_ns\nf,1\n", "no column named end or duration"},
        {"name,start_ns,start_ms,end_ns\n", "both give the start"},
        {"name,start_ns,end_ns,a,a\n", "two columns are named \"a\""},
        {"name,start_ns,end_ns\nf,1,2\nf,12:30,2\n",
         "3: \"12:30\" in column \"start_ns\" is not a"},
        {"name,start_ns,end_ns\nf,3,2\n", "is before the start"},
        {"name,start_ns,duration_ns\nf,3,-2\n", "is negative"},
        {"name,start_s,duration_s\nf,1750000000000,2\n", "is the unit right?"},
        {"name,start_ns,end_ns\nTotal,,2\n", "\"Total\" has no start"},
        {"name,start_ns,end_ns\n,1,2\n", "names no function"},
        {"name,start_ns,end_ns\nf(a, b),1,2\n", "more cells than the header's 3"},
        {"name,start_ns,end_ns\n\"f,1,2\ng,3,4\nh,5,6\n", "2: a quote is never closed"},
        {"name,start_ns,end_ns,line\nf,1,2,2.5\n", "is not a whole number"},
        {EXPORT_HEADER "1,t,f,,,,0,1,,0,[1]\n", "is not a JSON object"},
        {EXPORT_HEADER "1,t,f,,,,0,1,,0,\"{\"\"a\"\":}\"\n", "column \"attrs\""},
    };
    for (size_t i = 0; i < PROFDB_COUNT(cases); i++)
        assert_refused(state, cases[i][0], cases[i][1]);
    assert_refused(state, "name,start_ns,end_ns\n", "");
    ((struct fixture *)*state)->options.format = "csv";
    assert_refused(state, "1,2,3\n", "there is no header");
    assert_refused(state, "", "");
    assert_query(*state, "SELECT count(*) FROM run", "0");
}

static void reads_an_export_exactly_even_when_sorted(void **state)
{
    assert_calls(state,
                 EXPORT_HEADER
                 "4,t,after,,,,10,0,,1,\n"
                 "3,t,within,,,,10,0,,2,\n"
                 "2,t,'-[View draw], a.m,7,,0,10,4,1,\"{\"\"a\"\":{\"\"b\"\":\"\"1\"\"}}\"\n"
                 "1,t,\"''x\r\ny\",,,,0,10,9,0,\n",
                 "function, file, depth, cpu, attrs",
                 "'x\r\ny|-|0|9|-, -[View draw]| a.m|1|4|{\"a\":{\"b\":\"1\"}}, within|-|2|-|-, "
                 "after|-|1|-|-");
}

static void reads_back_what_was_exported(void **state)
{
    struct fixture *fixture = *state;
    const char *columns = "function, library, depth, start, duration, self, attrs";
    const char *table = format_text(fixture, "%s/calls.csv", fixture->folder);
    import_file(fixture, DATA_DIR "/xdebug-trace/shop-trace.xt.gz");
    const char *original = calls_text(fixture, columns);
    assert_status(PROFDB_COMMAND(fixture, "export", fixture->path, "--as", "csv", "-o", table), 0);
    import_file(fixture, table);
    assert_string_equal(calls_text(fixture, columns), original);
}

static void splits_a_place_off_a_name(void **state)
{
    import_text(*state, "function,start_ns,end_ns,file\nf (a.py:12),0,9,\ng (b.py:3),1,2,c.py\n");
    assert_query(*state, "SELECT name, file, line FROM function ORDER BY 1",
                 "f|a.py|12, g (b.py:3)|c.py|-");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(reads_every_kind_of_column),
        FIXTURE_TEST(splits_a_place_off_a_name),
        FIXTURE_TEST(nests_rows_in_any_order),
        FIXTURE_TEST(reads_spellings_alike),
        FIXTURE_TEST(reads_the_usual_names_of_columns),
        FIXTURE_TEST(tells_apart_threads_of_one_name),
        FIXTURE_TEST(prefers_the_documented_names),
        FIXTURE_TEST(reads_four_groups_of_digits_as_the_times_say),
        FIXTURE_TEST(never_guesses_a_unit),
        FIXTURE_TEST(keeps_every_digit_of_a_time),
        FIXTURE_TEST(takes_a_decimal_mark_from_later_rows),
        FIXTURE_TEST(never_guesses_a_decimal_mark),
        FIXTURE_TEST(keeps_text_that_only_looks_like_a_number),
        FIXTURE_TEST(takes_other_columns_for_attributes),
        FIXTURE_TEST(reads_quotes_as_people_write_them),
        FIXTURE_TEST(checks_an_end_against_a_duration),
        FIXTURE_TEST(tells_a_row_of_totals_from_a_call),
        FIXTURE_TEST(keeps_versions_and_hashes_as_typed),
        FIXTURE_TEST(keeps_what_is_whole_of_a_cut_file),
        FIXTURE_TEST(refuses_malformed_tables),
        FIXTURE_TEST(reads_back_what_was_exported),
        FIXTURE_TEST(reads_an_export_exactly_even_when_sorted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
