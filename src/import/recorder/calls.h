/* The open calls of one stream of a recording, which become the sink's events.
 *
 * The recorder notices a jump out of a stack frame. It cannot notice one out of an inlined call or
 * a scope whose frame lives on, and learns of that only when the caller ends. So each open call
 * here notes when the program was first seen running outside its block. If the call then ends in
 * the ordinary way the note is dropped, as debug information is not exact. If it never does, the
 * note is its end: the sink takes events in any order.
 */
#ifndef PROFDB_IMPORT_RECORDER_CALLS_H
#define PROFDB_IMPORT_RECORDER_CALLS_H

#include "import/recorder/sites.h"

struct profdb_moment {
    int64_t time; /* 0 for never */
    int64_t cpu;
};

struct profdb_recorded_calls {
    struct profdb_recorded_sites *sites;
    uint32_t thread; /* the sink's */
    bool has_cpu;
    struct profdb_moment now; /* never goes back */
    PROFDB_ARRAY(struct profdb_recorded_call) open;
};

/* Sites are indexes. `inlined` is whether the site is in the innermost call's stack frame. */
PROFDB_MUST_CHECK profdb_error *profdb_recorded_calls_enter(struct profdb_recorded_calls *calls,
                                                            uint32_t site, bool inlined);
PROFDB_MUST_CHECK profdb_error *profdb_recorded_calls_annotate(struct profdb_recorded_calls *calls,
                                                               uint32_t site, bool inlined,
                                                               struct profdb_text attrs);
PROFDB_MUST_CHECK profdb_error *profdb_recorded_calls_leave(struct profdb_recorded_calls *calls);

/* Ends the calls above `depth`, which were jumped out of. */
PROFDB_MUST_CHECK profdb_error *profdb_recorded_calls_unwind(struct profdb_recorded_calls *calls,
                                                             uint64_t depth);

/* Ends every call, as its thread stops; first it gives `attrs`, if any, to the innermost. Adds to
 * `*running` the number that were still running. */
PROFDB_MUST_CHECK profdb_error *profdb_recorded_calls_stop(struct profdb_recorded_calls *calls,
                                                           struct profdb_text attrs,
                                                           int64_t *running);

#endif
