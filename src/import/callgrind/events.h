/* Makes a metric of each event of a callgrind file. Events are the columns of its cost lines.
 *
 *     event: Time : wall time (us)       profdb_callgrind_events_describe
 *     events: Time Memory                profdb_callgrind_events_add, for each name
 */
#pragma once

#include "base/limits.h"
#include "import/callgrind/syntax.h"
#include "store/sink.h"

struct profdb_callgrind_event {
    uint32_t metric;
    int64_t scale;    /* from the file's unit to the metric's */
    int64_t self_sum; /* since the 'events:' line, to compare with the 'totals:' line */
};

struct profdb_callgrind_events {
    struct profdb_callgrind_event items[PROFDB_MAX_METRICS]; /* of the latest 'events:' line */
    size_t count;
    int64_t scales[PROFDB_MAX_METRICS];  /* by metric; 0 for those that this file lacks */
    uint32_t first_metric;               /* starts as PROFDB_NONE */
    struct profdb_callgrind_names units; /* from the text of an event to that of its unit */
};

/* Keeps the unit of "event: NAME : TITLE (UNIT)". */
profdb_error *profdb_callgrind_events_describe(struct profdb_callgrind_events *events,
                                               struct profdb_text text);

/* Adds one name of an 'events:' line. */
profdb_error *profdb_callgrind_events_add(struct profdb_callgrind_events *events,
                                          struct profdb_sink *sink, struct profdb_text name,
                                          bool by_xdebug);
