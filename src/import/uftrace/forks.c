#include "import/uftrace/forks.h"

enum {
    /* A fork can fail, or its child can record nothing. This many such calls in a row are passed
     * over, which bounds the search for each child. */
    MAX_CHILDLESS = 256,
};

struct profdb_uftrace_fork {
    const struct profdb_uftrace_task *task;
    int64_t time;
    size_t start, count; /* of its stack in `frames`; the count is 0 once a child has taken it */
};

void profdb_uftrace_forks_cleanup(struct profdb_uftrace_forks *forks)
{
    free(forks->frames.items);
    free(forks->paired.items);
    free(forks->unpaired.items);
    profdb_map_cleanup(&forks->by_child);
    profdb_map_cleanup(&forks->by_process);
}

static profdb_error *save_stack(struct profdb_uftrace_forks *forks,
                                struct profdb_uftrace_stack stack, struct profdb_uftrace_fork *fork)
{
    fork->start = forks->frames.count;
    fork->count = stack.count;
    for (size_t i = 0; i < stack.count; i++)
        PROFDB_TRY(PROFDB_PUSH(&forks->frames, stack.frames[i]));
    return NULL;
}

static int by_time(const void *left, const void *right)
{
    const struct profdb_uftrace_fork *a = left, *b = right;
    return PROFDB_ORDER(a->time, b->time);
}

/* Merges the calls of the threads of the process that was read last. */
static void sort_last_process(struct profdb_uftrace_forks *forks)
{
    if (forks->sorted < forks->unpaired.count)
        qsort(forks->unpaired.items + forks->sorted, forks->unpaired.count - forks->sorted,
              sizeof *forks->unpaired.items, by_time);
    forks->sorted = forks->unpaired.count;
}

profdb_error *profdb_uftrace_forks_add_call(struct profdb_uftrace_forks *forks,
                                            const struct profdb_uftrace_task *task, int64_t time,
                                            struct profdb_uftrace_stack stack)
{
    size_t count = forks->unpaired.count;
    if (count > forks->tasks->tasks.count + MAX_CHILDLESS)
        return NULL;
    if (!count || PROFDB_LAST(&forks->unpaired).task->pid != task->pid) {
        sort_last_process(forks);
        PROFDB_TRY(profdb_map_put(&forks->by_process, task->pid, (uint32_t)count));
    }
    struct profdb_uftrace_fork fork = {.task = task, .time = time};
    PROFDB_TRY(save_stack(forks, stack, &fork));
    return PROFDB_PUSH(&forks->unpaired, fork);
}

profdb_error *profdb_uftrace_forks_add_child(struct profdb_uftrace_forks *forks,
                                             const struct profdb_uftrace_task *task, uint32_t child,
                                             struct profdb_uftrace_stack stack)
{
    struct profdb_uftrace_fork fork = {0};
    if (forks->unpaired.count > forks->sorted && PROFDB_LAST(&forks->unpaired).task == task)
        fork = forks->unpaired.items[--forks->unpaired.count];
    if (profdb_map_get(&forks->tasks->thread_by_tid, child) == PROFDB_NONE ||
        profdb_map_get(&forks->by_child, child) != PROFDB_NONE)
        return NULL;
    if (!fork.task)
        PROFDB_TRY(save_stack(forks, stack, &fork));
    PROFDB_TRY(profdb_map_put(&forks->by_child, child, (uint32_t)forks->paired.count));
    return PROFDB_PUSH(&forks->paired, fork);
}

/* The fork's frames down to `depth`, or none if they do not end as the child's records say. */
static struct profdb_uftrace_stack frames_to(const struct profdb_uftrace_forks *forks,
                                             const struct profdb_uftrace_fork *fork, int depth,
                                             uint32_t callee)
{
    for (size_t count = fork->count; count; count--) {
        const struct profdb_uftrace_frame *frames = forks->frames.items + fork->start;
        if (frames[count - 1].depth == depth &&
            (callee == PROFDB_NONE || callee == frames[count - 1].callee))
            return (struct profdb_uftrace_stack){frames, count};
    }
    return (struct profdb_uftrace_stack){0};
}

profdb_error *profdb_uftrace_forks_inherit(struct profdb_uftrace_forks *forks,
                                           const struct profdb_uftrace_task *task, int depth,
                                           uint32_t callee, struct profdb_uftrace_stack *stack)
{
    *stack = (struct profdb_uftrace_stack){0};
    if (!task->parent)
        return NULL;
    uint32_t paired = profdb_map_get(&forks->by_child, task->pid);
    if (paired != PROFDB_NONE) {
        *stack = frames_to(forks, &forks->paired.items[paired], depth, callee);
        return NULL;
    }
    sort_last_process(forks);
    uint32_t first = profdb_map_get(&forks->by_process, task->parent);
    for (uint32_t i = first; i < forks->unpaired.count && i - first < 2 * MAX_CHILDLESS; i++) {
        struct profdb_uftrace_fork *fork = &forks->unpaired.items[i];
        if (fork->task->pid != task->parent || fork->time > task->time)
            break;
        *stack = frames_to(forks, fork, depth, callee);
        if (stack->count) {
            fork->count = 0;
            return profdb_map_put(&forks->by_process, task->parent,
                                  i - first > MAX_CHILDLESS ? i - MAX_CHILDLESS : first);
        }
    }
    return NULL;
}
