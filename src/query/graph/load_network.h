/* Reads tables `vertex` and `edge` into a network, for a question's runs, threads and metric.
 *
 * Each thread of each run keeps vertices of its own, because merging them would turn exact figures
 * into estimates.
 */
#pragma once

#include "graph/network.h"
#include "query/question/question.h"

/* Fills a zeroed network, and leaves it indexed. It polls the question's task from then on. */
profdb_error *profdb_load_network(const struct profdb_question *question,
                                  struct profdb_network *network);
