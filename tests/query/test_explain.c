/* `explain` on seeded histories, with planted causes and with none. */
#include "query/result.h"
#include "service.h"
#include "support/reports.h"

#include <math.h>
#include <sqlite3.h>
#include <stdlib.h>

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
}

static void says_whether_the_calls_were_enough(void **state)
{
    record_service(*state, (struct service){1, .requests = 24, .noise = 0.3});
    assert_contains(notes(*state), "24 calls are too few to tell");
    assert_null(strstr(notes(*state), "no key explains"));
    record_service(*state, (struct service){1, .requests = 200, .noise = 0.3});
    assert_contains(notes(*state), "no key explains why some of these 200 calls cost more");
    record_service(*state,
                   (struct service){1, .requests = 500, .noise = 0.3, .requests_in_session = 50});
    assert_contains(notes(*state), "^tenant comes from only 10 callers");
}

/* Serial numbers are left out, since they do tell slow sessions from fast ones. */
static bool blames_tenant(struct fixture *fixture, uint64_t seed,
                          void (*plant)(struct request *request))
{
    record_service(fixture,
                   (struct service){seed, .requests = 2000, .noise = 0.1, .requests_in_session = 20,
                                    .session_noise = 0.3, .without_serial = true, .plant = plant});
    return strstr(explained(fixture, "selector"), "^tenant");
}

static void plant_tenant(struct request *request)
{
    request->extra = request->tenant == 3 ? 1000 : 0;
}

static void counts_the_callers_of_an_inherited_key(void **state)
{
    int trials = (int)sample_unless_thorough(20, 500), alarms = 0, found = 0;
    for (uint64_t seed = 1; seed <= (uint64_t)trials; seed++) {
        alarms += blames_tenant(*state, seed, NULL);
        found += blames_tenant(*state, seed, plant_tenant);
    }
    print_message("%d false alarms and %d causes found in %d histories\n", alarms, found, trials);
    assert_in_range(alarms, 0, trials / 100);
    assert_in_range(found, trials - trials / 20, trials);
}

static void plant_tail(struct request *request)
{
    request->extra = request->region == 3 && request->chance < 0.05 ? 50000 : 0;
}

static void finds_a_value_of_which_few_calls_are_slow(void **state)
{
    assert_found(*state, plant_tail, "region=r3/*");
    record_service(*state,
                   (struct service){1, .requests = 3000, .noise = 0.3, .plant = plant_tail});
    assert_string_equal(explained(*state, "selector callee"), "region=r3 extra");
    assert_contains(notes(*state), "region=r3 cost far more than usual more often than the rest");
    assert_null(strstr(notes(*state), "no key explains"));
    double planted =
        atof(columns_text(*state, profdb_report_top, QUERY(.selector = "extra"), "self"));
    assert_true(fabs(atof(explained(*state, "excess")) / planted - 1) < 0.05);
}

static void plant_spread(struct request *request)
{
    if (request->region == 3)
        request->parse = request->send = request->chance < 0.1 ? 1500 : 110;
}

static void a_wider_spread_with_the_same_mean_is_no_cause(void **state)
{
    record_service(*state,
                   (struct service){1, .requests = 3000, .noise = 0.1, .plant = plant_spread});
    assert_null(strstr(format_text(*state, ",%s", explained(*state, "selector")), ",region=r3"));
}

static void plant_band(struct request *request)
{
    request->extra = 400 <= request->size && request->size < 600 ? 5000 : 0;
}

static void finds_a_range_with_two_bounds(void **state)
{
    assert_found(*state, plant_band, "size>*[34][0-9][0-9] and size<*[56][0-9][0-9]/extra");
}

static void plant_band_and_value(struct request *request)
{
    request->extra = 200 <= request->size && request->size < 900 && request->codec == 1 ? 5000 : 0;
}

static void finds_such_a_range_together_with_a_value(void **state)
{
    assert_found(*state, plant_band_and_value, "codec=c1 and size>*[12]?? and size<*/extra");
}

static void plant_both_ends(struct request *request)
{
    request->extra = request->size < 80 ? 9000 : request->size > 3000 ? 3000 : 0;
}

