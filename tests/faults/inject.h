/* Making one allocation, read or write fail, from outside the library: its calls to libc are
 * wrapped by the linker, and SQLite gets an allocator and a VFS of ours.
 *
 *     fault_arm((struct fault){FAULT_ALLOCATION, .at = 7});
 *     profdb_error *err = profdb_check(db, NULL);
 *     int64_t chances = fault_disarm();
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum fault_kind {
    FAULT_NONE,
    FAULT_ALLOCATION, /* ours, and starting a thread */
    FAULT_SQLITE_ALLOCATION,
    FAULT_WRITE,  /* making, writing, syncing, renaming or deleting a file */
    FAULT_SPACE,  /* a write that makes a file longer */
    FAULT_READ,   /* of the database or its journal */
    FAULT_CANCEL, /* a report of progress, as when Ctrl-C is pressed */
    FAULT_KILL,   /* SIGKILL, halfway through anything that SQLite does to a file */
    FAULT_KINDS
};

struct fault {
    enum fault_kind kind;
    int64_t at;   /* which chance to take, from 1; 0 only counts them */
    bool lasting; /* take every later one too */
};

/* Call this before anything uses SQLite. Syncs then do nothing, which keeps the tests quick. */
void faults_install(void);

void fault_arm(struct fault fault);

/* Gives the number of chances that there were since arming. */
int64_t fault_disarm(void);

/* Counts one chance, and says whether to fail. */
bool fault_strikes(enum fault_kind kind);

/* Our blocks of memory and threads that are live. Only differences mean anything. */
int64_t live_resources(void);
