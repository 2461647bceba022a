/* The reports on runs of kind `calls` and `stacks`, and the way in to all reports.
 *
 * An answer that streams its rows takes the question, and leaves NULL in its place.
 */
#pragma once

#include "query/question/question.h"

typedef profdb_error *profdb_answer(struct profdb_question **question, profdb_result **result);

PROFDB_MUST_CHECK profdb_answer profdb_answer_top;
PROFDB_MUST_CHECK profdb_answer profdb_answer_tree;
PROFDB_MUST_CHECK profdb_answer profdb_answer_callers;
PROFDB_MUST_CHECK profdb_answer profdb_answer_flat_callers;
PROFDB_MUST_CHECK profdb_answer profdb_answer_breakdown;
PROFDB_MUST_CHECK profdb_answer profdb_answer_keys;
PROFDB_MUST_CHECK profdb_answer profdb_answer_calls;

/* The id of the selected call with the largest total; PROFDB_UNKNOWN if none is selected. */
PROFDB_MUST_CHECK profdb_error *profdb_slowest_call(struct profdb_question *question, int64_t *id);

/* As the public reports, with the `choice` of profdb_question_open. */
PROFDB_MUST_CHECK profdb_error *profdb_report_top_among(profdb *db,
                                                        const struct profdb_query *query,
                                                        const struct profdb_run_choice *choice,
                                                        profdb_result **result);
PROFDB_MUST_CHECK profdb_error *profdb_report_tree_among(profdb *db,
                                                         const struct profdb_query *query,
                                                         const struct profdb_run_choice *choice,
                                                         profdb_result **result);
PROFDB_MUST_CHECK profdb_error *profdb_report_callers_among(profdb *db,
                                                            const struct profdb_query *query,
                                                            const struct profdb_run_choice *choice,
                                                            profdb_result **result);
