/* Every fuzz target on its seeds, and on the inputs with which it once found a fault. */
#include "fuzz/target.h"
#include "import/format.h"
#include "support/fixture.h"

#include <glob.h>

#define ENTRY(name) extern const struct profdb_format profdb_format_##name;
#include "formats.inc"
#undef ENTRY

/* perf.data is parsed by perf, whose output is the target perf-script. */
static void every_format_has_a_target(void **state)
{
    (void)state;
#define ENTRY(stem)                                                                  \
    if (!target_named(profdb_format_##stem.name) && strcmp(#stem, "perf_data") != 0) \
        fail_msg("%s needs a line in tests/fuzz/target.c, and seeds", profdb_format_##stem.name);
#include "formats.inc"
#undef ENTRY
}

static profdb_error *replay_file(struct workspace *space, const char *path)
{
    PROFDB_AUTO(buffer) struct profdb_buffer input = {0};
    PROFDB_TRY(load_file(path, &input));
    return profdb_error_at(space->target->run(space, profdb_buffer_text(&input)), "%s", path);
}

static profdb_error *replay(const struct target *target, size_t *accepted)
{
    PROFDB_AUTO(workspace) struct workspace space = {.thorough = true};
    PROFDB_TRY(workspace_open(&space, target));
    PROFDB_AUTO(buffer) struct profdb_buffer pattern = {0};
    profdb_buffer_printf(&pattern, FUZZ_DIR "/{seeds,findings}/%s/*", target->name);
    glob_t files = {0};
    glob(profdb_buffer_string(&pattern), GLOB_BRACE, NULL, &files);
    profdb_error *err = NULL;
    for (size_t i = 0; i < files.gl_pathc && !err; i++)
        err = replay_file(&space, files.gl_pathv[i]);
    globfree(&files);
    *accepted = space.accepted;
    return err;
}

static void finds_nothing(void **state)
{
    const struct target *target = *state;
    size_t accepted = 0;
    assert_ok(replay(target, &accepted));
    if (target->run == fuzz_gmon || target->run == fuzz_recording) /* their seeds need symbols */
        require_libdw();
    /* Seeds that are all refused would leave the fuzzer at the door. */
    assert_true(accepted > 0);
}

int main(void)
{
    struct CMUnitTest tests[target_count + 1];
    for (size_t i = 0; i < target_count; i++)
        tests[i] = (struct CMUnitTest){.name = targets[i].name,
                                       .test_func = finds_nothing,
                                       .initial_state = (void *)&targets[i]};
    tests[target_count] = (struct CMUnitTest)cmocka_unit_test(every_format_has_a_target);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
