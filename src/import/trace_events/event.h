/* Reads one trace event: {"ph":"X","name":"parse","ts":12.5,"dur":3,"pid":1,"tid":2,"args":{}}
 *
 * Members in their usual spelling are scanned straight from the input's window, and their texts are
 * not copied. Anything else, and anything that crosses the window's end, goes to the JSON parser.
 */
#pragma once

#include "base/json.h"

enum profdb_trace_text {
    PROFDB_TRACE_PHASE,
    PROFDB_TRACE_NAME,
    PROFDB_TRACE_PID,
    PROFDB_TRACE_TID,
    PROFDB_TRACE_CATEGORY,
    PROFDB_TRACE_ID,
    PROFDB_TRACE_SCOPE,
    PROFDB_TRACE_FRAME, /* "sf" */
    PROFDB_TRACE_WEIGHT,
    PROFDB_TRACE_TS_TEXT, /* "ts" as written; present only if the fast scan could not read it */
    PROFDB_TRACE_TEXTS,
};

enum profdb_trace_id_scope {
    PROFDB_TRACE_PLAIN_ID,
    PROFDB_TRACE_LOCAL_ID,  /* holds in one process only */
    PROFDB_TRACE_GLOBAL_ID, /* belongs to no one process */
};

enum profdb_trace_time {
    PROFDB_TRACE_START,
    PROFDB_TRACE_DURATION,
    PROFDB_TRACE_CPU_START,
    PROFDB_TRACE_CPU_DURATION,
    PROFDB_TRACE_TIMES,
};

/* Its texts last until the parser is next used. 32 bytes are readable from the start of each. */
struct profdb_trace_event {
    unsigned present;   /* a bit for each text */
    unsigned in_window; /* those of them that were not copied */
    struct profdb_text texts[PROFDB_TRACE_TEXTS];
    int64_t times[PROFDB_TRACE_TIMES]; /* ns; PROFDB_UNKNOWN where absent */
    enum profdb_trace_id_scope id_scope;
    struct profdb_buffer args; /* a JSON object, or empty */
    struct profdb_buffer copies[PROFDB_TRACE_TEXTS];
};

/* Empty where absent. */
static inline struct profdb_text profdb_trace_text(const struct profdb_trace_event *event,
                                                   enum profdb_trace_text which)
{
    return event->present >> which & 1 ? event->texts[which] : (struct profdb_text){0};
}

/* False if the parser has failed. */
bool profdb_trace_event_read(struct profdb_trace_event *event, struct profdb_json *json);
void profdb_trace_event_cleanup(struct profdb_trace_event *event);
