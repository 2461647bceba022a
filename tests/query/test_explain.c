/* `explain` on seeded histories, with planted causes and with none. */
#include "query/result.h"
#include "service.h"
#include "support/reports.h"

#include <math.h>
#include <sqlite3.h>

static const char *explained(struct fixture *fixture, const char *columns)
{
    return columns_text(fixture, profdb_report_explain, QUERY(.selector = "handle"), columns);
}

static const char *notes(struct fixture *fixture)
{
    return summary_text(fixture, profdb_report_explain, QUERY(.selector = "handle"));
}

static struct service noisy(uint64_t seed, void (*plant)(struct request *request))
{
    return (struct service){seed,         .requests = 3000, .decoys = 9,
                            .noise = 0.6, .stalls = 0.001,  .plant = plant};
}

/* How many of some seeded histories give these rows. A `*` stands for any text. */
static int count_matches(struct fixture *fixture, int trials,
                         void (*plant)(struct request *request), const char *rows)
{
    int matches = 0;
    for (int seed = 1; seed <= trials; seed++) {
        record_service(fixture, noisy((uint64_t)seed, plant));
        const char *got = explained(fixture, "selector/callee");
        size_t commas = 0;
        for (const char *c = got; *c; c++)
            commas += *c == ',';
        for (const char *c = rows; *c; c++)
            commas -= *c == ',';
        bool is_match = !commas && sqlite3_strglob(rows, got) == 0;
        if (!is_match)
            print_message("seed %d: %s\n", seed, got);
        matches += is_match;
    }
    return matches;
}

static void assert_found(struct fixture *fixture, void (*plant)(struct request *request),
                         const char *rows)
{
    int trials = (int)sample_unless_thorough(5, 100);
    assert_in_range(count_matches(fixture, trials, plant, rows), trials - 1 - trials / 20, trials);
}

static void noise_alone_gives_no_rows(void **state)
{
    int trials = (int)sample_unless_thorough(100, 1000), alarms = 0;
    for (int seed = 1; seed <= trials; seed++) {
        record_service(*state, (struct service){(uint64_t)seed, .requests = 20 + seed % 10 * 60,
                                                .decoys = seed % 25, .noise = seed % 4 * 0.4,
                                                .stalls = seed % 2 * 0.01});
        alarms += *explained(*state, "selector") != '\0';
    }
    print_message("%d false alarms in %d histories\n", alarms, trials);
    assert_in_range(alarms, 0, trials / 100);
    assert_contains(notes(*state), "no key explains why some of these 20 calls cost more");
}

static void plant_pair(struct request *request)
{
    request->extra = request->region == 2 && request->codec == 5 ? 30000 : 0;
}

static void finds_two_values_together(void **state)
{
    assert_found(*state, plant_pair, "codec=c5 and region=r2/extra");
}

static void plant_trend_and_pair(struct request *request)
{
    plant_pair(request);
    request->parse = 3.0 * request->size;
}

static void finds_a_rare_pair_behind_a_trend(void **state)
{
    assert_found(*state, plant_trend_and_pair, "size>*/*, codec=c5 and region=r2/extra");
}

static void plant_two_causes(struct request *request)
{
    double factor = (request->tenant == 3 ? 4 : 1) * (request->region == 1 ? 2 : 1);
    request->parse *= factor;
    request->send *= factor;
}

static void keeps_independent_causes_apart(void **state)
{
    assert_found(*state, plant_two_causes, "^tenant=t3/*, region=r1/*");
}

static void plant_range_and_value(struct request *request)
{
    request->extra = request->size > 1000 && request->codec == 0 ? 20000 : 0;
}

static void finds_a_range_together_with_a_value(void **state)
{
    assert_found(*state, plant_range_and_value, "codec=c0 and size>*/extra");
}

static void plant_error(struct request *request)
{
    request->extra = request->has_error ? 40000 : 0;
}

static void finds_that_a_key_is_present(void **state)
{
    assert_found(*state, plant_error, "error~[*]/extra");
}

static void plant_cheap_value(struct request *request)
{
    request->extra = request->codec ? 10000 : 0;
}

static void finds_all_but_one_value(void **state)
{
    assert_found(*state, plant_cheap_value, "not codec=c0/extra");
}

static void plant_levels(struct request *request)
{
    request->extra = (double[]){0, 300, 1000, 2000, 2000, 15000, 30000}[request->codec];
}

static void lists_only_the_costly_among_several_levels(void **state)
{
    assert_found(*state, plant_levels, "codec=c6/extra, codec=c5/extra");
}

