/* Reads "systemTraceEvents": the kernel's ftrace text, in which programs mark their calls.
 *
 *     viewer-410 ( 410) [001] ...1 52.000100: tracing_mark_write: B|410|drawFrame
 *
 * marks.h says what the marks mean. The kernel's own events are only counted.
 */
#pragma once

#include "import/trace_events/phases.h"

/* Reads the parser's next value. */
profdb_error *profdb_trace_read_ftrace(struct profdb_trace *trace, struct profdb_json *json);
