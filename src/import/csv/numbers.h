/* Numbers as spreadsheets write them: 1234.5, 1,234.5, 1.234,5, 1 234,5.
 *
 * Most show their own decimal mark. "1,234" and "1.234" do not, and take the mark that the cells
 * around them show.
 */
#pragma once

#include "base/buffer.h"

/* A set of decimal marks. */
enum profdb_csv_marks {
    PROFDB_CSV_NO_MARK = 0,
    PROFDB_CSV_POINT = 1,
    PROFDB_CSV_COMMA = 2,
    PROFDB_CSV_EITHER = 3,   /* ambiguous: a different number with each mark */
    PROFDB_CSV_UNMARKED = 4, /* a number without a point or a comma */
};

/* Gives the decimal marks with which the cell is a number; none if it is text. */
enum profdb_csv_marks profdb_csv_number_marks(struct profdb_text cell);

/* Appends a cell as a JSON number, with the digits that it has. It must be one with that mark. */
void profdb_csv_number_append(struct profdb_buffer *out, struct profdb_text cell,
                              enum profdb_csv_marks mark);
