/* One column of an Arrow batch, while it is filled. Its memory is used again for later batches.
 *
 *     PROFDB_TRY(profdb_arrow_column_begin(&column, type, rows));
 *     profdb_arrow_column_set(&column, row, value);      for each row, in order
 *     PROFDB_TRY(profdb_arrow_column_end(&column, rows));
 */
#pragma once

#include "query/result.h"

/* The buffers of an array, in Arrow's order. */
enum profdb_arrow_part {
    PROFDB_ARROW_VALID,  /* a bit for each row */
    PROFDB_ARROW_VALUES, /* numbers, bits, or for a text the offset at which each row's starts */
    PROFDB_ARROW_TEXTS,
    PROFDB_ARROW_PARTS,
};

/* A zeroed column can be begun. */
struct profdb_arrow_column {
    enum profdb_type type; /* PROFDB_TEXT for JSON too */
    int64_t null_count;
    struct profdb_buffer parts[PROFDB_ARROW_PARTS];
    struct profdb_buffer scratch;
};

void profdb_arrow_column_cleanup(struct profdb_arrow_column *column);

/* The format string of a type. */
const char *profdb_arrow_format(enum profdb_type type);

profdb_error *profdb_arrow_column_begin(struct profdb_arrow_column *column, enum profdb_type type,
                                        size_t most_rows);

/* Each of these sets the next rows, of which `row` is the first. */
void profdb_arrow_column_set(struct profdb_arrow_column *column, size_t row,
                             const struct profdb_value *value);
void profdb_arrow_column_set_vector(struct profdb_arrow_column *column, size_t row,
                                    const union profdb_vector *vector, size_t count);

/* Gives each part its length. */
profdb_error *profdb_arrow_column_end(struct profdb_arrow_column *column, size_t rows);
