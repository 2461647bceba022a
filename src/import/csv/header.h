/* Finding a table's header, and what each column means. */
#ifndef PROFDB_IMPORT_CSV_HEADER_H
#define PROFDB_IMPORT_CSV_HEADER_H

#include "base/intern.h"
#include "import/csv/row.h"

enum profdb_csv_role {
    PROFDB_CSV_START,
    PROFDB_CSV_END,
    PROFDB_CSV_DURATION,
    PROFDB_CSV_FUNCTION,
    PROFDB_CSV_THREAD,
    PROFDB_CSV_FILE,
    PROFDB_CSV_LINE,
    PROFDB_CSV_LIBRARY,
    PROFDB_CSV_ID, /* this and the next three only in our own exports */
    PROFDB_CSV_CPU,
    PROFDB_CSV_DEPTH,
    PROFDB_CSV_ATTRS,
    PROFDB_CSV_ATTRIBUTE,
};

enum {
    PROFDB_CSV_TIMES = PROFDB_CSV_DURATION + 1, /* the first roles */
};

struct profdb_csv_header {
    struct profdb_intern names; /* numbered as the columns */
    PROFDB_ARRAY(enum profdb_csv_role) roles;
    size_t columns[PROFDB_CSV_ATTRIBUTE]; /* by role; SIZE_MAX where there is none */
    int powers[PROFDB_CSV_TIMES];         /* of ten, from the column's unit to nanoseconds */
    bool is_export;
};

/* How many of the three that a header needs the line names: a function, a start, and an end or a
 * duration. Gives the separator with which it names most. */
int profdb_csv_header_score(struct profdb_text line, char *separator);

/* `time_unit` may be NULL. */
PROFDB_MUST_CHECK profdb_error *profdb_csv_header_read(struct profdb_csv_header *header,
                                                       const struct profdb_csv_row *row,
                                                       const char *time_unit);
void profdb_csv_header_cleanup(struct profdb_csv_header *header);

#endif
