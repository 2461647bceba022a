/* Turns the records of each thread, in TID.dat, into events.
 *
 * A record is a time and a word: 2 bits of type, 1 that says values follow, 3 of magic, 10 of
 * depth and 48 of address. The depth is what keeps the tree right where calls never return
 * (longjmp, exec) or records were lost. The sink is given balanced events in order of time, but for
 * the calls that are open when a file ends.
 */
#ifndef PROFDB_IMPORT_UFTRACE_REPLAY_H
#define PROFDB_IMPORT_UFTRACE_REPLAY_H

#include "base/spool.h"
#include "import/uftrace/callees.h"

/* `max_depth` is the recording's --max-stack. */
PROFDB_MUST_CHECK profdb_error *profdb_uftrace_replay(struct profdb_uftrace_folder *folder,
                                                      struct profdb_uftrace_callees *callees,
                                                      struct profdb_spool *switches, int max_depth);

#endif
