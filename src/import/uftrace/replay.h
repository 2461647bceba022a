/* Turns the records of each thread, in TID.dat, into events.
 *
 * A record is a time and a word: 2 bits of type, 1 that says values follow, 3 of magic, 10 of
 * depth and 48 of address. The depth is what keeps the tree right where calls never return
 * (longjmp, exec) or records were lost. The sink is given balanced events in order of time, except
 * for the calls that are open when a file ends.
 */
#pragma once

#include "base/spool.h"
#include "import/uftrace/callees.h"

/* The options of `uftrace record` that change what the records mean. */
struct profdb_uftrace_options {
    int max_stack;
    bool estimates_returns; /* -e */
};

profdb_error *profdb_uftrace_replay(struct profdb_uftrace_folder *folder,
                                    struct profdb_uftrace_callees *callees,
                                    struct profdb_spool *switches,
                                    struct profdb_uftrace_options options);
