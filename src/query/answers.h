/* The functions that work out each report. report_table.c checks the options, locks the file for
 * reading, and calls one of them. */
#pragma once

#include "query/question/question.h"

/* Most reports answer one question. Its owner keeps the question for as long as the result. */
typedef profdb_error *profdb_answer(struct profdb_question *question, profdb_result **result);

profdb_answer profdb_answer_top, profdb_answer_tree, profdb_answer_callers,
    profdb_answer_flat_callers, profdb_answer_breakdown, profdb_answer_keys, profdb_answer_calls,
    profdb_answer_graph, profdb_answer_explain, profdb_answer_growth, profdb_answer_repeats;

/* top, tree, callers and flat_callers call these for runs of kind `graph`. */
profdb_answer profdb_graph_answer_top, profdb_graph_answer_tree, profdb_graph_answer_callers,
    profdb_graph_answer_flat_callers;

/* The other reports open any questions that they need themselves. */
typedef profdb_error *profdb_report_maker(profdb *db, const struct profdb_query *query,
                                          profdb_result **result);

profdb_report_maker profdb_make_backtrace, profdb_make_diff, profdb_make_history, profdb_make_runs,
    profdb_make_threads, profdb_make_timeline;

/* The id of the selected call with the largest total; PROFDB_UNKNOWN if none is selected. */
profdb_error *profdb_slowest_call(struct profdb_question *question, int64_t *id);
