/* Streams a program's own events into a new run. Usage: stream_events DB */
#include <profdb/profdb.h>

#include <stdio.h>
#include <stdlib.h>

static void check(profdb_error *error)
{
    if (error) {
        fprintf(stderr, "%s\n", profdb_error_message(error));
        exit(1);
    }
}

int main(int argc, char **argv)
{
    const struct profdb_function parse = {.name = "parse", .file = "app.c", .line = 12};
    const struct profdb_function lex = {.name = "lex", .file = "app.c", .line = 40};
    const struct profdb_open_options options = {.size = sizeof options, .mode = PROFDB_CREATE};
    const int64_t thread = 1;
    profdb *db;
    profdb_writer *writer;
    if (argc != 2)
        return 2;

    check(profdb_open(argv[1], &options, &db));
    check(profdb_writer_open(db, NULL, &writer));
    for (int64_t size = 500, now = 0; size <= 2000; size *= 2) {
        check(profdb_writer_enter(writer, thread, &parse, now));
        check(profdb_writer_set_integer(writer, thread, "size", size));
        check(profdb_writer_enter(writer, thread, &lex, now += 100));
        check(profdb_writer_leave(writer, thread, now += size));
        check(profdb_writer_leave(writer, thread, now += 50));
    }
    check(profdb_writer_commit(writer, NULL));
    profdb_writer_free(writer);
    profdb_close(db);
    return 0;
}
