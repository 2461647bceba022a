/* The functions and threads that trace events name, in the spellings of their producers. */
#ifndef PROFDB_IMPORT_TRACE_EVENTS_NAMES_H
#define PROFDB_IMPORT_TRACE_EVENTS_NAMES_H

#include "base/intern.h"
#include "import/trace_events/event.h"
#include "store/sink.h"

/* What a name stood for when it was last seen. */
struct profdb_trace_name {
    uint32_t category;
    uint32_t function;
};

struct profdb_trace_names {
    struct profdb_sink *sink;
    struct profdb_intern names;
    struct profdb_intern texts;                      /* categories, and the names of threads */
    PROFDB_ARRAY(struct profdb_trace_name) meanings; /* of each name */
    struct profdb_buffer pid, tid;                   /* of the latest thread */
    uint32_t thread;
    size_t thread_count;               /* one more than the greatest seen */
    struct profdb_intern lone_ids;     /* named with a pid alone, as uftrace names threads */
    PROFDB_ARRAY(uint32_t) lone_names; /* for each of those, in `texts` */
    struct profdb_buffer scratch;
};

/* A category whose data is NULL is any that the name has had, as an end may leave it out. */
PROFDB_MUST_CHECK profdb_error *profdb_trace_function(struct profdb_trace_names *names,
                                                      struct profdb_text name,
                                                      struct profdb_text category,
                                                      uint32_t *function);
PROFDB_MUST_CHECK profdb_error *profdb_trace_thread(struct profdb_trace_names *names,
                                                    const struct profdb_trace_event *event,
                                                    uint32_t *thread);

/* Takes a thread's or process's name from an event of phase M. */
PROFDB_MUST_CHECK profdb_error *profdb_trace_metadata(struct profdb_trace_names *names,
                                                      const struct profdb_trace_event *event);
void profdb_trace_names_cleanup(struct profdb_trace_names *names);

#endif
