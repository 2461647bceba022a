/* `growth` on seeded histories whose exponents are known. */
#include "query/result.h"
#include "service.h"
#include "support/reports.h"

#include <math.h>

static double figure_of(struct fixture *fixture, const char *name, const char *column)
{
    PROFDB_AUTO(result) profdb_result *result = NULL;
    assert_ok(
        profdb_report_growth(fixture->db, QUERY(.selector = "handle", .key = "size"), &result));
    for (const struct profdb_row *row;;) {
        assert_ok(profdb_result_next(result, &row));
        assert_non_null(row);
        assert_true(row->estimated);
        struct profdb_value value = profdb_result_value(result, column);
        if (!strcmp(row->name, name))
            return value.type == PROFDB_REAL ? value.real : NAN;
    }
}

static void assert_near(double got, double expected, double tolerance)
{
    if (!(fabs(got - expected) <= tolerance))
        fail_msg("%g is not within %g of %g", got, tolerance, expected);
}

static void plant_powers(struct request *request)
{
    request->parse = 4.0 * request->size;
    request->extra = request->size * (double)request->size / 5000;
}

static void finds_the_exponents_among_noise_and_stalls(void **state)
{
    uint64_t trials = (uint64_t)sample_unless_thorough(5, 100);
    for (uint64_t seed = 1; seed <= trials; seed++) {
        record_service(*state, (struct service){seed, .requests = 1500, .noise = 0.5,
                                                .stalls = 0.004, .plant = plant_powers});
        assert_near(figure_of(*state, "extra", "exponent"), 2, 0.07);
        assert_near(figure_of(*state, "parse", "exponent"), 1, 0.07);
        assert_near(figure_of(*state, "send", "exponent"), 0, 0.07);
        assert_near(figure_of(*state, "extra", "fit"), 1, 0.05);
        assert_near(figure_of(*state, "send", "fit"), 0, 0.05);
        assert_near(figure_of(*state, "extra", "projected"), 500 / (500 + 200.3), 0.08);
    }
}

static void plant_stalls_in_large_calls(struct request *request)
{
    request->parse = request->size * (request->size > 2000 && !request->codec ? 1000.0 : 1.0);
}

static void stalls_in_the_function_itself_do_not_bend_it(void **state)
{
    record_service(
        *state,
        (struct service){.requests = 2000, .noise = 0.1, .plant = plant_stalls_in_large_calls});
    assert_near(figure_of(*state, "parse", "exponent"), 1, 0.03);
    assert_near(figure_of(*state, "parse", "fit"), 1, 0.03);
}

static const char *notes(struct fixture *fixture)
{
    return summary_text(fixture, profdb_report_growth, QUERY(.selector = "handle", .key = "size"));
}

static void plant_fixed_part(struct request *request)
{
    request->parse = request->size;
    request->extra = 5000 + request->size * (double)request->size / 5000;
}

static void sees_past_a_fixed_part(void **state)
{
    for (uint64_t seed = 1; seed <= (uint64_t)sample_unless_thorough(5, 100); seed++) {
        record_service(*state, (struct service){seed, .requests = 2000, .noise = 0.1,
                                                .plant = plant_fixed_part});
        assert_near(figure_of(*state, "extra", "exponent"), 2, 0.25);
        assert_near(figure_of(*state, "extra", "projected"), 505 / 555.3, 0.06);
    }
    assert_contains(notes(*state), "plus a fixed part");
}

static void plant_late_start(struct request *request)
{
    request->extra = request->size > 3000 ? request->size * (double)request->size / 100 : 0;
}

static void fits_work_that_starts_at_some_size(void **state)
{
    for (uint64_t seed = 1; seed <= (uint64_t)sample_unless_thorough(5, 100); seed++) {
        record_service(*state, (struct service){seed, .requests = 2000, .noise = 0.1,
                                                .plant = plant_late_start});
        assert_near(figure_of(*state, "extra", "exponent"), 2, 0.25);
    }
    assert_contains(notes(*state), "extra grows as size");
}

static void plant_early_stop(struct request *request)
{
    request->extra = request->size < 500 ? request->size * (double)request->size : 0;
}

static void projects_nothing_for_work_that_stops_at_some_size(void **state)
{
    record_service(*state,
                   (struct service){.requests = 2000, .noise = 0.1, .plant = plant_early_stop});
    assert_near(figure_of(*state, "extra", "projected"), 0, 0);
}

static void plant_narrow_range(struct request *request)
{
    request->extra = request->size > 4700 ? 1e6 : 0;
}

static void a_failed_fit_is_not_called_flat(void **state)
{
    record_service(*state,
                   (struct service){.requests = 2000, .noise = 0.5, .plant = plant_narrow_range});
    assert_true(isnan(figure_of(*state, "extra", "exponent")));
    assert_contains(notes(*state), "extra has too few or too scattered costs to tell");
    assert_null(strstr(notes(*state), "does not grow"));
}

static void plant_less_than_a_tick(struct request *request)
{
    request->parse = request->size / 2000.0;
}

static void sees_through_a_coarse_clock(void **state)
{
    for (uint64_t seed = 1; seed <= (uint64_t)sample_unless_thorough(5, 100); seed++) {
        record_service(*state, (struct service){seed, .requests = 3000, .noise = 0.2, .tick = 1000,
                                                .plant = plant_less_than_a_tick});
        assert_near(figure_of(*state, "parse", "exponent"), 1, 0.3);
    }
}

