#include "support/version1.h"

#include "support/command.h"

void use_version1(struct fixture *fixture)
{
    profdb_close(PROFDB_MOVE(fixture->db));
    assert_status(run_shell(fixture, "gzip -dc '" DATA_DIR "/format/version1-every-kind.pdb.gz' "
                                     "| tee old.pdb >test.pdb"),
                  0);
    assert_query(fixture, "PRAGMA user_version", "1");
    struct profdb_open_options options = {.size = sizeof options, .mode = PROFDB_WRITE};
    assert_ok(profdb_open(fixture->path, &options, &fixture->db));
}

void downgrade_to_version1(struct fixture *fixture)
{
    profdb_close(PROFDB_MOVE(fixture->db));
    assert_query(
        fixture,
        "DROP TABLE _pack; DROP TABLE _stripe; DROP TABLE _sample;"
        "ALTER TABLE source DROP calibration; PRAGMA writable_schema = ON;"
        /* DROP COLUMN stumbles over the commas in the comments before a last column. */
        "UPDATE sqlite_schema SET sql = substr(sql, 1, instr(sql, 'attrs TEXT,') - 1) || "
        "'attrs TEXT) STRICT' WHERE name = 'call';"
        "UPDATE sqlite_schema SET sql = substr(sql, 1, instr(sql, 'last_call INTEGER,') - 1) || "
        "'last_call INTEGER) STRICT' WHERE name = 'thread';"
        "PRAGMA user_version = 1; PRAGMA user_version",
        "1");
    struct profdb_open_options options = {.size = sizeof options, .mode = PROFDB_WRITE};
    assert_ok(profdb_open(fixture->path, &options, &fixture->db));
}

static profdb_error *upgrade(profdb *db, const void *context, FILE *out)
{
    (void)out;
    return profdb_upgrade(db, context, NULL);
}

static profdb_error *import_path(profdb *db, const struct profdb_maintenance_options *given,
                                 const char *path)
{
    struct profdb_import_options options = {.size = sizeof options,
                                            .on_progress = given ? given->on_progress : NULL};
    return profdb_import(db, WORDS(path), &options, NULL);
}

static profdb_error *import_calls(profdb *db, const void *context, FILE *out)
{
    (void)out;
    return import_path(db, context, DATA_DIR "/csv/orders.csv");
}

static profdb_error *import_samples(profdb *db, const void *context, FILE *out)
{
    (void)out;
    return import_path(db, context, DATA_DIR "/cpuprofile/cpuprofile-negative-delta.cpuprofile");
}

static profdb_error *copy_runs(profdb *db, const void *context, FILE *out)
{
    (void)out;
    return import_path(db, context, DATA_DIR "/format/version1.pdb");
}

static profdb_error *delete_run(profdb *db, const void *context, FILE *out)
{
    (void)out;
    return profdb_delete(db, (int64_t[]){3}, 1, context);
}

const struct migration migrations[] = {
    {"upgrade", .run = upgrade},
    {"import of calls", import_calls, .adds_runs = true},
    {"import of samples", import_samples, .adds_runs = true},
    {"copy", copy_runs, .adds_runs = true},
    {"delete", delete_run, .deletes_run = true},
    {0},
};
