/* What every reader of stacks does with input that holds nothing for it. */
#include "support/fixture.h"

static void refuses_input_without_samples(void **state)
{
    const char *formats[] = {"folded",
                             "perf-script",
                             "pprof",
                             "speedscope",
                             "cpuprofile",
                             "pyinstrument-json",
                             "pyinstrument-session",
                             "profiny"};
    const char *inputs[][2] = {
        {"", "empty"}, {"\r\n\r\n", "empty"}, {"{}\n", ""}, {"Dear all,\n", ""}};
    struct fixture *fixture = *state;
    for (size_t i = 0; i < PROFDB_COUNT(formats); i++) {
        fixture->options.format = formats[i];
        for (size_t j = 0; j < PROFDB_COUNT(inputs); j++)
            assert_fails(try_import_text(fixture, inputs[j][0]), PROFDB_ERROR_INPUT, inputs[j][1]);
    }
    assert_query(fixture, "SELECT count(*) FROM run", "0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {FIXTURE_TEST(refuses_input_without_samples)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
