/* Imports, the writer, copying and deleting, with a fault at each point in turn. */
#include "faults/sweep.h"

static bool go_on(void *context, const struct profdb_progress *progress)
{
    (void)context, (void)progress;
    return !fault_strikes(FAULT_CANCEL);
}

static profdb_error *import(profdb *db, const void *path, FILE *out)
{
    (void)out;
    struct profdb_import_options options = {
        .size = sizeof options, .labels = WORDS("branch=main"), .on_progress = go_on};
    if (strstr(path, "gmon"))
        options.executable = DATA_DIR "/gprof/shop.elf";
    return profdb_import(db, WORDS(path), &options, NULL);
}

static const char *prepare_input(struct fixture *fixture, const char *name)
{
    const char *path = format_text(fixture, "%s/%s", DATA_DIR, name);
    if (!strstr(name, ".tar.gz"))
        return path;
    assert_status(run_program(fixture, WORDS("tar", "--no-same-owner", "-xzf", path)), 0);
    return format_text(fixture, "%s/uftrace.data", fixture->folder);
}

static void importing(void **state)
{
    const char *name = *state;
    fixture_setup(state);
    if (strstr(name, "gmon"))
        require_libdw();
    struct fixture *fixture = *state;
    import_text(fixture, "main;f 1\n");
    sweep(fixture,
          (struct action){name, import, prepare_input(fixture, name), .mode = PROFDB_WRITE});
}
#define IMPORTING(name)                                            \
    {                                                              \
        "importing " name, importing, NULL, fixture_teardown, name \
    }

static void importing_a_recording(void **state)
{
    require_libdw();
    struct fixture *fixture = *state;
    const char *path = format_text(fixture, "%s/calls.trace", fixture->folder);
    assert_status(run_program(fixture, WORDS("env", "PROFDB_TRACE=calls.trace",
                                             BUILD_DIR "/tests/faults_traced")),
                  0);
    sweep(fixture, (struct action){"recording", import, path, .mode = PROFDB_WRITE});
}

static void importing_to_a_new_path(void **state)
{
    struct fixture *fixture = *state;
    assert_int_equal(remove(fixture->path), 0);
    sweep(fixture, (struct action){"new path", import, DATA_DIR "/csv/orders.csv", PROFDB_CREATE,
                                   .opens = true});
}

/* Enough for the spool to use its file, and for SQLite to write pages before the commit. */
static void importing_more_than_memory_holds(void **state)
{
    import_every_kind(*state);
    sweep(*state, (struct action){"large", import, write_calls(*state, "large.csv", 70, 100000),
                                  PROFDB_WRITE, .sample = 10});
}

static profdb_error *write_events(profdb_writer *writer)
{
    struct profdb_function outer = {"main", "a.c", 1, "app"}, inner = {.name = "f"};
    PROFDB_TRY(profdb_writer_name_thread(writer, 7, "worker"));
    for (int64_t thread = 7; thread < 9; thread++) {
        PROFDB_TRY(profdb_writer_enter(writer, thread, &outer, 0));
        PROFDB_TRY(profdb_writer_enter(writer, thread, &inner, 10));
        PROFDB_TRY(profdb_writer_set_integer(writer, thread, "size", 4096));
        PROFDB_TRY(profdb_writer_set_real(writer, thread, "share", 0.5));
        PROFDB_TRY(profdb_writer_set_text(writer, thread, "kind", "caf\xe9"));
        PROFDB_TRY(profdb_writer_leave(writer, thread, 20));
    }
    return NULL;
}

static profdb_error *write_run(profdb *db, const void *context, FILE *out)
{
    (void)context, (void)out;
    struct profdb_import_options options = {.size = sizeof options, .on_progress = go_on};
    profdb_writer *writer;
    PROFDB_TRY(profdb_writer_open(db, &options, &writer));
    /* A careless caller commits whatever happened, which must not store part of a run. */
    profdb_error *first = write_events(writer), *last = profdb_writer_commit(writer, NULL);
    profdb_writer_free(writer);
    if (!first)
        return last;
    profdb_error_free(last);
    return first;
}

static void the_writer(void **state)
{
    import_every_kind(*state);
    sweep(*state, (struct action){"writer", write_run, .mode = PROFDB_WRITE});
}

static void copying_runs(void **state)
{
    struct fixture *fixture = *state;
    import_every_kind(fixture);
    assert_ok(profdb_delete(fixture->db, (int64_t[]){1, 3, 5}, 3, NULL));
    assert_status(run_shell(fixture, "cp test.pdb other.pdb"), 0);
    const char *other = format_text(fixture, "%s/other.pdb", fixture->folder);
    sweep(fixture, (struct action){"copy", import, other, .mode = PROFDB_WRITE});
}

static profdb_error *delete_runs(profdb *db, const void *context, FILE *out)
{
    (void)context, (void)out;
    struct profdb_maintenance_options options = {sizeof options, .on_progress = go_on};
    return profdb_delete(db, (int64_t[]){2, 3, 5, 6, 7}, 5, &options);
}

static void deleting_runs(void **state)
{
    import_every_kind(*state);
    import_file(*state, write_calls(*state, "calls.csv", 50, 1000)); /* so that the file shrinks */
    sweep(*state, (struct action){"delete", delete_runs, .mode = PROFDB_WRITE});
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        IMPORTING("callgrind/xdebug-recursion.callgrind"),
        IMPORTING("gprof/shop.gmon.out"),
        IMPORTING("gprof/shop.gprof.txt"),
        IMPORTING("pstats/seed_sleep.prof"),
        IMPORTING("chrome/clang-async-source.json"),
        IMPORTING("chrome/pytorch-overlap.json"),
        IMPORTING("chrome/bazel-unclosed.json"),
        IMPORTING("chrome/hermes-samples-only.json"),
        IMPORTING("../fuzz/seeds/chrome/spans-and-samples"),
        IMPORTING("../fuzz/seeds/perfetto/every-part"),
        IMPORTING("../fuzz/seeds/jfr/01"),
        IMPORTING("../fuzz/seeds/gecko/01"),
        IMPORTING("../fuzz/seeds/heapprofile/01"),
        IMPORTING("../fuzz/seeds/perf-script/source-lines"),
        IMPORTING("stack-dump/bpftrace.txt"),
        IMPORTING("cpuprofile/cpuprofile-negative-delta.cpuprofile"),
        IMPORTING("csv/orders.csv"),
        IMPORTING("folded/pyspy-shop.folded"),
        IMPORTING("perf/shop-dwarf.perf-script.txt.gz"),
        IMPORTING("pprof/shop-cpu.pb.gz"),
        IMPORTING("profiny/shop-boost-callgraph-recursive.out"),
        IMPORTING("profiny/shop-stl-flat.out"),
        IMPORTING("pyinstrument/shop.json"),
        IMPORTING("../fuzz/seeds/pyinstrument-session/02"),
        IMPORTING("../fuzz/seeds/recognition/utf-16-gzip"),
        IMPORTING("speedscope/pyinstrument-shop.speedscope.json"),
        IMPORTING("uftrace/shop.tar.gz"),
        IMPORTING("xdebug-trace/shop-trace.xt.gz"),
        FIXTURE_TEST(importing_a_recording),
        FIXTURE_TEST(importing_to_a_new_path),
        FIXTURE_TEST(importing_more_than_memory_holds),
        FIXTURE_TEST(the_writer),
        FIXTURE_TEST(copying_runs),
        FIXTURE_TEST(deleting_runs),
    };
    faults_install();
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, print_fault_counts);
}
