/* The rows of `calls` and `backtrace`, each of which is one call. */
#ifndef PROFDB_QUERY_ROWS_CALL_ROWS_H
#define PROFDB_QUERY_ROWS_CALL_ROWS_H

#include "query/question/question.h"

/* A call as an array of numbers. */
enum profdb_call_field {
    PROFDB_CALL_ID,
    PROFDB_CALL_FUNCTION, /* in the question's table */
    PROFDB_CALL_THREAD,
    PROFDB_CALL_START,
    PROFDB_CALL_DURATION,
    PROFDB_CALL_SELF,
    PROFDB_CALL_TOTAL,
    PROFDB_CALL_FIELDS,
};

/* Set `question`, which it then owns, and zero the rest. */
struct profdb_call_rows {
    struct profdb_question *question;
    sqlite3_stmt *thread_query;
    int64_t thread; /* whose name is at hand */
    struct profdb_buffer thread_name, attrs;
    struct profdb_others_name others_name;
};

void profdb_call_rows_cleanup(struct profdb_call_rows *rows);

PROFDB_MUST_CHECK profdb_error *profdb_call_rows_result(const struct profdb_call_rows *rows,
                                                        const char *report, int64_t total,
                                                        profdb_result **result);

PROFDB_MUST_CHECK profdb_error *profdb_call_rows_fill(struct profdb_call_rows *rows,
                                                      const int64_t *fields,
                                                      struct profdb_text attrs,
                                                      struct profdb_value *values);

/* The row for `others->calls` calls that were cut. */
void profdb_call_rows_fill_others(struct profdb_call_rows *rows,
                                  const struct profdb_figures *others, struct profdb_value *values);

#endif
