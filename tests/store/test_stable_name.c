/* A function's name is the same in every run of a program. */
#include "support/fixture.h"

static void assert_stored_as(struct fixture *fixture, const char *name, const char *stored)
{
    fixture->options.format = "folded";
    import_text(fixture, format_text(fixture, "%s 1\n", name));
    assert_totals(fixture, "samples", format_text(fixture, "%s -/1/1", stored));
}

static void removes_run_time_addresses(void **state)
{
    static const char *const names[][2] = {
        {"<built-in method __new__ of type object at 0x7f3a5c>",
         "<built-in method __new__ of type object>"},
        {"<function <lambda> at 0x000001F3A5C0>", "<function <lambda>>"},
        {"<bound method A.f of <A object at 0x7f3a5c>>", "<bound method A.f of <A object>>"},
        {"Shop$$Lambda$12/0x0000000800c01234.run", "Shop$$Lambda.run"},
        {"Shop$$Lambda.0x00007f0c01234.accept", "Shop$$Lambda.accept"},
        {"Shop$$Lambda$87+0x00007f12a0001c00.1234567.apply", "Shop$$Lambda.apply"},
        {"Shop$$Lambda$3/1831932724.run", "Shop$$Lambda.run"},
        {"LambdaForm$DMH/0x0000000800c04000.invoke", "LambdaForm$DMH.invoke"},
        {"Hidden/0x0000000800c04000.call", "Hidden.call"},
        {"#<Class:0x000055d0c0a8>#call", "#<Class>#call"},
    };
    for (size_t i = 0; i < PROFDB_COUNT(names); i++)
        assert_stored_as(*state, names[i][0], names[i][1]);
}

static void keeps_a_number_that_is_the_identity(void **state)
{
    static const char *const names[] = {"0x00000000004005d0 in main", "<unknown at 0x4005d0>",
                                        "code at 0x4005d0", "Shop.lambda$main$0", "Shop$1.run"};
    for (size_t i = 0; i < PROFDB_COUNT(names); i++)
        assert_stored_as(*state, names[i], names[i]);
}

static void two_addresses_make_one_function(void **state)
{
    import_text(*state, "main;<A object at 0x7f01> 2\nmain;<A object at 0x7f02> 3\n");
    assert_totals(*state, "samples", "<A object> -/5/5, main -/0/5");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(removes_run_time_addresses),
        FIXTURE_TEST(keeps_a_number_that_is_the_identity),
        FIXTURE_TEST(two_addresses_make_one_function),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
