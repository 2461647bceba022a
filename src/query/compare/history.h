/* What a fleet needs to join the histories of its files. */
#pragma once

#include "query/question/question.h"

enum profdb_history_column {
    PROFDB_HISTORY_ID,
    PROFDB_HISTORY_NAME,
    PROFDB_HISTORY_IMPORTED,
    PROFDB_HISTORY_LABELS,
    PROFDB_HISTORY_CALLS,
    PROFDB_HISTORY_SELF,
    PROFDB_HISTORY_TOTAL,
    PROFDB_HISTORY_ESTIMATED,
    PROFDB_HISTORY_COLUMNS,
};

extern const struct profdb_column profdb_history_columns[PROFDB_HISTORY_COLUMNS];

/* The `history` report. With a vocabulary, it has no notes that count or name runs. */
profdb_error *profdb_history_of_file(profdb *db, const struct profdb_query *query,
                                     const struct profdb_vocabulary *vocabulary,
                                     profdb_result **result);

/* Says that so many runs lack the result's metric, unless none does. */
profdb_error *profdb_history_note_left_out(profdb_result *result, size_t runs);

/* Says that `limit` keeps only the latest of the runs, if it does. */
profdb_error *profdb_history_note_cut(profdb_result *result, int64_t limit, size_t runs);
