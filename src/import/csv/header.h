/* Finds a table's header, and what each column means: "Start (ms)" is the start, in milliseconds.
 * A role has at most one column, and every other column is an attribute. */
#pragma once

#include "base/intern.h"
#include "import/csv/row.h"

/* What a column gives. Those before FUNCTION hold numbers. */
enum profdb_csv_role {
    PROFDB_CSV_START,
    PROFDB_CSV_END,
    PROFDB_CSV_DURATION,
    PROFDB_CSV_LINE,
    PROFDB_CSV_ID, /* ID to DEPTH, and ATTRS, are only in profdb's own exports */
    PROFDB_CSV_CPU,
    PROFDB_CSV_PARENT,
    PROFDB_CSV_INHERITED,
    PROFDB_CSV_DEPTH,
    PROFDB_CSV_FUNCTION,
    PROFDB_CSV_THREAD,
    PROFDB_CSV_FILE,
    PROFDB_CSV_LIBRARY,
    PROFDB_CSV_ATTRS,
    PROFDB_CSV_TID, /* TID and PID are never in them */
    PROFDB_CSV_PID,
    PROFDB_CSV_ATTRIBUTE,
};

enum {
    PROFDB_CSV_TIMES = PROFDB_CSV_DURATION + 1, /* how many of the first roles are times */
};

struct profdb_csv_header {
    struct profdb_intern names; /* a name's id is the index of its column */
    PROFDB_ARRAY(enum profdb_csv_role) roles;
    size_t columns[PROFDB_CSV_ATTRIBUTE]; /* by role; SIZE_MAX where there is none */
    int powers[PROFDB_CSV_TIMES];         /* of ten, from the column's unit to nanoseconds */
    char separator;
    bool is_export; /* it has the columns that every `profdb export --as csv` has written */
};

/* A header needs a function, a start, and an end or a duration. Gives how many of those three the
 * line names, and the separator with which it names most. */
int profdb_csv_header_score(struct profdb_text line, char *separator);

/* `time_unit` is for times whose names have no unit, and may be NULL. */
profdb_error *profdb_csv_header_read(struct profdb_csv_header *header,
                                     const struct profdb_csv_row *row, const char *time_unit);
void profdb_csv_header_cleanup(struct profdb_csv_header *header);
