/* The trace file: where it goes, what happens when it cannot grow, and reading a damaged one. */
#include "recorder/building.h"

#include "trace/layout.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define STEPS "SELECT count(*) FROM calls WHERE function = 'step' AND " LATEST_RUN

struct trace {
    char bytes[1 << 18];
    size_t length;
    size_t chunk; /* the offset of the first */
    size_t used;  /* the offset after its last record */
};

static const char *trace_path(struct fixture *fixture)
{
    return format_text(fixture, "%s/run.trace", fixture->folder);
}

static void run_and_import(struct fixture *fixture, const char *script)
{
    assert_status(run_shell(fixture, script), 0);
    import_file(fixture, trace_path(fixture));
}

static struct trace *small_trace(struct fixture *fixture)
{
    static struct trace trace;
    build(fixture, compilers, MACROS, "scopes.c");
    assert_status(run_shell(fixture, "PROFDB_TRACE=run.trace ./app jumping"), 0);
    FILE *file = fopen(trace_path(fixture), "rb");
    assert_non_null(file);
    trace.length = fread(trace.bytes, 1, sizeof trace.bytes, file);
    fclose(file);
    struct profdb_trace_chunk chunk;
    trace.chunk = (size_t)getpagesize();
    memcpy(&chunk, trace.bytes + trace.chunk, sizeof chunk);
    trace.used = trace.chunk + chunk.used;
    return &trace;
}

static profdb_error *try_bytes(struct fixture *fixture, const char *bytes, size_t length)
{
    return try_import_file(fixture, write_file(fixture, "changed.trace", bytes, length));
}

static void records_only_when_asked(void **state)
{
    build(*state, compilers, MACROS, "scopes.c");
    struct outcome outcome = run_shell(*state, "mkdir empty && cd empty && ../app nested && ls -A");
    assert_status(outcome, 0);
    assert_string_equal(outcome.out, "");
}

static void replaces_a_trace_or_adds_to_it(void **state)
{
    build(*state, compilers, MACROS STATIC_RECORDER, "scopes.c");
    run_and_import(*state, "export PROFDB_TRACE=run.trace; ./app many && ./app nested");
    assert_query(*state, STEPS, "2");
    run_and_import(*state, "PROFDB_TRACE=+run.trace ./app many");
    assert_query(*state, STEPS, "20002");
    assert_string_equal(repairs_text(*state), "");
}

static void leaves_other_files_alone(void **state)
{
    build(*state, compilers, MACROS, "scopes.c");
    struct outcome outcome =
        run_shell(*state, "echo precious > notes && PROFDB_TRACE=notes ./app nested && cat notes");
    assert_string_equal(outcome.out, "precious\n");
    assert_contains(outcome.err, "cannot record to notes: it exists, and is not a trace");
}

static void survives_a_program_that_closes_every_file(void **state)
{
    require_libdw();
    build(*state, compilers, HOOKS, "processes.c");
    run_and_import(*state, "PROFDB_TRACE=run.trace ./app closes_files && test ! -s own.txt");
    assert_query(*state, "SELECT count(*) FROM calls WHERE function = 'leaf'", "20000");
}

static void lets_the_program_go_on_when_the_file_cannot_grow(void **state)
{
    build(*state, compilers, MACROS, "scopes.c");
    struct outcome outcome = run_shell(*state, "ulimit -f 200; PROFDB_TRACE=run.trace ./app many");
    assert_status(outcome, 0);
    assert_contains(outcome.err, "File too large");
    import_file(*state, trace_path(*state));
    assert_contains(repairs_text(*state), "1 x recording that stopped early (File too large)");
    assert_in_range(strtol(query_text(*state, STEPS), NULL, 10), 1000, 19999);
}

/* The file holds `scopes.c nested` and `scopes.c values`, as 0.1.0 recorded them. */
static void imports_and_adds_to_a_trace_of_version_1(void **state)
{
    run_and_import(*state, "gzip -dc '" DATA_DIR "/format/version1.trace.gz' > run.trace");
    assert_calls(*state, "nested, .load, ..step, .step, values");
    assert_query(*state, "SELECT attrs FROM calls WHERE function = 'step'",
                 "{\"size\":1}, {\"size\":2}");
    assert_string_equal(repairs_text(*state), "");
    build(*state, compilers, MACROS, "scopes.c");
    run_and_import(*state, "PROFDB_TRACE=+run.trace ./app nested");
    assert_query(*state, STEPS, "4");
}

/* That header's guard keeps today's out. */
static void records_a_program_built_with_the_released_header(void **state)
{
    build(*state, compilers, MACROS " -include '" DATA_DIR "/format/version1-trace.h'", "scopes.c");
    assert_records(*state, "./app nested", "nested, .load, ..step, .step");
    assert_query(*state, "SELECT attrs FROM calls WHERE function = 'step'",
                 "{\"size\":1}, {\"size\":2}");
}

static void keeps_what_is_whole_of_a_cut_file(void **state)
{
    const struct trace *trace = small_trace(*state);
    assert_fails(try_bytes(*state, trace->bytes, 20), PROFDB_ERROR_INPUT, "header");
    assert_fails(try_bytes(*state, trace->bytes, trace->chunk + 40), PROFDB_ERROR_INPUT,
                 "no calls");
    assert_ok(try_bytes(*state, trace->bytes, trace->used - 20));
    assert_contains(calls_text(*state), "jumping, .attempt, ..step");
    assert_contains(repairs_text(*state), "1 x file that ends early");
}

static void refuses_damage(void **state)
{
    struct trace *trace = small_trace(*state);
    memcpy(trace->bytes + trace->length, trace->bytes, sizeof(struct profdb_trace_header));
    assert_fails(try_bytes(*state, trace->bytes, 2 * trace->length), PROFDB_ERROR_INPUT,
                 "a second recording");
    trace->bytes[trace->chunk]++;
    assert_fails(try_bytes(*state, trace->bytes, trace->length), PROFDB_ERROR_INPUT, "damaged");
    trace->bytes[offsetof(struct profdb_trace_header, version)]++;
    assert_fails(try_bytes(*state, trace->bytes, trace->length), PROFDB_ERROR_INPUT, "version");
    assert_query(*state,
                 "SELECT count(*) FROM sqlite_schema WHERE name = 'run' AND "
                 "(SELECT count(*) FROM run)",
                 "0");
}

static void imports_or_refuses_any_changed_byte(void **state)
{
    struct trace *trace = small_trace(*state);
    for (size_t at = trace->chunk; at < trace->used; at += 3) {
        trace->bytes[at] = (char)~trace->bytes[at];
        PROFDB_AUTO(error) profdb_error *err = try_bytes(*state, trace->bytes, trace->length);
        if (err)
            assert_int_equal(profdb_error_code(err), PROFDB_ERROR_INPUT);
        trace->bytes[at] = (char)~trace->bytes[at];
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(records_only_when_asked),
        FIXTURE_TEST(replaces_a_trace_or_adds_to_it),
        FIXTURE_TEST(leaves_other_files_alone),
        FIXTURE_TEST(survives_a_program_that_closes_every_file),
        FIXTURE_TEST(lets_the_program_go_on_when_the_file_cannot_grow),
        FIXTURE_TEST(imports_and_adds_to_a_trace_of_version_1),
        FIXTURE_TEST(records_a_program_built_with_the_released_header),
        FIXTURE_TEST(keeps_what_is_whole_of_a_cut_file),
        FIXTURE_TEST(refuses_damage),
        FIXTURE_TEST(imports_or_refuses_any_changed_byte),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
