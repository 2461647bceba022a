/* What the oracle's histories lack for `sum`, `merge_templates`, `repeats` and a diff of
 * selections: fractions, spellings and C++ names. */
#include "base/template_names.h"
#include "query/result.h"
#include "support/reports.h"

#include <stdio.h>

/* Each call is "NAME START DURATION ATTRIBUTES", in microseconds. */
static void import_calls(struct fixture *fixture, const char *const *calls)
{
    PROFDB_AUTO(buffer) struct profdb_buffer json = {0};
    for (; *calls; calls++) {
        struct profdb_text rest = profdb_text_of(*calls), name = profdb_text_word(&rest);
        struct profdb_text start = profdb_text_word(&rest), duration = profdb_text_word(&rest);
        profdb_buffer_printf(&json,
                             "%c{\"ph\":\"X\",\"pid\":1,\"tid\":1,\"name\":\"%.*s\",\"ts\":%.*s,"
                             "\"dur\":%.*s,\"args\":{%s}}",
                             json.length ? ',' : '[', PROFDB_SHOW(name), PROFDB_SHOW(start),
                             PROFDB_SHOW(duration), rest.data);
    }
    import_text(fixture, format_text(fixture, "%s]", json.data));
}

#define IMPORT(fixture, ...) import_calls(fixture, SELECTORS(__VA_ARGS__))

static profdb_error *diff(profdb *db, const struct profdb_query *query, profdb_result **result)
{
    return profdb_report(db, "diff", query, result);
}

static void sums_fractions_exactly(void **state)
{
    IMPORT(*state, "main 0 9", "f 1 1 \"x\":0.1", "f 3 1 \"x\":\"0.2\"", "f 5 1 \"x\":2",
           "f 7 1 \"x\":\"many\"");
    assert_report(*state, top, "f 4/2300/2300, main 1/0/2300", .sum = "X");
    assert_contains(summary_text(*state, profdb_report_top, QUERY(.sum = "x")),
                    "not numbers count as 0");
    assert_columns(*state, backtrace, "name self/total", "f 2000/2000, main 0/2300",
                   .selector = "f", .sum = "x");

    IMPORT(*state, "f 0 1 \"x\":3");
    IMPORT(*state, "f 0 1");
    assert_columns(*state, history, "id total", "1 2300, 2 3000, 3 0", .selector = "f", .sum = "x");
    assert_string_equal(
        columns_text(*state, diff,
                     QUERY(.old_run = "1", .new_run = "2", .sum = "x", .selector = "f"),
                     "old_total total"),
        "2300 3000");
    assert_contains(summary_text(*state, profdb_report_history, QUERY(.sum = "x")),
                    "no number for 'x' was recorded in run 3");
    assert_contains(summary_text(*state, diff, QUERY(.old_run = "2", .new_run = "3", .sum = "x")),
                    "no number for 'x' was recorded in run 3");
}

static void rounds_what_a_sum_has_no_room_for(void **state)
{
    IMPORT(*state, "f 0 1 \"x\":0.30000000000000004", "f 2 1 \"x\":12345678901.23456789");
    assert_report(*state, top, "f 2/12345678901534568/12345678901534568", .sum = "x");
    assert_contains(summary_text(*state, profdb_report_top, QUERY(.sum = "x")),
                    "rounded to millionths");
    IMPORT(*state, "f 0 1 \"x\":0.30000000000000004", "f 2 1 \"x\":10000000000");
    assert_report(*state, top, "f 2/10000000000300000/10000000000300000", .sum = "x");
    /* A large integer of another key, at the same place of a template, costs no decimal places. */
    IMPORT(*state, "f 0 1 \"x\":0.5", "f 2 1 \"x\":1", "g 4 1 \"address\":9000000000000000000");
    assert_report(*state, top, "f 2/1500/1500", .selector = "f", .sum = "x");
    IMPORT(*state, "f 0 1 \"x\":1e30");
    assert_refused(*state, top, PROFDB_ERROR_LIMIT, "", .sum = "x");
}

static void says_what_can_be_summed(void **state)
{
    IMPORT(*state, "f 0 1 \"kind\":\"a\",\"size\":1");
    assert_refused(*state, top, PROFDB_ERROR_USAGE, "the numeric attributes are size",
                   .sum = "kind");
    assert_refused(*state, top, PROFDB_ERROR_USAGE, "the numeric attributes are size",
                   .sum = "duration");
    assert_refused(*state, top, PROFDB_ERROR_NOT_FOUND, "the keys are kind, size", .sum = "bytes");
    assert_refused(*state, top, PROFDB_ERROR_USAGE, "give one of them", .sum = "size",
                   .metric = "wall");
    import_text(*state, "main;f 2\n");
    assert_refused(*state, top, PROFDB_ERROR_UNAVAILABLE, "single calls", .sum = "size");
}

static const char *exported(struct fixture *fixture, enum profdb_export_format format,
                            const struct profdb_query *query)
{
    PROFDB_AUTO(memory) char *text = NULL;
    size_t length;
    struct profdb_export_options options = {sizeof options, format,
                                            .stream = open_memstream(&text, &length)};
    assert_ok(profdb_export(fixture->db, query, &options));
    assert_int_equal(fclose(options.stream), 0);
    return format_text(fixture, "%s", text);
}

