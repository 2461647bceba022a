/* The rows of `calls` and `backtrace`, each of which is one call. They are sorted in bounded
 * memory.
 *
 *     PROFDB_TRY(profdb_call_listing_new(question, limit, &rows));
 *     PROFDB_TRY(profdb_call_listing_add(rows, rank, fields, attrs));
 *     PROFDB_TRY(profdb_call_listing_stream(&rows, "calls", total, result));
 */
#pragma once

#include "query/question/question.h"
#include "query/rows/row_sorter.h"

/* A call as an array of numbers. */
enum profdb_call_field {
    PROFDB_CALL_ID,
    PROFDB_CALL_FUNCTION, /* in the question's table */
    PROFDB_CALL_THREAD,
    PROFDB_CALL_START,
    PROFDB_CALL_DURATION,
    PROFDB_CALL_SELF,
    PROFDB_CALL_TOTAL,
    PROFDB_CALL_INNERMOST, /* its total, less that of the selected calls beneath it */
    PROFDB_CALL_FIELDS,
};

struct profdb_call_listing {
    const struct profdb_question *question;
    struct profdb_row_sorter sorter;
    int64_t to_show;              /* how many calls get a row; the caller sets it */
    struct profdb_figures others; /* of the calls that get none; likewise */

    struct profdb_intern thread_names;
    struct profdb_map name_by_thread;
    struct profdb_others_name others_name;
};

/* Calls that rank after the first `limit` may be dropped. */
profdb_error *profdb_call_listing_new(const struct profdb_question *question, int64_t limit,
                                      struct profdb_call_listing **rows);
void profdb_call_listing_free(void *context);
PROFDB_DEFINE_CLEANUP(call_listing, struct profdb_call_listing *, profdb_call_listing_free)

profdb_error *profdb_call_listing_add(struct profdb_call_listing *rows, struct profdb_rank rank,
                                      int64_t *fields, struct profdb_text attrs);

/* Makes the result, which takes the rows. It passes over calls below the question's `min`. */
profdb_error *profdb_call_listing_stream(struct profdb_call_listing **rows, const char *report,
                                         int64_t total, profdb_result **result);
