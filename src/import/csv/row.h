/* One row of a table, cut into cells as RFC 4180 says, and as people depart from it: spaces around
 * a cell are dropped, and a quote within an unquoted cell is text.
 *
 *     do
 *         PROFDB_TRY(profdb_csv_row_add(&row, next_line(input)));
 *     while (row.open);
 */
#pragma once

#include "base/array.h"
#include "base/buffer.h"

struct profdb_csv_row {
    char separator;
    bool keeps_spaces;
    bool open;                              /* a quoted cell goes on in the next line */
    size_t cell_start;                      /* where the last cell's text starts in `packed` */
    struct profdb_buffer packed;            /* each cell's length in 4 bytes, then its text */
    PROFDB_ARRAY(struct profdb_text) cells; /* set when the row is whole; none if it is blank */
};

/* Starts a row, or goes on with one that is open. The caller adds the line break in between. */
profdb_error *profdb_csv_row_add(struct profdb_csv_row *row, struct profdb_text line);

/* Points the cells into a copy of an earlier row's `packed`. */
profdb_error *profdb_csv_row_unpack(struct profdb_csv_row *row, struct profdb_text packed);

/* Empty past the end of the row. */
static inline struct profdb_text profdb_csv_row_cell(const struct profdb_csv_row *row,
                                                     size_t column)
{
    return column < row->cells.count ? row->cells.items[column] : (struct profdb_text){"", 0};
}

void profdb_csv_row_cleanup(struct profdb_csv_row *row);
