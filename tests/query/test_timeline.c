/* What the explorer asks for: timelines, threads, one branch of a tree, and an error's place. */
#include "support/reports.h"
#include "support/trace_text.h"

#include <inttypes.h>

#define EXAMPLE DATA_DIR "/query/example.json"

static void short_calls_are_counted_in_others_rows(void **state)
{
    import_file(*state, EXAMPLE);
    assert_columns(*state, timeline, "name start duration calls",
                   "1 0 101 10, 1>main 0 100 -, 1>main>f 10 40 -, 1>main>f>(others: 4) 12 28 4, "
                   "1>main>a 55 40 -, 1>main>a>f 60 30 -, 1>main>a>f>(others: 2) 65 20 2",
                   .buckets = 4);
    assert_columns(*state, timeline, "name attrs",
                   "1 -, 1>main -, 1>main>f {\"n\":2}, 1>main>f>f {\"n\":1}", .from = "41ns",
                   .to = "44ns");
}

static void a_timeline_follows_the_selection(void **state)
{
    import_file(*state, EXAMPLE);
    assert_columns(*state, timeline, "name selected",
                   "1 -, 1>main false, 1>main>f false, 1>main>f>f false, 1>main>f>f>g false, "
                   "1>main>f true, 1>main>f>g true",
                   .selector = "n=1", .under = SELECTORS("duration=40 and not n=2", "main"),
                   .hide = SELECTORS("a"), .exclude = SELECTORS("h", "duration=8"));
}

static void samples_give_their_cost_in_each_bucket(void **state)
{
    import_text(*state, "app 7 1.000000: 5 cycles:\n\t1 f (/app)\n\n"
                        "app 7 1.000001: 6 cycles:\n\t1 g (/app)\n\n"
                        "app 7 1.000009: 7 cycles:\n\t1 f (/app)\n\n");
    assert_columns(*state, timeline, "name start total",
                   "app 0 -, app>(samples) 0 11, app>(samples) 4501 7", .buckets = 2, .to = "10us");
    assert_columns(*state, timeline, "total", "-, 6", .selector = "g");
    import_text(*state, "main;f 2\n");
    assert_refused(*state, timeline, PROFDB_ERROR_UNAVAILABLE, "time", .buckets = 2);
}

static void write_calls(profdb_writer *writer, uint64_t *seed, int64_t *clock, int depth)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    uint64_t dice = *seed >> 33;
    struct profdb_function function = {.name = dice & 1 ? "f" : "g"};
    assert_ok(profdb_writer_enter(writer, 1, &function, *clock += 1));
    assert_ok(profdb_writer_set_integer(writer, 1, "n", *clock));
    for (uint64_t children = depth < 7 ? dice / 2 % 6 : 0; children--;)
        write_calls(writer, seed, clock, depth + 1);
    assert_ok(profdb_writer_leave(writer, 1, *clock += dice % 997 ? 3 : 20000));
}

/* The history spans several blocks, so counting the short calls moves between them. */
static void every_long_call_is_listed_as_sql_has_it(void **state)
{
    struct fixture *fixture = *state;
    profdb_writer *writer;
    assert_ok(profdb_writer_open(fixture->db, NULL, &writer));
    uint64_t seed = 1;
    for (int64_t clock = -1; clock < 2000000;)
        write_calls(writer, &seed, &clock, 0);
    assert_ok(profdb_writer_commit(writer, NULL));
    profdb_writer_free(writer);

    for (int64_t from = 0, length = 1900000; length > 100; from += length / 3, length /= 2) {
        int64_t to = from + length, width = (length + 199) / 200;
        PROFDB_AUTO(buffer) struct profdb_buffer listed = {0};
        profdb_result *result;
        assert_ok(profdb_report_timeline(fixture->db,
                                         QUERY(.from = format_text(fixture, "%" PRId64 "ns", from),
                                               .to = format_text(fixture, "%" PRId64 "ns", to),
                                               .buckets = 200),
                                         &result));
        const struct profdb_row *row;
        for (assert_ok(profdb_result_next(result, &row)); row;
             assert_ok(profdb_result_next(result, &row)))
            if (row->depth && !row->others)
                profdb_buffer_printf(&listed, "%s%s|%d|%" PRId64 "|%s", listed.length ? ", " : "",
                                     row->name, (int)row->depth - 1,
                                     profdb_result_value(result, "duration").integer,
                                     profdb_result_value(result, "attrs").text);
        profdb_result_free(result);
        assert_query(
            fixture,
            format_text(
                fixture,
                "SELECT function, depth, duration, attrs FROM calls WHERE duration >= %" PRId64
                " AND start < %" PRId64 " AND start + duration > %" PRId64 " ORDER BY id",
                width, to, from),
            profdb_buffer_string(&listed));
    }
}

