/* Finds the conditions under which a sample's calls cost more, each beyond what the others explain.
 *
 *     PROFDB_TRY(profdb_causes_find(&sample, task, &causes));
 *
 * It takes the best suspect, divides the calls into strata by it, and looks again, until nothing
 * stands out. A numeric key divides them into many ranges, so its whole trend is accounted for. In
 * the end each cause must still stand out in the strata of all the others.
 */
#pragma once

#include "base/task.h"
#include "query/analysis/strata.h"

struct profdb_cause {
    struct profdb_suspect suspect;
    double excess; /* within the sample */
    bool is_shown; /* if not, it only divides strata, so that the search does not meet it again */
};

struct profdb_causes {
    PROFDB_ARRAY(struct profdb_cause) found; /* the largest excess first */
    /* The slowest calls that cost far more than others of their stratum, and how many times more.
     */
    PROFDB_ARRAY(int64_t) unexplained;
    double unexplained_ratio;
};

/* Fills a zeroed struct. */
profdb_error *profdb_causes_find(const struct profdb_call_sample *sample, struct profdb_task *task,
                                 struct profdb_causes *causes);
void profdb_causes_cleanup(struct profdb_causes *causes);
