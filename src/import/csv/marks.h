/* Decides each cell's decimal mark, without guessing.
 *
 * A cell such as "1,234" takes the mark that other cells show: for a time, the other times; for an
 * attribute, its own column, or else the times, or else any column. Until some cell has shown one,
 * its row has to wait. Only between commas is a point taken for the decimal mark unseen. A cell
 * that later shows the other mark fails the import.
 */
#ifndef PROFDB_IMPORT_CSV_MARKS_H
#define PROFDB_IMPORT_CSV_MARKS_H

#include "import/csv/header.h"
#include "import/csv/numbers.h"

struct profdb_csv_evidence {
    enum profdb_csv_marks shown;
    enum profdb_csv_marks assumed; /* for cells that did not show one */
};

struct profdb_csv_judge {
    const struct profdb_csv_header *header;
    bool between_commas;
    bool seen_all; /* set it at the end of the file: no row waits after that */
    struct profdb_csv_evidence times;
    enum profdb_csv_marks anywhere;
    PROFDB_ARRAY(struct profdb_csv_evidence) columns;
    PROFDB_ARRAY(enum profdb_csv_marks) marks; /* of the last row's cells; none for text */
};

/* Learns from a row, and decides its marks unless it `waits`. */
PROFDB_MUST_CHECK profdb_error *profdb_csv_judge_row(struct profdb_csv_judge *judge,
                                                     const struct profdb_csv_row *row, bool *waits);
void profdb_csv_judge_cleanup(struct profdb_csv_judge *judge);

#endif
