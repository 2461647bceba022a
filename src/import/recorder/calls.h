/* The open calls of one stream of a recording, which become the sink's events.
 *
 * The recorder notices when an exception or longjmp leaves a stack frame. It cannot notice when one
 * leaves an inlined call or a scope whose frame lives on, and learns of that only when the caller
 * ends. So for each open call, this notes when the program was first seen running outside the
 * call's block of code. If the call then ends in the ordinary way, the note is dropped, because
 * debug information is not exact. Otherwise the call ends at the noted time, which is possible
 * because the sink takes events in any order.
 */
#pragma once

#include "import/recorder/sites.h"

struct profdb_moment {
    int64_t time; /* 0 for never */
    int64_t cpu;
};

struct profdb_recorded_calls {
    struct profdb_recorded_sites *sites;
    uint32_t thread; /* the sink's id */
    bool has_cpu;
    struct profdb_moment now; /* of the current record; the reader sets it, and never lowers it */
    PROFDB_ARRAY(struct profdb_recorded_call) open;
};

/* `site` is an index into `sites`. `inlined` says that the site is in the stack frame of the
 * innermost open call. */
profdb_error *profdb_recorded_calls_enter(struct profdb_recorded_calls *calls, uint32_t site,
                                          bool inlined);
profdb_error *profdb_recorded_calls_annotate(struct profdb_recorded_calls *calls, uint32_t site,
                                             bool inlined, struct profdb_text attrs);
profdb_error *profdb_recorded_calls_leave(struct profdb_recorded_calls *calls);

/* Ends the calls above `depth`, which were jumped out of. */
profdb_error *profdb_recorded_calls_unwind(struct profdb_recorded_calls *calls, uint64_t depth);

/* Ends every call, because the thread has stopped. The innermost that is still running gets
 * `attrs`. Adds the number of calls that were still running to `*running`. */
profdb_error *profdb_recorded_calls_stop(struct profdb_recorded_calls *calls,
                                         struct profdb_text attrs, int64_t *running);
