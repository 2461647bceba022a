/* The planner, which chooses the cheapest source that can answer a question.
 *
 * A question that names only functions, files and libraries is answered from the costs of paths.
 * One that depends on attributes or times needs the rows of `cost` in a run of kind `stacks`, and
 * single calls in a run of kind `calls`. There the planner also decides which calls to read.
 */
#pragma once

#include "query/source/source.h"

/* What a walk wants besides the selected frames. */
enum profdb_walk_flag {
    PROFDB_WALK_BENEATH = 1 << 0, /* all the frames of the scope */
    PROFDB_WALK_ABOVE = 1 << 1,   /* every caller of a selected frame; other frames may come too */
    PROFDB_WALK_ATTRS = 1 << 2,   /* frames that differ in attributes come apart */
    PROFDB_WALK_CALLS = 1 << 3,   /* single calls, with ids, times and attributes */
};

struct profdb_plan {
    struct profdb_frame_source *source;
    /* A call's total is taken from its duration, so the calls beneath it need not be read. Only the
     * calls that are selected, excluded or hidden then come, with the frames that lead to them. */
    bool by_duration;
    bool *sought, *detailed; /* as in struct profdb_call_plan */
};

/* Fills a zeroed plan. `flags` are of enum profdb_walk_flag. */
profdb_error *profdb_plan_make(const struct profdb_question *question, unsigned flags,
                               struct profdb_plan *plan);
void profdb_plan_cleanup(struct profdb_plan *plan);
