/* Finds the conditions under which a sample's calls cost more, each beyond what the others explain.
 *
 *     PROFDB_TRY(profdb_causes_find(&sample, task, &causes));
 *
 * It takes the best suspect, divides the calls into strata by it, and looks again, until nothing
 * stands out. A gradual cause divides them into many ranges, so its whole trend is accounted for.
 * In the end each cause must still stand out in the strata of all the others.
 */
#pragma once

#include "base/task.h"
#include "query/analysis/strata.h"

struct profdb_cause {
    struct profdb_suspect suspect;
    double excess; /* within the sample */
    /* If only some of its calls are slow, and its excess is theirs, their share; otherwise 0. */
    double outlier_share;
    bool is_gradual; /* the cost also changes with its number on either side of the bound */
};

struct profdb_causes {
    PROFDB_ARRAY(struct profdb_cause) found;
    /* The slowest calls that cost far more than others of their stratum, and how many times more.
     */
    PROFDB_ARRAY(int64_t) unexplained;
    double unexplained_ratio;
    double fewest_calls; /* as in struct profdb_best_suspect, of the first search */
    bool is_cut_short;   /* the search ran out of rounds while more stood out */
};

/* Fills a zeroed struct. */
profdb_error *profdb_causes_find(const struct profdb_call_sample *sample, struct profdb_task *task,
                                 struct profdb_causes *causes);
void profdb_causes_cleanup(struct profdb_causes *causes);
