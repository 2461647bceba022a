/* The rewriter: a cursor over a question's frames in pre-order, after its selector, `under`,
 * `exclude`, `hide`, threads and window. Every report on calls or stacks is a sum over one.
 *
 *     PROFDB_TRY(profdb_walk_open(question, PROFDB_WALK_BENEATH | PROFDB_WALK_CALLS, &walk));
 *     for (const struct profdb_step *step; profdb_walk_next(walk, &step, &err);)
 *         if (step->visit)
 *             printf("%*s%lld\n", (int)step->depth, "", step->visit->id);
 *
 * Each frame is entered, then left. Unless single calls are asked for, a frame may stand for many
 * calls, and one stack may come several times.
 */
#pragma once

#include "query/source/source.h"

/* What is wanted besides the selected frames. */
enum profdb_walk_flag {
    PROFDB_WALK_BENEATH = 1 << 0, /* all the frames of the scope */
    PROFDB_WALK_ABOVE = 1 << 1,   /* every caller of a selected frame; other frames may come too */
    PROFDB_WALK_ATTRS = 1 << 2,   /* frames that differ in attributes come apart */
    PROFDB_WALK_CALLS = 1 << 3,   /* single calls, with ids, times and attributes */
};

struct profdb_step {
    const struct profdb_visit *visit; /* the frame being entered; NULL when one is left */
    size_t depth;                     /* frames that were entered before it and are still open */
    uint32_t function;
    bool selected;
    bool in_scope;
    struct profdb_figures
        figures;       /* on leaving: with hidden frames' cost, without excluded ones' */
    int64_t innermost; /* on leaving: its total, less that of selected frames beneath */
};

struct profdb_walk;

/* The question must outlive the walk. */
PROFDB_MUST_CHECK profdb_error *profdb_walk_open(struct profdb_question *question, unsigned flags,
                                                 struct profdb_walk **walk);
void profdb_walk_free(struct profdb_walk *walk);
PROFDB_DEFINE_CLEANUP(walk, struct profdb_walk *, profdb_walk_free)

/* Says whether there is a step, which lasts until the next. `*error` is NULL unless it failed. */
bool profdb_walk_next(struct profdb_walk *walk, const struct profdb_step **step,
                      profdb_error **error);

/* The cost of the scope, once the walk has ended. */
int64_t profdb_walk_total(const struct profdb_walk *walk);
