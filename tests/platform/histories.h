/* Small inputs of each kind, and ways to change a file behind profdb's back. */
#pragma once

#include "support/command.h"

#include <sqlite3.h>

#define SPAN(name, library, start, duration, args)                               \
    "{\"ph\":\"X\",\"pid\":1,\"tid\":1,\"name\":\"" name "\",\"cat\":\"" library \
    "\",\"ts\":" #start ",\"dur\":" #duration ",\"args\":{" args "}}\n"

/* In microseconds. The calls get the ids 1 to 10, in this order. */
/* clang-format off */
#define CALLS_INPUT                                          \
    SPAN("main (app.c:1)", "app", 0, 100, "")                \
        SPAN("f (app.c:5)", "app", 10, 40, "\"n\":2")        \
            SPAN("g", "libg", 12, 8, "")                     \
                SPAN("h", "libg", 14, 4, "")                 \
            SPAN("f (app.c:5)", "app", 25, 20, "\"n\":1")    \
                SPAN("g", "libg", 30, 10, "")                \
        SPAN("a (app.c:9)", "app", 55, 40, "")               \
            SPAN("f (app.c:5)", "app", 60, 30, "\"n\":1")    \
                SPAN("g", "libg", 65, 20, "")                \
                    SPAN("h", "libg", 70, 10, "")
/* clang-format on */

#define STACKS_INPUT "main;g 2\nmain;g;sampled 3\n"

#define GRAPH_INPUT "events: Ir\nfn=main\n1 5\ncfn=counted\ncalls=2 1\n1 30\nfn=counted\n1 30\n"

/* Three runs, one of each kind. */
static inline void import_each_kind(struct fixture *fixture)
{
    import_text(fixture, CALLS_INPUT);
    import_text(fixture, STACKS_INPUT);
    import_text(fixture, GRAPH_INPUT);
}

/* A run of `count` calls of `leaf` under one of `root`, on one thread. */
static inline void write_calls(profdb *db, int64_t count)
{
    profdb_writer *writer;
    assert_ok(profdb_writer_open(db, NULL, &writer));
    assert_ok(profdb_writer_enter(writer, 1, &(struct profdb_function){.name = "root"}, 0));
    for (int64_t i = 0; i < count; i++) {
        assert_ok(profdb_writer_enter(writer, 1, &(struct profdb_function){.name = "leaf"}, 2 * i));
        assert_ok(profdb_writer_set_integer(writer, 1, "i", i));
        assert_ok(profdb_writer_leave(writer, 1, 2 * i + 1));
    }
    assert_ok(profdb_writer_leave(writer, 1, 2 * count));
    assert_ok(profdb_writer_commit(writer, NULL));
    profdb_writer_free(writer);
}

static inline void edit_file(const char *path, const char *sql)
{
    sqlite3 *sqlite;
    assert_int_equal(sqlite3_open(path, &sqlite), SQLITE_OK);
    if (sqlite3_exec(sqlite, sql, NULL, NULL, NULL) != SQLITE_OK)
        fail_msg("%s: %s", sql, sqlite3_errmsg(sqlite));
    sqlite3_close(sqlite);
}

/* Gives the copy's path. */
static inline const char *copy_database(struct fixture *fixture, const char *name)
{
    assert_status(run_program(fixture, WORDS("cp", fixture->path, name)), 0);
    return format_text(fixture, "%s/%s", fixture->folder, name);
}

static inline void assert_same_bytes(struct fixture *fixture, const char *path, const char *other)
{
    assert_status(run_program(fixture, WORDS("cmp", path, other)), 0);
}
