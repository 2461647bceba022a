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
                             "profiny",
                             "heapprofile",
                             "gecko",
                             "jfr",
                             "stack-dump",
                             "perfetto"};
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

static void names_a_format_that_it_does_not_read(void **state)
{
    const char *inputs[][2] = {
        {"{\"resourceSpans\":[]}\n{\"resourceSpans\":[]}\n", "OpenTelemetry (OTLP) trace"},
        {"\n\x12\n\x10\n\x0e\n\x0cservice.name", "OpenTelemetry (OTLP) trace"},
        {"tr\xfdP\1\4", "Tracy capture, which profdb does not read; `tracy-csvexport"},
        {"Weight\tSelf Weight\t\tSymbol Name\n1.00 s  100.0%\t0 s\t \tmain 1\n", "Instruments"},
        {"Nettrace\x14", "dotnet-trace convert"},
        {"PK\3\4\x14", "zip archive"}};
    for (size_t i = 0; i < PROFDB_COUNT(inputs); i++)
        assert_fails(try_import_text(*state, inputs[i][0]), PROFDB_ERROR_INPUT, inputs[i][1]);
    write_file(*state, "form.template", "", 0);
    assert_fails(try_import_file(*state, ((struct fixture *)*state)->folder), PROFDB_ERROR_INPUT,
                 "Instruments");
}

int main(void)
{
    const struct CMUnitTest tests[] = {FIXTURE_TEST(refuses_input_without_samples),
                                       FIXTURE_TEST(names_a_format_that_it_does_not_read)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
