/* Each function's self cost in a question's scope, as `top` has it. */
#pragma once

#include "query/question/question.h"

struct profdb_self_costs {
    int64_t *of_function; /* PROFDB_UNKNOWN for one with no recorded cost there */
    int64_t *calls_of_function;
    bool *is_callee; /* for each function, whether it is called beneath a selected call */
    int64_t total;
    int64_t calls;     /* in the scope */
    int64_t outermost; /* selected calls that are beneath no other */
};

/* Selected calls whose total is recorded, and the sum of those totals, nested ones included. */
struct profdb_selected_sum {
    int64_t calls, sum;
    bool has_copies; /* the selector also matches some that were inherited at a fork */
};

/* Fills zeroed structs. `selected` may be NULL, which takes less time. If it is not, the costs are
 * those of the calls that it counts, and so leave out what children did in the copies. */
profdb_error *profdb_self_costs_find(struct profdb_question *question,
                                     struct profdb_self_costs *costs,
                                     struct profdb_selected_sum *selected);
void profdb_self_costs_cleanup(struct profdb_self_costs *costs);