static void exports_by_a_sum(void **state)
{
    IMPORT(*state, "main 0 9", "big 1 1", "malloc 1.2 0.1 \"size\":900", "small 3 5",
           "malloc 4 1 \"size\":8");
    assert_string_equal(exported(*state, PROFDB_EXPORT_FOLDED, QUERY(.sum = "size")),
                        "main;big;malloc 900\nmain;small;malloc 8\n");
    assert_contains(exported(*state, PROFDB_EXPORT_CALLGRIND, QUERY(.sum = "size")),
                    "events: size\n");
    const char *csv = exported(*state, PROFDB_EXPORT_CSV, QUERY(.sum = "size", .min = "100"));
    assert_contains(csv, ",big,");
    assert_null(strstr(csv, ",small,"));
}

static void keep_note(void *buffer, const char *note)
{
    profdb_buffer_puts(buffer, note);
}

static const char *export_notes(struct fixture *fixture, enum profdb_export_format format)
{
    PROFDB_AUTO(buffer) struct profdb_buffer notes = {0};
    struct profdb_export_options options = {sizeof options, format, .stream = tmpfile(),
                                            .on_note = keep_note, .context = &notes};
    assert_ok(profdb_export(fixture->db, QUERY(.sum = "x"), &options));
    assert_int_equal(fclose(options.stream), 0);
    return format_text(fixture, "%s", profdb_buffer_string(&notes));
}

static void exports_say_what_became_of_a_sum(void **state)
{
    IMPORT(*state, "f 0 1 \"x\":2.5");
    assert_contains(export_notes(*state, PROFDB_EXPORT_FOLDED), "x is written in thousandths");
    assert_contains(export_notes(*state, PROFDB_EXPORT_CSV), "--sum decides only what --min cuts");
    assert_contains(export_notes(*state, PROFDB_EXPORT_CHROME),
                    "--sum decides only what --min cuts");
}

static void drops_template_arguments(void **state)
{
    static const char *const names[][2] = {
        {"std::map<int, std::pair<int, char> >::find(int const&)", "std::map<>::find(int const&)"},
        {"f<(a->b)>(std::vector<int>)", "f<>(std::vector<>)"},
        {"x<(1>2)>", "x<>"},
        {"x<f(A<int>), (1<2)>::y", "x<>::y"},
        {"operator<< <char>(S<char>&)", "operator<< <>(S<>&)"},
        {"A<int>::operator==<long>", "A<>::operator==<>"},
        {"A<int>::operator<(B<int>)", "A<>::operator<(B<>)"},
        {"A<int>::operator<<(B<int>)", "A<>::operator<<(B<>)"},
        {"A<int>::operator<=>(B<int>)", "A<>::operator<=>(B<>)"},
        {"Box<T>::get() [with T = int [3]]", "Box<>::get()"},
        {"f(T) [T = long]", "f(T)"},
        {"f(T (&) [3]) const [with T = void (*)(int)]", "f(T (&) [3]) const"},
        {"f(int) [clone .cold]", "f(int) [clone .cold]"},
        {"<module>", "<module>"},
        {"f.<locals>.<lambda>", "f.<locals>.<lambda>"},
        {"a < b or c > d", "a < b or c > d"},
        {"cut<off", "cut<off"},
    };
    (void)state;
    PROFDB_AUTO(buffer) struct profdb_buffer name = {0};
    for (size_t i = 0; i < PROFDB_COUNT(names); i++) {
        profdb_buffer_set(&name, profdb_text_of(names[i][0]));
        profdb_name_drop_template_arguments(&name);
        assert_string_equal(name.data, names[i][1]);
    }
}

static void merges_names_and_values(void **state)
{
    IMPORT(*state, "f<1> 0 10 \"of\":\"V<int>\"", "f<2> 2 4 \"of\":\"V<V<int>>\"",
           "g 20 5 \"of\":\"W\"");
    assert_report(*state, top, "f<> 2/10000/10000, g 1/5000/5000", .merge_templates = true);
    assert_report(*state, tree, "f<>[of=V<>] 1/4000/4000", .selector = "f<2>", .split = "of",
                  .merge_templates = true);
    assert_report(*state, breakdown, "V<> 2/10000/10000, W 1/5000/5000", .key = "of",
                  .merge_templates = true);
    import_text(*state, "main;f(T) [with T = int] 2\nmain;f(T) [with T = void (*)()] 3\n");
    assert_columns(*state, top, "name total", "f(T) 5, main 5", .merge_templates = true);
    assert_columns(*state, top, "total", "3, 2", .selector = "f");
    import_text(*state, "events: Ir\nfn=main\n1 1\ncfn=f<1>\ncalls=1 1\n1 5\ncfn=f<2>\ncalls=2 "
                        "1\n1 7\nfn=f<1>\n1 5\nfn=f<2>\n1 7\n");
    assert_columns(*state, top, "name total", "f<> 12, main 13", .merge_templates = true);
    assert_columns(*state, tree, "name total", "main 13, main>f<> 12", .merge_templates = true);
}

