/* Choosing the cheapest source that can answer a question. */
#pragma once

#include "query/source/source.h"

struct profdb_plan {
    struct profdb_frame_source *source;
    /* Totals come from calls' durations, so that what is beneath them need not be read. Then only
     * the calls that are selected, excluded or hidden come, and frames that lead to those. */
    bool by_duration;
    bool *sought, *detailed;
};

/* Fills a zeroed plan. `flags` are those of the walk. */
PROFDB_MUST_CHECK profdb_error *profdb_plan_make(const struct profdb_question *question,
                                                 unsigned flags, struct profdb_plan *plan);
void profdb_plan_cleanup(struct profdb_plan *plan);
