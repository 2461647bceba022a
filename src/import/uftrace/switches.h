/* The kernel's events in perf-cpuN.dat: when each thread left and regained a processor, when it
 * forked or ended, and its name. The files are by processor, so the events are sorted here.
 */
#pragma once

#include "base/spool.h"
#include "import/uftrace/tasks.h"

enum profdb_uftrace_switch {
    PROFDB_UFTRACE_WAITS,
    PROFDB_UFTRACE_PREEMPTED,
    PROFDB_UFTRACE_RESUMES,
    PROFDB_UFTRACE_ENDS,
    PROFDB_UFTRACE_FORKS, /* the record's rank is the child's pid */
};

/* Names the threads, and fills and sorts the spool. A record's group is the index of its thread,
 * its key the time, and its tag the kind of event. */
profdb_error *profdb_uftrace_switches_read(struct profdb_uftrace_folder *folder,
                                           struct profdb_uftrace_tasks *tasks,
                                           struct profdb_spool *switches);