static void sorts_a_breakdown_by_value(void **state)
{
    IMPORT(*state, "f 0 1 \"v\":10,\"w\":2", "f 2 1 \"v\":-2.5", "f 4 1",
           "f 6 1 \"v\":\"a/long/common/folder/then/b\"",
           "f 8 1 \"v\":\"a/long/common/folder/then/a\"", "f 10 1 \"v\":9007199254740993",
           "f 12 1 \"v\":9007199254740992", "f 14 5 \"v\":10,\"w\":11");
    assert_columns(*state, breakdown, "name",
                   "-2.5, 10, 9007199254740992, 9007199254740993, a/long/common/folder/then/a, "
                   "a/long/common/folder/then/b, (absent)",
                   .key = "v", .sort = PROFDB_SORT_VALUE);
    assert_columns(*state, breakdown, "value", "[-2.5,null], [10,2], [10,11], -", .key = "v",
                   .more_keys = SELECTORS("w"), .sort = PROFDB_SORT_VALUE, .limit = 3);
}

static void repeats_ignore_order_and_spelling(void **state)
{
    IMPORT(*state, "f 0 1 \"a\":1,\"b\":{\"c\":\"x\"}",
           "f 10 2 \"b\":{\"c\":\"\\u0078\"},\"a\":1.0", "f 20 4 \"a\":\"1\",\"b\":{\"c\":\"x\"}",
           "f 30 8 \"a\":1", "f 40 16");
    assert_columns(*state, repeats, "name calls distinct repeated total", "f 4 3 1 2000",
                   .selector = "f");
    IMPORT(*state, "f 0 1 \"a\":[1,2,\"1.0\"]", "f 2 1 \"a\":[1.0,2e0,\"1.0\"]",
           "f 4 1 \"a\":[1,2,\"1\"]");
    assert_columns(*state, repeats, "distinct repeated", "2 1", .selector = "f");
    IMPORT(*state, "f 0 1");
    assert_contains(summary_text(*state, profdb_report_repeats, QUERY(.selector = NULL)),
                    "no call here has attributes");
}

static void repeats_offer_no_command_that_would_not_check_them(void **state)
{
    PROFDB_AUTO(result) profdb_result *anywhere = NULL, *within = NULL;
    profdb *db = ((struct fixture *)*state)->db;
    IMPORT(*state, "request 0 5", "f 1 1 \"a\":1", "request 10 5", "f 11 1 \"a\":1");
    assert_ok(profdb_report_repeats(db, QUERY(.selector = NULL), &anywhere));
    assert_contains(profdb_result_summary(anywhere)->command, " f a --sort calls");
    assert_ok(profdb_report_repeats(db, QUERY(.within = "request"), &within));
    assert_null(profdb_result_summary(within)->command);
}

static void compares_selections_by_the_call(void **state)
{
    IMPORT(*state, "f 0 10 \"k\":1", "g 1 2 \"rows\":1", "f 20 20 \"k\":1", "f 50 60 \"k\":2",
           "f 51 30 \"k\":2", "g 52 8", "g 61 8");
    const char *columns = "name old_calls/old_total calls/total";
    const char *rows = "f 1/15000 2/60000, g 0.5/1000 2/16000";
    assert_string_equal(
        columns_text(*state, diff, QUERY(.old_selector = "k=1", .new_selector = "k=2"), columns),
        rows);
    assert_string_equal(
        columns_text(*state, diff, QUERY(.selector = "f", .new_selector = "k=2 or k=3"), columns),
        rows);
    assert_string_equal(columns_text(*state, diff,
                                     QUERY(.selector = "f", .old_selector = "k=1", .sum = "rows"),
                                     "old_total total"),
                        "500 0, 500 0");
    assert_fails(try_report(*state, diff, QUERY(.old_selector = "k=1", .new_selector = "k=3")),
                 PROFDB_ERROR_NOT_FOUND, "the new side");
    assert_fails(try_report(*state, diff, QUERY(.old_selector = "k=1")), PROFDB_ERROR_USAGE,
                 "give both");
    assert_fails(try_report(*state, diff, QUERY(.run = "1")), PROFDB_ERROR_USAGE,
                 "`run` does not apply");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(sums_fractions_exactly),
        FIXTURE_TEST(rounds_what_a_sum_has_no_room_for),
        FIXTURE_TEST(says_what_can_be_summed),
        FIXTURE_TEST(exports_by_a_sum),
        FIXTURE_TEST(exports_say_what_became_of_a_sum),
        cmocka_unit_test(drops_template_arguments),
        FIXTURE_TEST(merges_names_and_values),
        FIXTURE_TEST(sorts_a_breakdown_by_value),
        FIXTURE_TEST(repeats_ignore_order_and_spelling),
        FIXTURE_TEST(repeats_offer_no_command_that_would_not_check_them),
        FIXTURE_TEST(compares_selections_by_the_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
