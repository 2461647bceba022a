/* Finds the functions whose self costs hold most of what some of the selected calls cost more.
 *
 *     PROFDB_TRY(profdb_callees_find(&sample, &all, functions, parts, count));
 *
 * Parts that tend to go together would each be given the other's callee. So each function's self
 * cost in a call is regressed on all the parts at once, by least squares. That needs only its cost
 * in each part, which is exact, and how the parts overlap, which the sample shows.
 */
#pragma once

#include "query/analysis/causes.h"
#include "query/analysis/self_costs.h"

struct profdb_callee {
    uint32_t function;
    double extra; /* 0 if there is no such function */
};

/* Some of the selected calls. */
struct profdb_part {
    const struct profdb_cause *cause; /* NULL for unexplained calls, which come as the only part */
    struct profdb_selected_sum selected;
    struct profdb_self_costs costs;

    /* These are found here: the two functions with most of the extra cost, and all of it. */
    struct profdb_callee callees[2];
    double extra;
};

/* `all` has the self costs beneath all the selected calls, for this many functions. */
profdb_error *profdb_callees_find(const struct profdb_call_sample *sample,
                                  const struct profdb_self_costs *all, size_t functions,
                                  struct profdb_part *parts, size_t count);
