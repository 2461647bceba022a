/* Making a profdb_result. Its rows are either appended, or streamed from a callback.
 *
 *     PROFDB_AUTO(result) profdb_result *result = NULL;
 *     PROFDB_TRY(profdb_result_new(&(struct profdb_summary){.report = "runs", ...}, &result));
 *     PROFDB_TRY(PROFDB_APPEND(result, profdb_value_integer(id), profdb_value_text(name)));
 *     *out = PROFDB_MOVE(result);
 *
 * The typed members of profdb_row are filled from the columns of the same name, where the type
 * fits; `estimated` and `others` are boolean columns.
 */
#pragma once

#include "base/intern.h"
#include "base/task.h"

#include <profdb/result.h>

PROFDB_DEFINE_CLEANUP(result, profdb_result *, profdb_result_free)

/* Initialisers of a struct profdb_column: PROFDB_COLUMN("name", TEXT), PROFDB_FIGURE("self", COST).
 */
// clang-format off
#define PROFDB_COLUMN(name, type) {name, PROFDB_MEASURE_NONE, PROFDB_##type}
#define PROFDB_FIGURE(name, measure) {name, PROFDB_MEASURE_##measure, PROFDB_INTEGER}
// clang-format on

/* PROFDB_UNKNOWN is null. */
static inline struct profdb_value profdb_value_integer(int64_t integer)
{
    if (integer == PROFDB_UNKNOWN)
        return (struct profdb_value){.type = PROFDB_NULL};
    return (struct profdb_value){.type = PROFDB_INTEGER, .integer = integer};
}

/* A line of 0 was not recorded, and is null. */
static inline struct profdb_value profdb_value_line(int64_t line)
{
    return profdb_value_integer(line ? line : PROFDB_UNKNOWN);
}

static inline struct profdb_value profdb_value_real(double real)
{
    return (struct profdb_value){.type = PROFDB_REAL, .real = real};
}

static inline struct profdb_value profdb_value_boolean(bool boolean)
{
    return (struct profdb_value){.type = PROFDB_BOOLEAN, .integer = boolean};
}

/* NULL is null. */
static inline struct profdb_value profdb_value_text(const char *text)
{
    return (struct profdb_value){.type = text ? PROFDB_TEXT : PROFDB_NULL, .text = text};
}

/* NULL is null. */
static inline struct profdb_value profdb_value_json(const char *json)
{
    return (struct profdb_value){.type = json ? PROFDB_JSON : PROFDB_NULL, .text = json};
}

/* Goes through a result's rows. A failure returns from the enclosing function. */
#define PROFDB_EACH_ROW(row, result)                    \
    const struct profdb_row *row;                       \
    ({                                                  \
        PROFDB_TRY(profdb_result_next(result, &(row))); \
        row;                                            \
    });

/* Copies the summary, with its strings, columns and notes. */
profdb_error *profdb_result_new(const struct profdb_summary *summary, profdb_result **result);

PROFDB_PRINTF(2, 3)
profdb_error *profdb_result_note(profdb_result *result, const char *format, ...);

/* Adds each text of the table as a note. */
profdb_error *profdb_result_add_notes(profdb_result *result, const struct profdb_intern *notes);

/* Copies a row of one value for each column. In a tree, `last_sibling` follows from the depths. */
profdb_error *profdb_result_append(profdb_result *result, const struct profdb_value *values);

#define PROFDB_APPEND(result, ...) \
    profdb_result_append(result, (const struct profdb_value[]){__VA_ARGS__})

/* What a stream is asked to fill. It comes with every value null and both flags false. */
struct profdb_streamed_row {
    struct profdb_value *values; /* their strings must last until the next call */
    bool last_sibling;
    bool ended; /* there was no further row */
};

enum {
    PROFDB_VECTOR_ROWS = 256
};

/* One column of some rows. To hand over millions of rows a value at a time takes twice as long. */
union profdb_vector {
    int64_t integers[PROFDB_VECTOR_ROWS];         /* also flags; PROFDB_UNKNOWN is null */
    struct profdb_text texts[PROFDB_VECTOR_ROWS]; /* also JSON; each ends in a NUL, or is zeroed */
};

struct profdb_stream {
    profdb_error *(*next)(void *context, struct profdb_streamed_row *row);
    void (*free)(void *context); /* may be NULL */
    void *context;
    /* NULL, or makes a stream of all the rows from the first. That one needs no database, can be
     * copied too, and may be read on another thread. It sets `*copy` as soon as there is something
     * to free. */
    profdb_error *(*copy)(void *context, struct profdb_stream *copy);
    int64_t count; /* of the rows, where there is a `copy` */
    /* Takes the place of `next` in a flat stream with a `copy`, whose columns have fixed types and
     * no reals. It fills a vector for each with some rows, or none at the end. */
    profdb_error *(*next_vectors)(void *context, union profdb_vector *vectors, size_t *rows);
};

/* Takes the rows from a stream instead. The result now owns its context, and does not call it
 * again after the end or a failure. */
void profdb_result_stream(profdb_result *result, struct profdb_stream stream);

/* A kept result, with a copy of the summary and one of the stream. */
profdb_error *profdb_result_of_copy(const struct profdb_summary *summary,
                                    const struct profdb_stream *stream, profdb_result **result);

/* Appends all of a stream's rows at once. The caller keeps its context. */
profdb_error *profdb_result_append_stream(profdb_result *result, struct profdb_stream stream);

/* Gives the result one more thing to free, after its stream. */
void profdb_result_own(profdb_result *result, void *owned, void (*free_owned)(void *owned));

/* Copies the handle's task, so that reading the rows can be cancelled too, and notes its folder. */
void profdb_result_set_origin(profdb_result *result, const profdb *db);

/* What profdb_result_keep must know. */
struct profdb_result_state {
    const struct profdb_stream *stream; /* zeroed if the rows were appended */
    const char *folder;                 /* for a temporary file; NULL if any will do */
    struct profdb_task *task;
    bool begun; /* a row has been asked for */
};
struct profdb_result_state profdb_result_state(profdb_result *result);

/* The handle that a stream keeps locked until its last row. Only that of `sql` reads the file as it
 * goes; for any other this is NULL. */
void profdb_result_set_locked(profdb_result *result, profdb *db);
profdb *profdb_result_locked(const profdb_result *result);
