/* A recording's threads and processes, from task.txt, and the addresses at which their programs and
 * libraries were loaded, from the sid-*.map files.
 *
 *     SESS timestamp=1148.524647795 pid=28867 sid=b8d0174d89f7a81e exename="/srv/shop"
 *     TASK timestamp=1148.525443741 tid=28869 pid=28867
 *     FORK timestamp=1148.531573440 pid=28871 ppid=28867
 *     DLOP timestamp=1148.532183833 tid=28867 sid=b8d0174d89f7a81e base=7fc9e2db7000 libname="a.so"
 */
#pragma once

#include "import/uftrace/module.h"

/* A module in memory. */
struct profdb_uftrace_mapping {
    uint64_t start, end; /* the end of a library that was opened later is not recorded */
    uint32_t module;
    uint32_t pid; /* the process that opened it, and when; 0 if it was there from the start */
    int64_t time;
};

/* One program image, which the children that it forks share. */
struct profdb_uftrace_session {
    struct profdb_text program;
    PROFDB_ARRAY(struct profdb_uftrace_mapping) mappings;
    PROFDB_ARRAY(struct profdb_uftrace_mapping) opened; /* by dlopen, in order of time */
};

/* A thread's life in one session. After an exec, or when its id is used again, the same file of
 * records goes on with the next task. */
struct profdb_uftrace_task {
    int64_t time;
    int64_t process_time; /* when its process was forked, or ran exec */
    uint32_t pid, tid;
    uint32_t parent; /* the process that forked it, or 0 */
    uint32_t session;
    uint32_t next; /* the next task with this tid, or PROFDB_NONE */
};

/* All the tasks with one tid, whose records are in TID.dat. */
struct profdb_uftrace_thread {
    uint32_t first_task;
    uint32_t process_order; /* its pid less the first pid, so that pids which wrapped come last */
    char name[16];          /* its last name in the kernel's events */
    int64_t name_time;      /* that event's time */
};

struct profdb_uftrace_tasks {
    const struct profdb_uftrace_folder *folder;
    struct profdb_buffer file;
    struct profdb_intern paths; /* numbered as the modules */
    PROFDB_ARRAY(struct profdb_uftrace_module) modules;
    PROFDB_ARRAY(struct profdb_uftrace_session) sessions;
    PROFDB_ARRAY(struct profdb_uftrace_task) tasks;
    PROFDB_ARRAY(struct profdb_uftrace_thread) threads; /* by process, so parents come first */
    struct profdb_map thread_by_tid;
};

/* The arrays do not move after this. */
profdb_error *profdb_uftrace_tasks_read(struct profdb_uftrace_tasks *tasks,
                                        const struct profdb_uftrace_folder *folder);
void profdb_uftrace_tasks_cleanup(struct profdb_uftrace_tasks *tasks);

/* An address, resolved. */
struct profdb_uftrace_place {
    struct profdb_uftrace_module *module; /* NULL if none holds the address */
    struct profdb_uftrace_symbol *symbol; /* NULL if none holds the address */
    uint64_t offset;                      /* within the module, or else the address */
};

/* Resolves an address as a task saw it at that time, since libraries come and go. */
profdb_error *profdb_uftrace_tasks_locate(struct profdb_uftrace_tasks *tasks,
                                          const struct profdb_uftrace_task *task, int64_t time,
                                          uint64_t address, struct profdb_uftrace_place *place);
