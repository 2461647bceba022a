/* The walk goes through a question's frames in pre-order, and applies its selector, `under`,
 * `exclude` and `hide`. Every report on calls or stacks is a sum over a walk.
 *
 *     PROFDB_TRY(profdb_walk_open(question, PROFDB_WALK_BENEATH | PROFDB_WALK_CALLS, &walk));
 *     for (PROFDB_EACH_STEP(step, walk))
 *         if (step->frame)
 *             printf("%*s%lld\n", (int)step->depth, "", step->frame->id);
 *
 * Each frame gives two steps: it is entered, and later left. Unless single calls are asked for, a
 * frame may stand for many calls, and one stack may come several times.
 */
#pragma once

#include "query/source/plan.h"

struct profdb_step {
    const struct profdb_frame *frame; /* the frame being entered; NULL when one is left */
    size_t depth;                     /* frames that were entered before it and are still open */
    int64_t within; /* the nearest call at or above it that matches `within`, or PROFDB_UNKNOWN */
    uint32_t function;
    bool selected;
    bool in_scope;
    /* These are set on leaving. The figures include hidden frames' cost, but not excluded ones'. */
    struct profdb_figures figures;
    int64_t innermost; /* its total, less that of the selected frames beneath it */
};

struct profdb_walk;

/* `flags` are of enum profdb_walk_flag. The question must outlive the walk. */
profdb_error *profdb_walk_open(struct profdb_question *question, unsigned flags,
                               struct profdb_walk **walk);

/* The same for the single calls of some functions within the scope, of which there is a flag for
 * each. Other frames may come too, and the walk's total is wrong. */
profdb_error *profdb_walk_open_seeking(struct profdb_question *question, const bool *functions,
                                       struct profdb_walk **walk);
void profdb_walk_free(struct profdb_walk *walk);
PROFDB_DEFINE_CLEANUP(walk, struct profdb_walk *, profdb_walk_free)

/* Each step lasts until the next. A failure returns from the enclosing function. */
#define PROFDB_EACH_STEP(step, walk) \
    const struct profdb_step *step;  \
    PROFDB_TRY_NEXT(profdb_walk_next, walk, &(step));
bool profdb_walk_next(struct profdb_walk *walk, const struct profdb_step **step,
                      profdb_error **error);

/* Passes over all that is beneath the frame which was just entered, as if it were excluded. */
void profdb_walk_skip(struct profdb_walk *walk);

/* Under PROFDB_WALK_LARGEST, lets it skip calls whose self or total, as `sort` says, is less. */
void profdb_walk_set_floor(struct profdb_walk *walk, enum profdb_sort sort, int64_t least);

/* Keeps, below the floor too, the calls whose profdb_uniform_hash is less than this share. */
void profdb_walk_keep_share(struct profdb_walk *walk, double share);

/* The cost of the scope, once the walk has ended. */
int64_t profdb_walk_total(const struct profdb_walk *walk);
