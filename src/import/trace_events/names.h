/* Finds the sink's function and thread for a trace event, whichever way its producer names them.
 *
 *     PROFDB_TRY(profdb_trace_thread(names, event, &call.thread));
 *
 * This runs for every event, so short names go through a cache before any table.
 */
#pragma once

#include "base/intern.h"
#include "import/trace_events/event.h"
#include "store/sink.h"

/* A cache entry: the function of a name and a category, or the thread of a tid and a pid. */
struct profdb_trace_recent {
    struct profdb_short_text first, second;
    uint32_t id;
};

struct profdb_trace_names {
    struct profdb_sink *sink;
    struct profdb_intern keys;        /* the length of a name, the name and a category */
    PROFDB_ARRAY(uint32_t) functions; /* for each key */
    PROFDB_ARRAY(struct profdb_trace_recent) recent_functions, recent_threads; /* by hash */
    const struct profdb_trace_recent *last_thread;
    size_t thread_count;               /* one more than the greatest id of a thread so far */
    struct profdb_intern pid_only_ids; /* uftrace names a thread by giving its tid as a pid */
    struct profdb_intern thread_names;
    PROFDB_ARRAY(uint32_t) pid_only_names; /* for each of those ids, its name in `thread_names` */
    struct profdb_buffer scratch;
};

profdb_error *profdb_trace_function(struct profdb_trace_names *names, struct profdb_text name,
                                    struct profdb_text category, uint32_t *function);

/* The function that an event names. An end matches whatever its category. */
profdb_error *profdb_trace_event_function(struct profdb_trace_names *names,
                                          const struct profdb_trace_event *event, bool is_end,
                                          uint32_t *function);
profdb_error *profdb_trace_thread(struct profdb_trace_names *names,
                                  const struct profdb_trace_event *event, uint32_t *thread);

/* Takes a thread's or process's name from an event of phase M. */
profdb_error *profdb_trace_metadata(struct profdb_trace_names *names,
                                    const struct profdb_trace_event *event);
void profdb_trace_names_cleanup(struct profdb_trace_names *names);