static profdb_error *threads(profdb *db, const struct profdb_query *query, profdb_result **result)
{
    return profdb_report(db, "threads", query, result);
}

static void the_busiest_threads_are_kept(void **state)
{
    import_trace(*state, "[{'ph':'X','name':'a','pid':1,'tid':1,'ts':0,'dur':5},"
                         "{'ph':'M','name':'thread_name','pid':1,'tid':2,'args':{'name':'pool'}},"
                         "{'ph':'X','name':'b','pid':1,'tid':2,'ts':0,'dur':2},"
                         "{'ph':'X','name':'c','pid':1,'tid':2,'ts':3,'dur':2}]");
    assert_string_equal(columns_text(*state, threads, QUERY(), "tid calls name"), "1 1 , 2 2 pool");
    assert_columns(*state, timeline, "name", "pool, pool>b, pool>c", .limit = 1);
    assert_contains(summary_text(*state, profdb_report_timeline, QUERY(.limit = 1)),
                    "1 of 2 threads");
}

static void a_branch_is_cut_by_shares_of_its_own_total(void **state)
{
    import_text(*state,
                "main;big 900\nmain;other 50\nmain;small;x 30\nmain;small;y 1\nmain;small;z 1\n");
    assert_report(*state, tree,
                  "main -/0/982, main>small -/0/32, main>small>x -/30/30, main>small>(others: 2) "
                  "-/2/2, main>(others: 2) -/950/950",
                  .branch = SELECTORS("main", "small"), .min = "10%");
    assert_report(*state, callers, "x -/30/30, x<small -/30/30, x<small<main -/30/30",
                  .selector = "x", .branch = SELECTORS("x", "small"));
}

static void a_file_and_a_line_name_a_function(void **state)
{
    import_trace(*state, "[{'ph':'X','name':'run (src/a.py:3)','ts':0,'dur':1},"
                         "{'ph':'X','name':'run (src/a.py:9)','ts':1,'dur':2}]");
    assert_report(*state, top, "run 1/2000/2000", .selector = "function=run and file=a.py:9");
    assert_refused(*state, top, PROFDB_ERROR_NOT_FOUND, "a.py:4", .selector = "a.py:4");
}

static void an_error_has_its_place_in_the_selector(void **state)
{
    import_file(*state, EXAMPLE);
    static const char *const faults[][2] = {{"f and size>1", "size>1"},
                                            {"(g or nothing) and n=1", "nothing"}};
    for (size_t i = 0; i < PROFDB_COUNT(faults); i++) {
        profdb_error *error =
            try_report(*state, profdb_report_top, QUERY(.selector = faults[i][0]));
        size_t start, length;
        assert_true(profdb_error_place(error, &start, &length));
        assert_string_equal(format_text(*state, "%.*s", (int)length, faults[i][0] + start),
                            faults[i][1]);
        profdb_error_free(error);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(short_calls_are_counted_in_others_rows),
        FIXTURE_TEST(a_timeline_follows_the_selection),
        FIXTURE_TEST(samples_give_their_cost_in_each_bucket),
        FIXTURE_TEST(every_long_call_is_listed_as_sql_has_it),
        FIXTURE_TEST(the_busiest_threads_are_kept),
        FIXTURE_TEST(a_branch_is_cut_by_shares_of_its_own_total),
        FIXTURE_TEST(a_file_and_a_line_name_a_function),
        FIXTURE_TEST(an_error_has_its_place_in_the_selector),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
