/* Importing Profiny's output. */
#include "support/fixture.h"

static void recursive_frames_are_their_function(void **state)
{
    import_text(*state, "main:1  T(s):1e-08  #:1  A(ms):1e-05\n"
                        "\tf:5  T(s):8e-09  #:2  A(ms):4e-06\n"
                        "\t\tRECURSIVE@f:5  T(s):3e-09  #:4  A(ms):7.5e-07\n");
    assert_totals(*state, "wall", "f 6/8/8, main 1/2/10");
    assert_query(*state, "SELECT kind, metric.name FROM run JOIN metric", "stacks|wall");
}

static void keeps_cpu_use(void **state)
{
    import_text(*state, "a.cpp:main:1  T:0.2  #:1  %:50\n"
                        "\ta.cpp:f:5  T:0.1  #:1  %:30\n"
                        "\ta.cpp:g:9  T:0  #:1  %:-nan\n");
    assert_totals(*state, "cpu", "f 1/30000000/30000000, g 1/0/0, main 1/70000000/100000000");
}

static void splits_only_what_the_macros_joined(void **state)
{
    import_text(*state, "C:\\src\\a.cpp:Shop::run:7  T:9  #:1  %:0\n"
                        "\torder:10  T:1  #:1  %:0\n"
                        "\tclose: lock  T:late  T:1  #:1  %:0\n"
                        "\ta.cpp:operator new:3  T:1  #:1  %:0\n");
    assert_query(
        *state, "SELECT name, file, line FROM function ORDER BY 1",
        "Shop::run|C:\\src\\a.cpp|7, close: lock  T:late|-|-, operator new|a.cpp|3, order:10|-|-");
}

static void an_id_is_its_frames_attribute(void **state)
{
    import_text(*state, "f:1:42  T(s):3  #:1  A(ms):3000\n"
                        "    g:2:a:b  T(s):1  #:1  A(ms):1000\n"
                        "    g:2:007  T(s):1  #:1  A(ms):1000\n"
                        "h:3  T(s):1  #:1  A(ms):1000\n");
    assert_query(
        *state, "SELECT frame_attrs FROM cost ORDER BY 1",
        "{\"0\":{\"id\":42},\"1\":{\"id\":\"007\"}}, {\"0\":{\"id\":42},\"1\":{\"id\":\"a:b\"}}, "
        "{\"0\":{\"id\":42}}, {}");
}

static void a_flat_file_has_no_self_costs(void **state)
{
    import_file(*state, DATA_DIR "/profiny/shop-stl-flat.out");
    assert_query(*state, "SELECT kind, (SELECT count(*) FROM edge) FROM run", "graph|0");
    assert_query(*state,
                 "SELECT function, calls, self, total FROM totals WHERE function IN ('pack_box', "
                 "'price_of') ORDER BY 1",
                 "pack_box|2|-|67835900, price_of|21|-|51940370");
}

static void repairs_scopes_that_never_ended(void **state)
{
    import_text(
        *state,
        "Results\nmain:1  T(s):0  #:0  A(ms):-nan\n\tf:5  T(s):2  #:1  A(ms):2000\n\tg:6  T(s");
    assert_totals(*state, "wall", "f 1/2000000000/2000000000, main 0/0/2000000000");
    assert_contains(repairs_text(*state), "1 x total below its children's");
    assert_contains(repairs_text(*state), "1 x line above the first scope");
    assert_contains(repairs_text(*state), "1 x file that ends early");
}

static void refuses_damage(void **state)
{
    const char *cases[][2] = {
        {"\tf  T:1  #:1  %:0\n", "not one level under"},
        {"f  T:1  #:1  %:0\n\tg  T:1  #:1  %:0\n\t\t\th  T:1  #:1  %:0\n", "not one level under"},
        {"f  T:0,5  #:1  %:0\n", "expected 'NAME"},
        {"f  T:1  #:1  %:0\nnoise\n", "expected 'NAME"},
        {"f  T:1  #:1  %:0\ng  T(s):1  #:1  A(ms):1\n", "different dialects"},
    };
    for (size_t i = 0; i < PROFDB_COUNT(cases); i++)
        assert_fails(try_import_text(*state, cases[i][0]), PROFDB_ERROR_INPUT, cases[i][1]);
    assert_query(*state, "SELECT count(*) FROM run", "0");
}

static void reads_a_real_call_graph(void **state)
{
    import_file(*state, DATA_DIR "/profiny/shop-boost-callgraph-recursive.out");
    assert_query(
        *state,
        "SELECT calls, self, total FROM totals WHERE metric = 'wall' AND function = 'pack_box'",
        "6|21347300|67013400");
    assert_query(*state, "SELECT count(*) FROM repair WHERE NOT routine", "0");
}

static void notices_a_last_number_that_may_be_cut(void **state)
{
    const char *cases[][2] = {
        {"f:1  T(s):0.161111  #:1  A(ms):161.111", ""},
        {"f:1  T(s):0.161111  #:1  A(ms):161.1", "ends early"},
        {"a.c:f:1  T:0.1  #:1  %:62.5583", ""},
        {"a.c:f:1  T:0.1  #:1  %:6", "ends early"},
        {"a.c:f:1  T:0.1  #:1  %:6\n\t", "ends early"},
    };
    for (size_t i = 0; i < PROFDB_COUNT(cases); i++) {
        import_text(*state, cases[i][0]);
        if (*cases[i][1])
            assert_contains(repairs_text(*state), cases[i][1]);
        else
            assert_string_equal(repairs_text(*state), "");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(recursive_frames_are_their_function),
        FIXTURE_TEST(keeps_cpu_use),
        FIXTURE_TEST(splits_only_what_the_macros_joined),
        FIXTURE_TEST(an_id_is_its_frames_attribute),
        FIXTURE_TEST(a_flat_file_has_no_self_costs),
        FIXTURE_TEST(repairs_scopes_that_never_ended),
        FIXTURE_TEST(notices_a_last_number_that_may_be_cut),
        FIXTURE_TEST(refuses_damage),
        FIXTURE_TEST(reads_a_real_call_graph),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
