/* Events streamed through the public writer. */
#include "support/trace_text.h"

static const struct profdb_function parse = {"parse", "app.c", 12, "app"};
static const struct profdb_function lex = {.name = "lex"};

static void streams_interleaved_threads_with_attributes(void **state)
{
    struct fixture *fixture = *state;
    profdb_writer *writer = NULL;
    int64_t run = 0;
    assert_ok(profdb_writer_open(fixture->db, NULL, &writer));
    assert_ok(profdb_writer_enter(writer, 7, &parse, 1000));
    assert_ok(profdb_writer_set_integer(writer, 7, "size", 1));
    assert_ok(profdb_writer_enter(writer, -1, &lex, 2000));
    assert_ok(profdb_writer_enter(writer, 7, &lex, 2000));
    assert_ok(profdb_writer_set_text(writer, 7, "kind", "a\"b"));
    assert_ok(profdb_writer_leave(writer, 7, 3000));
    assert_ok(profdb_writer_set_real(writer, 7, "ratio", 0.5));
    assert_ok(profdb_writer_set_integer(writer, 7, "size", 4096));
    assert_ok(profdb_writer_leave(writer, 7, 3000));
    assert_ok(profdb_writer_leave(writer, -1, 9000));
    assert_ok(profdb_writer_name_thread(writer, 7, "main"));
    assert_ok(profdb_writer_commit(writer, &run));
    assert_fails(profdb_writer_enter(writer, 7, &lex, 9000), PROFDB_ERROR_USAGE, "committed");
    profdb_writer_free(writer);

    assert_int_equal(run, 1);
    assert_calls(fixture, "parse 0-2, .lex 1-2, lex 1-8");
    assert_query(fixture, "SELECT file, library, attrs FROM calls",
                 "app.c|app|{\"ratio\":0.5,\"size\":4096}, -|-|{\"kind\":\"a\\\"b\"}, -|-|-");
    assert_query(fixture, "SELECT tid, name FROM thread", "7|main, -1|-");
}

static void misuse_leaves_the_writer_as_it_was(void **state)
{
    struct fixture *fixture = *state;
    profdb_writer *writer = NULL;
    assert_fails(profdb_writer_open(fixture->db, &(struct profdb_import_options){0}, &writer),
                 PROFDB_ERROR_USAGE, ".size");
    assert_ok(profdb_writer_open(fixture->db, NULL, &writer));
    assert_fails(profdb_writer_leave(writer, 1, 0), PROFDB_ERROR_USAGE, "no open call");
    assert_fails(profdb_writer_set_integer(writer, 1, "n", 0), PROFDB_ERROR_USAGE, "no open call");
    assert_fails(profdb_writer_enter(writer, 1, NULL, 0), PROFDB_ERROR_USAGE, "needs a name");
    assert_ok(profdb_writer_enter(writer, 1, &lex, 5000));
    assert_fails(profdb_writer_leave(writer, 1, 4000), PROFDB_ERROR_USAGE, "time goes back");
    assert_ok(profdb_writer_leave(writer, 1, 6000));
    assert_ok(profdb_writer_commit(writer, NULL));
    profdb_writer_free(writer);
    assert_calls(fixture, "lex 0-1");
}

static void a_failed_or_freed_writer_stores_nothing(void **state)
{
    struct fixture *fixture = *state;
    profdb_writer *writer = NULL;
    assert_ok(profdb_writer_open(fixture->db, NULL, &writer));
    assert_ok(profdb_writer_enter(writer, 1, &lex, 0));
    assert_fails(profdb_writer_leave(writer, 1, INT64_MAX), PROFDB_ERROR_LIMIT, "146 years");
    assert_fails(profdb_writer_commit(writer, NULL), PROFDB_ERROR_USAGE, "has failed");
    profdb_writer_free(writer);
    assert_query(fixture, "SELECT count(*) FROM run", "0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(streams_interleaved_threads_with_attributes),
        FIXTURE_TEST(misuse_leaves_the_writer_as_it_was),
        FIXTURE_TEST(a_failed_or_freed_writer_stores_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
