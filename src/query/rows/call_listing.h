/* The rows of `calls` and `backtrace`, each of which is one call. They are sorted in bounded
 * memory.
 *
 *     PROFDB_TRY(profdb_call_listing_new(question, limit, &rows));
 *     PROFDB_TRY(profdb_call_listing_add(rows, rank, fields, attrs));
 *     PROFDB_TRY(profdb_call_listing_stream(rows, "calls", total, result));
 */
#pragma once

#include "query/question/question.h"
#include "query/rows/row_sorter.h"
#include "query/scan/parent_finder.h"

#include <stdatomic.h>

/* A call as an array of numbers. */
enum profdb_call_field {
    PROFDB_CALL_ID,
    PROFDB_CALL_PARENT, /* PROFDB_UNKNOWN has it looked up, unless the depth is 0 */
    PROFDB_CALL_DEPTH,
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

    struct profdb_parent_finder parents;
    /* The rows outlive the question, so they number functions and threads in tables of their own.
     */
    struct profdb_function_table functions;
    PROFDB_ARRAY(uint32_t)
    own_function; /* for each of the question's, plus one; 0 if it has none */
    struct profdb_intern thread_names;
    struct profdb_map name_by_thread;
    int64_t least; /* the question's `min` */
    atomic_size_t references;
};

/* Calls that rank after the first `limit` may be dropped. */
profdb_error *profdb_call_listing_new(const struct profdb_question *question, int64_t limit,
                                      struct profdb_call_listing **rows);
void profdb_call_listing_free(struct profdb_call_listing *rows);
PROFDB_DEFINE_CLEANUP(call_listing, struct profdb_call_listing *, profdb_call_listing_free)

profdb_error *profdb_call_listing_add(struct profdb_call_listing *rows, struct profdb_rank rank,
                                      const int64_t *fields, struct profdb_text attrs);

/* Makes the result, which shares the rows with the caller. It passes over calls below the
 * question's `min`. */
profdb_error *profdb_call_listing_stream(struct profdb_call_listing *rows, const char *report,
                                         int64_t total, profdb_result **result);
