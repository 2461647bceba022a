/* The rounds that a question can take. member.h says what each of their functions does. */
#pragma once

#include "fleet/protocol/member.h"
#include "query/answers.h"

extern const struct profdb_round profdb_round_survey, profdb_round_percentile, profdb_round_tree,
    profdb_round_graph, profdb_round_history, profdb_round_keys, profdb_round_range,
    profdb_round_groups, profdb_round_calls;

/* In the order of enum profdb_round_kind. */
extern const struct profdb_round *const profdb_rounds[PROFDB_ROUNDS];

/* Answers top, tree or callers from the tree or the graph that the member's question was given. */
profdb_error *profdb_round_answer_profile(struct profdb_member *member);

/* Gives a file's question the percentiles that earlier rounds have found. */
profdb_error *profdb_round_set_percentiles(const struct profdb_member *member,
                                           struct profdb_asked_file *file);

/* The selected calls of a file, as a kept result with the request's columns of attributes. */
profdb_error *profdb_round_list_calls(const struct profdb_member *member,
                                      struct profdb_asked_file *file, profdb_result **result);
