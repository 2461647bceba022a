/* The likely reason why a question selected no call, such as a value that is spelt otherwise. */
#pragma once

#include "query/question/question.h"

/* Fills an empty buffer, unless there is no selector to blame. It reads the calls of the functions
 * that the selector names once more. */
profdb_error *profdb_no_match_reason(struct profdb_question *question,
                                     struct profdb_buffer *reason);

/* The error for a report that needs a call and found none. */
profdb_error *profdb_no_match_error(struct profdb_question *question);

/* Adds that reason to the result's notes, if the answered question selected no call. */
profdb_error *profdb_note_no_match(struct profdb_question *question, profdb_result *result);

/* Notes where the key of a breakdown is, if none of the selected functions has it. */
profdb_error *profdb_note_absent_key(const struct profdb_question *question, profdb_result *result);
