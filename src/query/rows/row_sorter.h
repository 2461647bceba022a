/* Sorts more rows than fit in memory, for the reports of single calls and of values. A row is some
 * numbers and one text.
 *
 *     PROFDB_TRY(profdb_row_sorter_add(&sorter, (struct profdb_rank){total, id}, &row));
 *     PROFDB_TRY(profdb_row_sorter_sort(&sorter));
 *     while (profdb_row_sorter_next(&sorter, &row, &err)) ...
 *
 * Rows come back by falling score, then rising tie, then order of arrival.
 */
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "base/spool.h"
#include "query/rows/leaders.h"
#include "store/database.h"

struct profdb_sorted_row {
    int64_t *numbers;
    size_t count; /* at most 16 */
    struct profdb_text text;
};

/* Replaces the buffer's bytes with the row's. */
profdb_error *profdb_row_encode(const struct profdb_sorted_row *row, struct profdb_buffer *bytes);

/* Fills the row's `count` numbers, and points its text into the bytes. */
void profdb_row_decode(struct profdb_text bytes, struct profdb_sorted_row *row);

/* Set `db` and `limit`, and zero the rest. */
struct profdb_row_sorter {
    profdb *db;    /* whose folder holds what does not fit in memory */
    int64_t limit; /* rows that would come after this many may be dropped */
    struct profdb_spool *spool;
    struct profdb_leaders leaders;
    struct profdb_buffer bytes;
};

void profdb_row_sorter_cleanup(struct profdb_row_sorter *sorter);

profdb_error *profdb_row_sorter_add(struct profdb_row_sorter *sorter, struct profdb_rank rank,
                                    const struct profdb_sorted_row *row);

/* Whether a row of this rank would be dropped at once, and so need not be made. */
static inline bool profdb_row_sorter_drops(const struct profdb_row_sorter *sorter,
                                           struct profdb_rank rank)
{
    return sorter->leaders.count && profdb_leaders_precede(&sorter->leaders, sorter->limit, rank);
}

/* The score that a new row must beat to be kept; PROFDB_UNKNOWN while every row is. */
static inline int64_t profdb_row_sorter_worst(const struct profdb_row_sorter *sorter)
{
    return sorter->leaders.count && (int64_t)sorter->leaders.count == sorter->limit
               ? sorter->leaders.items[0].score
               : PROFDB_UNKNOWN;
}

/* Ends the adding. Calling it again starts the reading over. */
profdb_error *profdb_row_sorter_sort(struct profdb_row_sorter *sorter);

/* Says whether there is a row. Its text is followed by a NUL, and lasts until the next call. */
bool profdb_row_sorter_next(struct profdb_row_sorter *sorter, struct profdb_sorted_row *row,
                            profdb_error **error);

/* The same where there must be a row. */
profdb_error *profdb_row_sorter_take(struct profdb_row_sorter *sorter,
                                     struct profdb_sorted_row *row);
