/* Finds the calls in a question's scope whose function and attributes an earlier call had.
 *
 *     PROFDB_TRY(profdb_repeated_calls_find(question, &repeats));
 *     PROFDB_TRY(profdb_repeated_calls_cost(&repeats, some_functions, &cost));
 *
 * Earlier means in an earlier run, or with an earlier start on any thread. Attributes are equal
 * whatever the order of their keys, and however their numbers are spelt. Memory is bounded: the
 * calls are sorted by a hash of their attributes, and then the repeated ones back into pre-order.
 */
#pragma once

#include "base/spool.h"
#include "query/question/question.h"

struct profdb_repeat_counts {
    int64_t calls; /* that have attributes */
    int64_t repeated;
    int64_t total;   /* of the repeated calls, where one beneath another counts once */
    bool has_copies; /* inherited at a fork, which are in none of those */
};

struct profdb_repeated_calls {
    struct profdb_question *question;
    struct profdb_repeat_counts *of_function;
    struct profdb_spool *repeated;
};

/* Fills a zeroed struct. */
profdb_error *profdb_repeated_calls_find(struct profdb_question *question,
                                         struct profdb_repeated_calls *repeats);
void profdb_repeated_calls_cleanup(struct profdb_repeated_calls *repeats);

/* The cost in the repeated calls of some functions, or with NULL of all, each part counted once. */
profdb_error *profdb_repeated_calls_cost(struct profdb_repeated_calls *repeats,
                                         const bool *functions, int64_t *cost);
