#include "base/task.h"

profdb_error *profdb_task_report(struct profdb_task *task)
{
    if (!task || !task->on_progress || task->on_progress(task->context, &task->progress))
        return NULL;
    return profdb_error_new(PROFDB_ERROR_CANCELLED, "cancelled; nothing was changed");
}
