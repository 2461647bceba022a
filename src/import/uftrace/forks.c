#include "import/uftrace/forks.h"

/* Counted from the parent's pid, so that pids which have wrapped around come last. */
static uint64_t order_of(const struct profdb_uftrace_task *child)
{
    return profdb_map_pair(child->parent, child->pid - child->parent);
}

static int in_order(const void *left, const void *right)
{
    const struct profdb_uftrace_task *a = ((const struct profdb_uftrace_child *)left)->task;
    const struct profdb_uftrace_task *b = ((const struct profdb_uftrace_child *)right)->task;
    if (order_of(a) != order_of(b))
        return order_of(a) < order_of(b) ? -1 : 1;
    return (a > b) - (a < b);
}

profdb_error *profdb_uftrace_forks_list(struct profdb_uftrace_forks *forks,
                                        const struct profdb_uftrace_tasks *tasks)
{
    for (size_t i = 0; i < tasks->tasks.count; i++) {
        struct profdb_uftrace_child child = {.task = &tasks->tasks.items[i]};
        if (child.task->parent)
            PROFDB_TRY(PROFDB_PUSH(&forks->children, child));
    }
    if (forks->children.count)
        qsort(forks->children.items, forks->children.count, sizeof *forks->children.items,
              in_order);
    return NULL;
}

void profdb_uftrace_forks_cleanup(struct profdb_uftrace_forks *forks)
{
    free(forks->children.items);
    free(forks->frames.items);
}

static size_t first_child_of(const struct profdb_uftrace_forks *forks, uint32_t parent)
{
    size_t low = 0, high = forks->children.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (forks->children.items[middle].task->parent < parent)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

profdb_error *profdb_uftrace_forks_note(struct profdb_uftrace_forks *forks,
                                        const struct profdb_uftrace_task *task, int64_t time,
                                        const struct profdb_uftrace_frame *frames, size_t count)
{
    if (forks->forker != task)
        forks->next = first_child_of(forks, task->pid);
    forks->forker = task;
    for (; forks->next < forks->children.count; forks->next++) {
        struct profdb_uftrace_child *child = &forks->children.items[forks->next];
        if (child->task->parent != task->pid)
            break;
        if (child->count || child->task->time < time)
            continue;
        PROFDB_TRY(PROFDB_RESERVE(&forks->frames, forks->frames.count + count));
        memcpy(forks->frames.items + forks->frames.count, frames, count * sizeof *frames);
        child->start = forks->frames.count;
        child->count = count;
        forks->frames.count += count;
        break;
    }
    return NULL;
}

size_t profdb_uftrace_forks_inherited(const struct profdb_uftrace_forks *forks,
                                      const struct profdb_uftrace_task *task,
                                      const struct profdb_uftrace_frame **frames)
{
    if (!task->parent)
        return 0;
    const struct profdb_uftrace_child *child =
        bsearch(&(struct profdb_uftrace_child){.task = task}, forks->children.items,
                forks->children.count, sizeof *child, in_order);
    if (!child || !child->count)
        return 0;
    *frames = forks->frames.items + child->start;
    return child->count;
}