static void plant_exact_sum(struct request *request)
{
    request->parse = 100 + request->size;
    request->extra = request->region == 4 ? 2000 : 0;
}

static void causes_that_add_give_no_further_rows(void **state)
{
    record_service(*state,
                   (struct service){.requests = 5000, .decoys = 6, .plant = plant_exact_sum});
    assert_int_equal(sqlite3_strglob("size>[=0-9]*[0-9] parse, region=r4 extra",
                                     explained(*state, "selector callee")),
                     0);
}

static void every_figure_but_the_excess_is_that_of_a_breakdown(void **state)
{
    /* More calls than are sampled. */
    record_service(*state,
                   (struct service){7, .requests = 70000, .noise = 0.3, .plant = plant_pair});
    const char *own = columns_text(
        *state, profdb_report_breakdown,
        QUERY(.selector = "handle and codec=c5 and region=r2", .key = "function"), "calls mean");
    const char *rest = columns_text(
        *state, profdb_report_breakdown,
        QUERY(.selector = "handle and not (codec=c5 and region=r2)", .key = "function"), "mean");
    PROFDB_AUTO(result) profdb_result *result = NULL;
    const struct profdb_row *row;
    assert_string_equal(explained(*state, "calls mean rest_mean"),
                        format_text(*state, "%s %s", own, rest));
    assert_ok(profdb_report_explain(((struct fixture *)*state)->db, QUERY(.selector = "handle"),
                                    &result));
    assert_ok(profdb_result_next(result, &row));
    assert_true(row->estimated);
    double planted = (double)row->calls * 30e6 * exp(0.3 * 0.3 / 2);
    assert_true(fabs((double)profdb_result_value(result, "excess").integer / planted - 1) < 0.05);
    assert_contains(profdb_result_summary(result)->command,
                    " 'handle and codec=c5 and region=r2' function");
}

static void says_where_unexplained_stalls_go(void **state)
{
    record_service(
        *state, (struct service){3, .requests = 2000, .decoys = 5, .noise = 0.3, .stalls = 0.003});
    assert_string_equal(explained(*state, "selector"), "");
    assert_contains(notes(*state), "100% of their extra cost is in gc");
}

static void writes_conditions_that_select_their_calls(void **state)
{
    PROFDB_AUTO(buffer) struct profdb_buffer json = {0};
    profdb_buffer_puts(&json, "[");
    for (int i = 0; i < 200; i++)
        profdb_buffer_printf(
            &json,
            "%s{\"ph\":\"X\",\"name\":\"a or "
            "b\",\"pid\":1,\"tid\":1,\"ts\":%d,\"dur\":%d,\"args\":{\"file\":\"%s\"}}",
            i ? "," : "", i * 1000, i % 5 ? 10 + i % 7 : 500,
            i % 5 ? "plain" : "x \\\"y\\\" and (z\\\\");
    profdb_buffer_puts(&json, "]");
    import_text(*state, json.data);
    assert_columns(*state, explain, "selector calls mean",
                   "$.file=\"x \\\"y\\\" and (z\\\\\" 40 500000", .selector = "a or b");
}

static void refuses_what_it_cannot_answer(void **state)
{
    import_text(*state, "main;f 2\n");
    assert_refused(*state, explain, PROFDB_ERROR_UNAVAILABLE, "single calls", .selector = "f");
    record_service(*state, (struct service){.requests = 3});
    assert_refused(*state, explain, PROFDB_ERROR_USAGE, "needs a selector", .selector = NULL);
    assert_contains(notes(*state), "they are too few");
    assert_contains(summary_text(*state, profdb_report_explain, QUERY(.selector = "size>9000")),
                    "'size' is between");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(noise_alone_gives_no_rows),
        FIXTURE_TEST(finds_two_values_together),
        FIXTURE_TEST(finds_a_rare_pair_behind_a_trend),
        FIXTURE_TEST(keeps_independent_causes_apart),
        FIXTURE_TEST(finds_a_range_together_with_a_value),
        FIXTURE_TEST(finds_that_a_key_is_present),
        FIXTURE_TEST(finds_all_but_one_value),
        FIXTURE_TEST(lists_only_the_costly_among_several_levels),
        FIXTURE_TEST(causes_that_add_give_no_further_rows),
        FIXTURE_TEST(every_figure_but_the_excess_is_that_of_a_breakdown),
        FIXTURE_TEST(says_where_unexplained_stalls_go),
        FIXTURE_TEST(writes_conditions_that_select_their_calls),
        FIXTURE_TEST(refuses_what_it_cannot_answer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
