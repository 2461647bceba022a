/* Long work that tells its caller how far it is, and that the caller can cancel.
 *
 *     for (size_t i = 0; i < count; i++) {
 *         PROFDB_TRY(profdb_task_poll(task));
 *         ...
 *     }
 *
 * A task with no callback, or a NULL one, is never cancelled.
 */
#pragma once

#include "base/error.h"

#include <profdb/progress.h>

enum {
    PROFDB_POLLS_PER_CALLBACK = 4096
};

struct profdb_task {
    profdb_progress_callback *on_progress;
    void *context;
    struct profdb_progress progress; /* the work keeps this up to date */
    uint32_t polls;
};

/* Calls the callback now, and fails with PROFDB_ERROR_CANCELLED if that asks to stop. */
profdb_error *profdb_task_report(struct profdb_task *task);

/* The same on the first of every few thousand calls, which is cheap enough for an inner loop. */
static inline profdb_error *profdb_task_poll(struct profdb_task *task)
{
    return !task || task->polls++ % PROFDB_POLLS_PER_CALLBACK ? NULL : profdb_task_report(task);
}

/* Counts `amount` more as done, and reports. The task must not be NULL. */
static inline profdb_error *profdb_task_advance(struct profdb_task *task, int64_t amount)
{
    task->progress.done += amount;
    return profdb_task_report(task);
}
