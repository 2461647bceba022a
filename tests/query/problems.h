/* Random questions about a history, and the comparison of profdb's answers with the oracle's. */
#pragma once

#include "oracle.h"

/* The selectors that problems are drawn from: by index, with NULL after the last, or by text. */
const struct meaning *meaning_at(size_t index);
const struct meaning *meaning_of(const char *text);

struct problem draw_problem(uint64_t *seed, const struct history *history, bool sampled);

/* A query, and the same in words for the message of a failure. Set the query's size. */
struct asking {
    struct profdb_query query;
    struct profdb_buffer words;
};

void profdb_asking_cleanup(struct asking *asking);
void make_query(const struct history *history, const struct problem *problem,
                struct asking *asking);

/* Sets an option, unless the number is 0. */
void set_number(struct asking *asking, const char *option, int number, const char *unit);

/* The history's runs must be the only ones in the file, or else there must be one, the latest. */
void check_problem(struct fixture *fixture, const struct history *history,
                   const struct problem *problem);

void check_random_problems(struct fixture *fixture, uint64_t *seed, const struct history *history,
                           bool sampled, int64_t count);
