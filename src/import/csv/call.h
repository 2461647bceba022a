/* Makes a call of a row whose decimal marks have been decided. */
#ifndef PROFDB_IMPORT_CSV_CALL_H
#define PROFDB_IMPORT_CSV_CALL_H

#include "import/csv/marks.h"
#include "import/csv/nesting.h"

struct profdb_csv_calls {
    struct profdb_sink *sink;
    const struct profdb_csv_header *header;
    const struct profdb_csv_row *row;
    const struct profdb_csv_judge *judge;
    struct profdb_csv_nesting nesting;
    struct profdb_buffer attrs, scratch;
    struct profdb_intern thread_cells;
    PROFDB_ARRAY(uint32_t) threads;  /* numbered as their cells */
    uint64_t sums[PROFDB_CSV_TIMES]; /* of the rows so far, to know a row of totals by; they wrap */
    uint64_t rows;
    int64_t not_utf8;
};

PROFDB_MUST_CHECK profdb_error *profdb_csv_calls_add(struct profdb_csv_calls *calls);
PROFDB_MUST_CHECK profdb_error *profdb_csv_calls_finish(struct profdb_csv_calls *calls);
void profdb_csv_calls_cleanup(struct profdb_csv_calls *calls);

#endif
