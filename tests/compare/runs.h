/* Small runs for the tests of comparisons, and their results as text.
 *
 *     RUN(fixture, "branch=main", {"main", 10}, {"f", 5, .depth = 1, .file = "a.c"});
 */
#pragma once

#include "support/fixture.h"

#include "query/result.h"

#include <inttypes.h>

/* Calls come in pre-order. */
struct call {
    const char *name;
    int64_t self;
    int depth;
    const char *file;
    int64_t line;
    const char *library;
    int64_t size; /* an attribute, unless it is 0 */
};

#define RUN(fixture, label, ...) add_run(fixture, label, (const struct call[]){__VA_ARGS__, {0}})

static inline void add_run(struct fixture *fixture, const char *label, const struct call *call)
{
    const char *labels[] = {label, NULL};
    struct profdb_import_options options = {.size = sizeof options, .name = "r", .labels = labels};
    profdb_writer *writer;
    assert_ok(profdb_writer_open(fixture->db, &options, &writer));
    int64_t time = 0;
    for (int depth = 0;; call++, depth++) {
        for (; depth > call->depth; depth--)
            assert_ok(profdb_writer_leave(writer, 1, time));
        if (!call->name)
            break;
        struct profdb_function function = {call->name, call->file, call->line, call->library};
        assert_ok(profdb_writer_enter(writer, 1, &function, time));
        if (call->size)
            assert_ok(profdb_writer_set_integer(writer, 1, "size", call->size));
        time += call->self;
    }
    assert_ok(profdb_writer_commit(writer, NULL));
    profdb_writer_free(writer);
}

/* The named columns of each row, as "a 1 -, b 2 3". Frees the result. */
static inline const char *columns_text(struct fixture *fixture, profdb_result *result,
                                       const char *const *columns)
{
    const char *text = "", *separator = "";
    for (const struct profdb_row *row;; separator = ", ") {
        assert_ok(profdb_result_next(result, &row));
        if (!row)
            break;
        for (const char *const *column = columns; *column; column++, separator = " ") {
            struct profdb_value value = profdb_result_value(result, *column);
            const char *shown = value.type == PROFDB_NULL ? "-"
                                : value.text              ? value.text
                                             : format_text(fixture, "%" PRId64, value.integer);
            text = format_text(fixture, "%s%s%s", text, separator, shown);
        }
    }
    profdb_result_free(result);
    return text;
}

#define COLUMNS(fixture, result, ...) \
    columns_text(fixture, result, (const char *const[]){__VA_ARGS__, NULL})
