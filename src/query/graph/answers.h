/* The reports on runs of kind `graph`, and the `graph` report on runs of every kind.
 * docs/call-graphs.md says what is exact in them. None takes the question. */
#pragma once

#include "query/answers.h"

PROFDB_MUST_CHECK profdb_answer profdb_graph_answer_top;
PROFDB_MUST_CHECK profdb_answer profdb_graph_answer_tree;
PROFDB_MUST_CHECK profdb_answer profdb_graph_answer_callers;
PROFDB_MUST_CHECK profdb_answer profdb_graph_answer_flat_callers;
PROFDB_MUST_CHECK profdb_answer profdb_answer_graph;