static void equal_costs_have_no_fit(void **state)
{
    record_service(*state, (struct service){.requests = 500});
    assert_near(figure_of(*state, "send", "exponent"), 0, 0);
    assert_near(figure_of(*state, "send", "fit"), 0, 0);
    assert_contains(notes(*state), "send does not grow with size");
}

static void noise_alone_is_not_projected_to_grow(void **state)
{
    for (uint64_t seed = 1; seed <= (uint64_t)sample_unless_thorough(20, 500); seed++) {
        record_service(
            *state, (struct service){seed, .requests = 100 + (int)(seed % 5) * 300, .noise = 0.4});
        assert_near(figure_of(*state, "send", "projected"), 0.6, 0.15);
    }
}

static const char *command_of(struct fixture *fixture)
{
    PROFDB_AUTO(result) profdb_result *result = NULL;
    assert_ok(profdb_report_growth(fixture->db, QUERY(.selector = "h", .key = "n"), &result));
    return format_text(fixture, "%s", profdb_result_summary(result)->command);
}

static void checks_with_a_breakdown_only_if_that_has_the_same_values(void **state)
{
    const char *calls = "function,start_ns,duration_ns,n\nh,0,20,1\nq,1,15,\nh,100,50,2\nq,101,45,"
                        "\nh,200,170,4\nq,201,165,";
    import_text(*state, format_text(*state, "%s\n", calls));
    assert_contains(command_of(*state), " q '^n' --buckets 10 --wide --under h");
    import_text(*state, format_text(*state, "%s7\n", calls));
    assert_contains(command_of(*state), "profdb top ");
}

static void helps_with_keys_of_callers_and_times(void **state)
{
    record_service(*state, (struct service){.requests = 200, .noise = 0.1, .plant = plant_powers});
    assert_refused(*state, growth, PROFDB_ERROR_UNAVAILABLE, "use ^size", .selector = "parse",
                   .key = "size");
    assert_contains(
        summary_text(*state, profdb_report_growth, QUERY(.selector = "handle", .key = "duration")),
        "0 ns, 10 times the largest");
}

static void the_total_is_the_self_cost_in_top(void **state)
{
    record_service(*state, (struct service){.requests = 500, .noise = 0.2, .plant = plant_powers});
    struct profdb_query query = {sizeof query, "handle and ^tenant=t1", .hide = SELECTORS("parse")};
    const char *top = columns_text(*state, profdb_report_top, &query, "name self");
    query.key = "size";
    struct profdb_text rows = profdb_text_of(
                           columns_text(*state, profdb_report_growth, &query, "name total")),
                       row;
    assert_true(profdb_text_starts(rows, "extra "));
    while (profdb_text_field(&rows, ',', &row)) {
        row = profdb_text_trim(row);
        assert_contains(top, format_text(*state, "%.*s", (int)row.length, row.data));
    }
}

static void import_sorts(struct fixture *fixture, int first, int second, int third)
{
    import_text(fixture,
                format_text(fixture,
                            "function,start_ns,duration_ns,n,kind\n"
                            "sort,0,%d,%d,a\nsort,10000000,%d,%d,b\nsort,20000000,%d,%d,c\n",
                            first * first, first, second * second, second, third * third, third));
}

static void three_calls_are_enough(void **state)
{
    import_sorts(*state, 100, 200, 400);
    assert_columns(*state, growth, "name exponent fit total projected", "sort 2 1 210000 1",
                   .selector = "sort", .key = "n");
    assert_contains(
        summary_text(*state, profdb_report_growth, QUERY(.selector = "sort", .key = "n")),
        "sort grows as n to the power 2.0: at n=4000");
}

static void refuses_what_cannot_show_growth(void **state)
{
    import_sorts(*state, 1000, 1100, 1500);
    assert_refused(*state, growth, PROFDB_ERROR_UNAVAILABLE, "from 1000 to 1500",
                   .selector = "sort", .key = "n");
    assert_refused(*state, growth, PROFDB_ERROR_USAGE, "or a numeric key: n", .selector = "sort",
                   .key = "kind");
    assert_refused(*state, growth, PROFDB_ERROR_USAGE, "needs a selector and a key",
                   .selector = "sort");
    import_sorts(*state, 10, 10, 1000);
    assert_refused(*state, growth, PROFDB_ERROR_UNAVAILABLE, "too narrow", .selector = "sort",
                   .key = "n");
    import_sorts(*state, 0, -1, -2);
    assert_refused(*state, growth, PROFDB_ERROR_UNAVAILABLE, "a positive number",
                   .selector = "sort", .key = "n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(finds_the_exponents_among_noise_and_stalls),
        FIXTURE_TEST(stalls_in_the_function_itself_do_not_bend_it),
        FIXTURE_TEST(sees_past_a_fixed_part),
        FIXTURE_TEST(fits_work_that_starts_at_some_size),
        FIXTURE_TEST(projects_nothing_for_work_that_stops_at_some_size),
        FIXTURE_TEST(a_failed_fit_is_not_called_flat),
        FIXTURE_TEST(sees_through_a_coarse_clock),
        FIXTURE_TEST(equal_costs_have_no_fit),
        FIXTURE_TEST(noise_alone_is_not_projected_to_grow),
        FIXTURE_TEST(checks_with_a_breakdown_only_if_that_has_the_same_values),
        FIXTURE_TEST(helps_with_keys_of_callers_and_times),
        FIXTURE_TEST(the_total_is_the_self_cost_in_top),
        FIXTURE_TEST(three_calls_are_enough),
        FIXTURE_TEST(refuses_what_cannot_show_growth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
