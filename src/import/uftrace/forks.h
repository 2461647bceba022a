/* Hands a forked child the stack that it inherits. Its own records start with the return from
 * fork, and never say which calls were open around that.
 *
 * Nothing recorded ties a child to one call of fork, so a process's calls and children are paired
 * in order, the children by pid.
 */
#ifndef PROFDB_IMPORT_UFTRACE_FORKS_H
#define PROFDB_IMPORT_UFTRACE_FORKS_H

#include "import/uftrace/tasks.h"

/* A call that is open. */
struct profdb_uftrace_frame {
    uint32_t callee;
    uint32_t function;
    int depth;
    bool behind_stub; /* the frame below is the same call, and stands for both */
    bool has_retval;  /* given to a stub by the function behind it */
};

struct profdb_uftrace_child {
    const struct profdb_uftrace_task *task;
    size_t start, count; /* of its frames; none until a call of fork claims it */
};

struct profdb_uftrace_forks {
    PROFDB_ARRAY(struct profdb_uftrace_child) children; /* by parent, then by pid */
    PROFDB_ARRAY(struct profdb_uftrace_frame) frames;
    const struct profdb_uftrace_task *forker; /* of the last call, which left off at `next` */
    size_t next;
};

PROFDB_MUST_CHECK profdb_error *profdb_uftrace_forks_list(struct profdb_uftrace_forks *forks,
                                                          const struct profdb_uftrace_tasks *tasks);
void profdb_uftrace_forks_cleanup(struct profdb_uftrace_forks *forks);

/* Notes that a task called fork, the last of these frames. */
PROFDB_MUST_CHECK profdb_error *profdb_uftrace_forks_note(struct profdb_uftrace_forks *forks,
                                                          const struct profdb_uftrace_task *task,
                                                          int64_t time,
                                                          const struct profdb_uftrace_frame *frames,
                                                          size_t count);

/* The frames of a child, which last until the next note. Gives how many there are. */
size_t profdb_uftrace_forks_inherited(const struct profdb_uftrace_forks *forks,
                                      const struct profdb_uftrace_task *task,
                                      const struct profdb_uftrace_frame **frames);

#endif