static void finds_both_ends_of_a_number(void **state)
{
    assert_found(*state, plant_both_ends, "size<*/extra, size>*/extra");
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

/* Each call is of a name, and has attributes. It calls `copy` and `lock`, unless they cost 0. */
struct made_call {
    const char *name, *attributes;
    int self, copy, lock; /* in microseconds */
};

static void append_event(struct profdb_buffer *json, const char *name, int start, int duration,
                         const char *attributes)
{
    if (duration)
        profdb_buffer_printf(json,
                             "%c{\"ph\":\"X\",\"name\":\"%s\",\"pid\":1,\"tid\":1,\"ts\":%d,"
                             "\"dur\":%d,\"args\":{%s}}",
                             json->length ? ',' : '[', name, start, duration, attributes);
}

/* Imports calls of these kinds in turn, each a little slower than the last, in a cycle of 11. */
static void import_cycle(struct fixture *fixture, int rounds, const struct made_call *kinds)
{
    PROFDB_AUTO(buffer) struct profdb_buffer json = {0};
    for (int round = 0, start = 0; round < rounds; round++) {
        for (const struct made_call *call = kinds; call->name; call++) {
            int duration = call->self + round % 11 + call->copy + call->lock;
            append_event(&json, call->name, start, duration, call->attributes);
            append_event(&json, "copy", start + 1, call->copy, "");
            append_event(&json, "lock", start + 1 + call->copy, call->lock, "");
            start += duration + 1;
        }
    }
    import_text(fixture, format_text(fixture, "%s]", json.data));
}

#define CYCLE(fixture, rounds, ...) \
    import_cycle(fixture, rounds, (const struct made_call[]){__VA_ARGS__, {.name = NULL}})

static void names_the_callee_of_each_of_two_causes_that_go_together(void **state)
{
    const struct made_call both = {"handle", "\"big\":1,\"slow\":1", 10, 1000, 500},
                           neither = {"handle", "\"big\":0,\"slow\":0", 10, 100, 20};
    CYCLE(*state, 100, both, both, both, both, neither, neither, neither, neither, neither, neither,
          {"handle", "\"big\":1,\"slow\":0", 10, 1000, 20},
          {"handle", "\"big\":0,\"slow\":1", 10, 100, 500});
    assert_string_equal(explained(*state, "selector callee"), "big=1 copy, slow=1 lock");
}

static void names_no_callee_where_two_slow_alike(void **state)
{
    CYCLE(*state, 100, {"handle", "\"v\":1", 10, 500, 600}, {"handle", "\"v\":0", 10, 100, 100});
    assert_string_equal(explained(*state, "selector callee"), "v=1 -");
    assert_contains(notes(*state), "56% of the difference is in lock, and 44% in copy");
}

static void finds_a_long_value(void **state)
{
    const char *value = format_text(*state, "x%0300d", 0);
    CYCLE(*state, 50, {"handle", format_text(*state, "\"sql\":\"%s\"", value), 500, 0, 0},
          {"handle", "\"sql\":\"a\"", 100, 0, 0}, {"handle", "\"sql\":\"b\"", 100, 0, 0},
          {"handle", "\"sql\":\"c\"", 100, 0, 0});
    assert_string_equal(explained(*state, "selector calls"),
                        format_text(*state, "sql=%s 50", value));
}

static void does_not_tell_apart_what_a_selector_cannot(void **state)
{
    /* The calls that v=1 selects cost no more than the rest. */
    CYCLE(*state, 100, {"handle", "\"v\":1", 190, 0, 0}, {"handle", "\"v\":\"1\"", 10, 0, 0},
          {"handle", "\"v\":\"a\"", 100, 0, 0});
    assert_null(strstr(explained(*state, "selector"), "v=1"));
}

static void says_when_it_stopped_looking(void **state)
{
    struct made_call kinds[61] = {{.name = NULL}};
    for (int i = 0; i < 60; i++)
        kinds[i] = (struct made_call){"handle", format_text(*state, "\"user\":\"u%d\"", i),
                                      i < 15 ? 500 : 100, 0, 0};
    import_cycle(*state, 44, kinds);
    assert_contains(notes(*state), "the search stopped before it had found every condition");
    import_cycle(*state, 44, kinds + 10);
    assert_null(strstr(notes(*state), "the search stopped"));
}

static void counts_the_excess_once_under_recursion(void **state)
{
    PROFDB_AUTO(buffer) struct profdb_buffer json = {0};
    for (int root = 0; root < 100; root++)
        for (int depth = 0; depth < 8; depth++)
            append_event(&json, "handle", root * 2000 + depth, (root % 2 ? 1000 : 100) - 2 * depth,
                         root % 2 ? "\"k\":1" : "\"k\":0");
    import_text(*state, format_text(*state, "%s]", json.data));
    /* Each of 50 outermost calls costs 900 µs more. */
    assert_string_equal(explained(*state, "selector calls mean"), "k=1 400 993000");
    assert_true(fabs(atof(explained(*state, "excess")) / 45e6 - 1) < 0.01);
}

static void says_when_stalls_hide_a_row(void **state)
{
    struct made_call kinds[201] = {{"handle", "\"k\":0", 20000, 0, 0}};
    for (int i = 1; i < 200; i++)
        kinds[i] =
            (struct made_call){"handle", i % 2 ? "\"k\":1" : "\"k\":0", i % 2 ? 200 : 100, 0, 0};
    import_cycle(*state, 2, kinds);
    assert_string_equal(explained(*state, "selector"), "k=1");
    assert_contains(notes(*state), "with stalls set aside");
}

static const char *command_of(struct fixture *fixture, const char *selector)
{
    PROFDB_AUTO(result) profdb_result *result = NULL;
    assert_ok(profdb_report_explain(fixture->db, QUERY(.selector = selector), &result));
    return format_text(fixture, "%s", profdb_result_summary(result)->command);
}

static void writes_a_command_that_a_shell_reads_back(void **state)
{
    CYCLE(*state, 50, {"f", "\"k\":\"it's\\n\"", 500, 0, 0}, {"f", "\"k\":\"a\"", 100, 0, 0});
    assert_contains(command_of(*state, "f"), " $'f and k=\"it\\047s\\012\"' function");
    CYCLE(*state, 50, {"-f", "\"k\":1", 500, 0, 0}, {"-f", "\"k\":0", 100, 0, 0});
    assert_int_equal(
        sqlite3_strglob("profdb breakdown -- * '-f and k=1' function", command_of(*state, "-f")),
        0);
}

static void says_where_unexplained_stalls_go(void **state)
{
    record_service(
        *state, (struct service){3, .requests = 2000, .decoys = 5, .noise = 0.3, .stalls = 0.003});
    assert_string_equal(explained(*state, "selector"), "");
    assert_contains(notes(*state), "100% of their extra cost is in gc");
}

/* Fewer than half of these calls are sampled. */
static void a_sample_misses_no_stall(void **state)
{
    record_service(*state, (struct service){3, .requests = 140000, .noise = 0.3, .stalls = 0.0001});
    const char *stalls = columns_text(*state, profdb_report_top, QUERY(.selector = "gc"), "calls");
    assert_contains(notes(*state),
                    format_text(*state, "no key explains %s of the slowest", stalls));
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
        FIXTURE_TEST(says_whether_the_calls_were_enough),
        FIXTURE_TEST(counts_the_callers_of_an_inherited_key),
        FIXTURE_TEST(finds_a_value_of_which_few_calls_are_slow),
        FIXTURE_TEST(a_wider_spread_with_the_same_mean_is_no_cause),
        FIXTURE_TEST(finds_a_range_with_two_bounds),
        FIXTURE_TEST(finds_such_a_range_together_with_a_value),
        FIXTURE_TEST(finds_both_ends_of_a_number),
        FIXTURE_TEST(finds_two_values_together),
        FIXTURE_TEST(finds_a_rare_pair_behind_a_trend),
        FIXTURE_TEST(keeps_independent_causes_apart),
        FIXTURE_TEST(finds_a_range_together_with_a_value),
        FIXTURE_TEST(finds_that_a_key_is_present),
        FIXTURE_TEST(finds_all_but_one_value),
        FIXTURE_TEST(lists_only_the_costly_among_several_levels),
        FIXTURE_TEST(causes_that_add_give_no_further_rows),
        FIXTURE_TEST(every_figure_but_the_excess_is_that_of_a_breakdown),
        FIXTURE_TEST(names_the_callee_of_each_of_two_causes_that_go_together),
        FIXTURE_TEST(names_no_callee_where_two_slow_alike),
        FIXTURE_TEST(finds_a_long_value),
        FIXTURE_TEST(does_not_tell_apart_what_a_selector_cannot),
        FIXTURE_TEST(says_when_it_stopped_looking),
        FIXTURE_TEST(counts_the_excess_once_under_recursion),
        FIXTURE_TEST(says_when_stalls_hide_a_row),
        FIXTURE_TEST(writes_a_command_that_a_shell_reads_back),
        FIXTURE_TEST(says_where_unexplained_stalls_go),
        FIXTURE_TEST(a_sample_misses_no_stall),
        FIXTURE_TEST(writes_conditions_that_select_their_calls),
        FIXTURE_TEST(refuses_what_it_cannot_answer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
