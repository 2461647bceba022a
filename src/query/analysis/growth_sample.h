/* The points that `growth` fits: for each label, its self cost in each of some selected calls,
 * beside the value of the question's key on that call.
 *
 * Only outermost selected calls count, and only those whose value is a positive number. Their range
 * is divided into bins of equal ratio, and about as many calls are read from each. So rare large
 * values are not missed, and the work does not grow with the history.
 *
 * A call that was inherited at a fork is read too, but does not count. So each bin's costs are
 * scaled up, until their mean is the cost for each call that does.
 */
#pragma once

#include "query/analysis/cost_bins.h"
#include "query/rewrite/labels.h"

struct profdb_label_costs {
    struct profdb_points points;
    int64_t in_call; /* the self cost so far in the call that is being read */
};

struct profdb_growth_sample {
    int64_t calls, unusable;  /* how many have such a value, and how many do not */
    int64_t inherited;        /* how many of the first were inherited at a fork */
    double least, most;       /* of those values */
    struct profdb_reals read; /* the logarithm of the value of each call that was read, sorted */
    PROFDB_ARRAY(struct profdb_label_costs) costs; /* by label */
};

/* Fills a zeroed sample. `calls_in_scope` says how much there is to read. It is an error if the
 * values span too little for a fit, unless no call is selected. */
profdb_error *profdb_growth_sample_take(struct profdb_question *question,
                                        const struct profdb_labels *labels, int64_t calls_in_scope,
                                        struct profdb_growth_sample *sample);
void profdb_growth_sample_cleanup(struct profdb_growth_sample *sample);
