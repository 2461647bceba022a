/* Importing a .pdb copies its runs in. */
#include "platform/histories.h"

/* Moves the runs so far to a file of their own. */
static const char *set_aside(struct fixture *fixture, const char *name)
{
    const char *path = copy_database(fixture, name);
    assert_status(PROFDB_COMMAND(fixture, "delete", fixture->path, "all", "--every"), 0);
    return path;
}

/* All that a run holds, without the ids that a copy changes. */
static const char *describe(struct fixture *fixture, int run)
{
    static const char *const queries[] = {
        "SELECT name, kind, imported, labels, origin, duration FROM run, wanted WHERE id = wanted",
        "SELECT position, path, format FROM source, wanted WHERE run = wanted",
        "SELECT what, count FROM repair, wanted WHERE run = wanted",
        "SELECT name, unit, total FROM metric, wanted WHERE run = wanted ORDER BY id",
        "SELECT pid, tid, name, process FROM thread, wanted WHERE run = wanted ORDER BY id",
        "SELECT id - parent, depth, function, file, start, duration, self, attrs "
        "FROM calls, wanted WHERE run = wanted ORDER BY id",
        "SELECT function, calls, self, total FROM totals, wanted WHERE run = wanted ORDER BY 1, 4",
        "SELECT a.name, b.name, calls, total FROM edge, wanted, function a, function b "
        "WHERE run = wanted AND a.id = caller AND b.id = callee",
    };
    const char *text = "";
    for (size_t i = 0; i < PROFDB_COUNT(queries); i++) {
        const char *sql =
            format_text(fixture, "WITH wanted(wanted) AS (SELECT %d) %s", run, queries[i]);
        text = format_text(fixture, "%s\n%s", text, query_text(fixture, sql));
    }
    return text;
}

static void copies_every_kind_as_it_is(void **state)
{
    struct fixture *fixture = *state;
    import_each_kind(fixture);
    import_text(fixture, "[{\"ph\":\"B\",\"name\":\"open\",\"pid\":\"text\",\"ts\":1}]");
    import_file(fixture, SOURCE_DIR "/examples/shop.json.gz");
    write_calls(fixture->db, 9000);
    const char *originals[6];
    for (int i = 0; i < 6; i++)
        originals[i] = describe(fixture, 1 + i);
    const char *before = copy_database(fixture, "before.pdb");
    const char *shard = set_aside(fixture, "shard.pdb");

    import_text(fixture, "other 1\nmain;g;new 1\n");
    int64_t last;
    assert_ok(profdb_import(fixture->db, WORDS(shard, shard), NULL, &last));
    assert_int_equal(last, 19);
    for (int i = 0; i < 12; i++)
        assert_string_equal(describe(fixture, 8 + i), originals[i % 6]);
    assert_ok(profdb_check(fixture->db, NULL));
    assert_same_bytes(fixture, shard, before);
}

static void adds_labels_and_a_name(void **state)
{
    struct fixture *fixture = *state;
    fixture->options.labels = WORDS("branch=main", "host=a");
    import_text(fixture, STACKS_INPUT);
    assert_status(PROFDB_COMMAND(fixture, "import", "all.pdb", fixture->path, "--label", "host=b",
                                 "--name", "shard"),
                  0);
    assert_string_equal(
        run_program(fixture, WORDS("sqlite3", "all.pdb", "SELECT name, labels FROM run")).out,
        "shard|{\"branch\":\"main\",\"host\":\"b\"}\n");
}

static bool stop_in_the_calls(void *context, const struct profdb_progress *progress)
{
    (void)context;
    return progress->done == 0;
}

static void is_all_or_nothing(void **state)
{
    struct fixture *fixture = *state;
    const char *empty = copy_database(fixture, "empty.pdb");
    import_each_kind(fixture);
    const char *sound = copy_database(fixture, "sound.pdb");
    const char *damaged = copy_database(fixture, "damaged.pdb");
    edit_file(damaged, "UPDATE path SET parent = 2 WHERE id = 1");
    assert_status(run_program(fixture, WORDS("ln", fixture->path, "link.pdb")), 0);
    const char *itself = format_text(fixture, "%s/link.pdb", fixture->folder);
    struct profdb_import_options stop = {sizeof stop, .on_progress = stop_in_the_calls};

    profdb *db = fixture->db;
    assert_fails(profdb_import(db, WORDS(sound, damaged), NULL, NULL), PROFDB_ERROR_DATABASE,
                 "damaged.pdb is damaged");
    assert_fails(profdb_import(db, WORDS(sound, empty), NULL, NULL), PROFDB_ERROR_INPUT,
                 "holds no runs");
    assert_fails(profdb_import(db, WORDS(sound, itself), NULL, NULL), PROFDB_ERROR_USAGE,
                 "is the database itself");
    assert_fails(profdb_import(db, WORDS(sound), &stop, NULL), PROFDB_ERROR_CANCELLED, "");
    assert_same_bytes(fixture, fixture->path, sound);

    assert_status(PROFDB_COMMAND(fixture, "import", "new.pdb", sound, damaged), 1);
    assert_status(run_program(fixture, WORDS("test", "-e", "new.pdb")), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(copies_every_kind_as_it_is),
        FIXTURE_TEST(adds_labels_and_a_name),
        FIXTURE_TEST(is_all_or_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
