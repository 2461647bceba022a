/* The stack of frames that a source has given and not yet left, and the frames that it must still
 * give to get from there to another path.
 *
 *     PROFDB_TRY(profdb_open_stack_plan(&stack, snapshot, path));
 *     while (stack.ahead.count)
 *         give(profdb_open_stack_push(&stack, snapshot));
 */
#pragma once

#include "query/data/snapshot.h"

struct profdb_open_stack {
    PROFDB_ARRAY(uint32_t) open;  /* a path for each depth */
    PROFDB_ARRAY(uint32_t) ahead; /* the paths still to give, innermost first */
};

static inline void profdb_open_stack_cleanup(struct profdb_open_stack *stack)
{
    free(stack->open.items);
    free(stack->ahead.items);
}

/* Fills `ahead` with the path and with those of its ancestors that are not open already. */
static inline profdb_error *profdb_open_stack_plan(struct profdb_open_stack *stack,
                                                   const struct profdb_snapshot *snapshot,
                                                   uint32_t path)
{
    size_t depth = snapshot->paths.items[path].depth;
    PROFDB_TRY(PROFDB_RESERVE(&stack->open, depth + 1));
    PROFDB_TRY(PROFDB_RESERVE(&stack->ahead, depth + 1));
    do {
        stack->ahead.items[stack->ahead.count++] = path;
        path = snapshot->paths.items[path].parent;
    } while (depth-- > 0 && (depth >= stack->open.count || stack->open.items[depth] != path));
    return NULL;
}

/* Opens the next path ahead, in place of any open at its depth or below. */
static inline const struct profdb_path_entry *
profdb_open_stack_push(struct profdb_open_stack *stack, const struct profdb_snapshot *snapshot)
{
    uint32_t path = stack->ahead.items[--stack->ahead.count];
    stack->open.count = snapshot->paths.items[path].depth;
    stack->open.items[stack->open.count++] = path;
    return &snapshot->paths.items[path];
}

/* Closes the frames from `depth` on. */
static inline void profdb_open_stack_truncate(struct profdb_open_stack *stack, size_t depth)
{
    stack->open.count = MIN(stack->open.count, depth);
}
