/* Gives a forked child the stack that it inherits. The child's own records start with the return
 * from fork, and never say which calls were open around that.
 *
 * The kernel's events, where they were recorded, say which thread made each child and when. Without
 * them, a process's calls of fork in order of time are paired with its children in order of pid.
 * Processes must be read one after another, in order of pid.
 */
#pragma once

#include "import/uftrace/tasks.h"

/* A call that is open. */
struct profdb_uftrace_frame {
    uint32_t callee;
    uint32_t function; /* the sink's id */
    int depth;
    bool behind_stub; /* the caller's frame is this function's PLT stub, and stands for both */
    bool has_retval;  /* of a stub: the function behind it has given the return value */
};

/* The open calls of a thread, outermost first. */
struct profdb_uftrace_stack {
    const struct profdb_uftrace_frame *frames;
    size_t count;
};

struct profdb_uftrace_forks {
    const struct profdb_uftrace_tasks *tasks;
    PROFDB_ARRAY(struct profdb_uftrace_frame) frames; /* the stacks of all the forks */
    PROFDB_ARRAY(struct profdb_uftrace_fork) paired, unpaired;
    size_t sorted;                /* how many of `unpaired` are in order of time */
    struct profdb_map by_child;   /* pid -> index into `paired` */
    struct profdb_map by_process; /* pid -> where in `unpaired` its next child starts to look */
};

void profdb_uftrace_forks_cleanup(struct profdb_uftrace_forks *forks);

/* Notes that a task called fork, which is the innermost frame. */
profdb_error *profdb_uftrace_forks_add_call(struct profdb_uftrace_forks *forks,
                                            const struct profdb_uftrace_task *task, int64_t time,
                                            struct profdb_uftrace_stack stack);

/* Notes that the kernel saw a task make a child. `stack` is used if the task's call of fork was not
 * recorded. */
profdb_error *profdb_uftrace_forks_add_child(struct profdb_uftrace_forks *forks,
                                             const struct profdb_uftrace_task *task, uint32_t child,
                                             struct profdb_uftrace_stack stack);

/* The frames that a task inherits, which last until the next addition. `depth` is that of the
 * innermost, and `callee` its callee, or PROFDB_NONE if the task's first record does not say. */
profdb_error *profdb_uftrace_forks_inherit(struct profdb_uftrace_forks *forks,
                                           const struct profdb_uftrace_task *task, int depth,
                                           uint32_t callee, struct profdb_uftrace_stack *stack);
