/* Tells a spreadsheet's row of totals from a call, by its figures: each of its times is the sum of
 * those above it, in the whole table or since the last such row.
 *
 * In a short table that can be chance. The row's name and place then decide, and unless its name
 * says "total" or "sum" the user is warned of the decision.
 */
#pragma once

#include "import/csv/header.h"
#include "store/sink.h"

struct profdb_csv_time {
    int64_t nanoseconds; /* PROFDB_UNKNOWN for an empty cell */
    int64_t last_place;  /* the power of ten, in nanoseconds, of its last digit */
};

struct profdb_csv_totals {
    struct profdb_csv_sums {
        uint64_t times[PROFDB_CSV_TIMES]; /* they may wrap */
        uint64_t rows, nonzero_starts;
    } table, section;
};

/* Judges the next row, and counts it as a repair if it adds up. `times` are indexed by role. */
profdb_error *profdb_csv_totals_check(struct profdb_csv_totals *totals, struct profdb_sink *sink,
                                      struct profdb_text name, const struct profdb_csv_time *times,
                                      bool is_last_row, bool *is_total);
