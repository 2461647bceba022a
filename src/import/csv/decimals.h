/* Decides whether each number in a table has a decimal point or a decimal comma.
 *
 * An ambiguous cell, such as "1,234", takes the mark that other cells show. For a time, those are
 * the other times. For an attribute, they are its own column, or else the times, or else any
 * column. Until some cell has shown the mark, the row has to wait. The exception is a file
 * separated by commas, where a point is assumed. If a later cell shows the other mark, the import
 * fails.
 */
#pragma once

#include "import/csv/header.h"
#include "import/csv/numbers.h"

/* The decimal marks of one attribute's column, or of all the times. */
struct profdb_csv_column_marks {
    enum profdb_csv_marks shown;   /* the marks seen in unambiguous cells */
    enum profdb_csv_marks assumed; /* the marks assumed for ambiguous cells */
    bool has_final_zero;           /* some fraction ends in a zero, and is not all zeros */
    uint64_t fraction_lengths;     /* a bit for each number of decimals that a cell has */
};

struct profdb_csv_decimals {
    const struct profdb_csv_header *header;
    bool at_end; /* set once the whole file has been seen; no row waits after that */
    struct profdb_csv_column_marks times;
    PROFDB_ARRAY(struct profdb_csv_column_marks) columns;
    enum profdb_csv_marks shown_anywhere;
    PROFDB_ARRAY(enum profdb_csv_marks) marks; /* the result, by column; none for a cell of text */
};

/* Learns from a row, and fills `marks` for it. Sets `waits` instead if later rows must decide. */
profdb_error *profdb_csv_decimals_decide(struct profdb_csv_decimals *decimals,
                                         const struct profdb_csv_row *row, bool *waits);

/* Whether an attribute's number is kept as text, because its column has cells such as the version
 * 3.10, which as a number would equal 3.1. Rows with a fraction wait for the end, to learn that. */
bool profdb_csv_decimals_keeps_text(const struct profdb_csv_decimals *decimals, size_t column,
                                    struct profdb_text cell);

void profdb_csv_decimals_cleanup(struct profdb_csv_decimals *decimals);
