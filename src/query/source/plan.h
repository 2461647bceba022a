/* The planner, which chooses the cheapest source that can answer a question.
 *
 * A question that names only functions, files and libraries is answered from the costs of paths.
 * One that depends on attributes or times needs the samples of a run of kind `stacks`, and the
 * single calls of a run of kind `calls`. Those come added up, unless the report shows each.
 */
#pragma once

#include "query/source/source.h"

/* What a walk wants besides the selected frames. */
enum profdb_walk_flag {
    PROFDB_WALK_BENEATH =
        1 << 0,                 /* all the frames of the scope, which then may not be `selected` */
    PROFDB_WALK_ABOVE = 1 << 1, /* every caller of a selected frame; other frames may come too */
    PROFDB_WALK_ATTRS = 1 << 2, /* frames that differ in attributes come apart */
    PROFDB_WALK_CALLS = 1 << 3, /* single calls, with ids, times and attributes */
    /* With either of the last two, and where profdb_plan_can_skip says so: calls below a floor may
     * be skipped, or come as frames that only lead to others. `innermost` and the walk's total are
     * then wrong. */
    PROFDB_WALK_LARGEST = 1 << 4,
    PROFDB_WALK_NESTED = 1 << 5, /* with the first, every selected frame is still `selected` */
};

struct profdb_plan {
    const bool
        *functions; /* NULL, or a flag for each function whose calls in the scope are wanted */
    struct profdb_frame_source *source;
    /* A call's total is taken from its duration or its CPU time, so the calls beneath it need not
     * be read. Only the calls that are selected, excluded or hidden then come, with the frames that
     * lead to them. */
    bool by_duration;
    bool only_sought; /* even within the scope, only the calls that matter to the question come */
    struct profdb_floor floor;
};

/* Fills a plan that is zeroed but for `functions`, and must not move. `flags` are of enum
 * profdb_walk_flag. */
profdb_error *profdb_plan_make(const struct profdb_question *question, unsigned flags,
                               struct profdb_plan *plan);
void profdb_plan_cleanup(struct profdb_plan *plan);

/* Fails unless the runs have single calls. */
profdb_error *profdb_plan_require_calls(const struct profdb_question *question);

/* Says whether a call's total is known without the calls beneath it. It is an error if the runs
 * have no single calls. */
profdb_error *profdb_plan_can_skip(const struct profdb_question *question, bool *can);

/* Says whether the selected calls are just those that a scan finds, with the costs that it gives
 * them, so that no walk is needed. */
profdb_error *profdb_plan_needs_no_walk(const struct profdb_question *question, bool *needs_none);

/* Lets the source skip calls whose self or total, as `sort` says, is below `least`. */
void profdb_plan_set_floor(struct profdb_plan *plan, const struct profdb_question *question,
                           enum profdb_sort sort, int64_t least);
