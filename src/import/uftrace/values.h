/* The bytes that follow a record, as attributes: {"arg1":700,"arg2":"USD"}. */
#pragma once

#include "import/uftrace/specs.h"
#include "import/uftrace/tasks.h"

struct profdb_uftrace_values {
    struct profdb_input *input;
    struct profdb_uftrace_tasks *tasks; /* to name what pointers point to */
    struct profdb_buffer attrs;         /* of the last read */
    struct profdb_buffer scratch;
    bool cut; /* the file ended within the last read */
    int64_t not_utf8;
};

/* Reads the arguments or the return value of a call. */
profdb_error *profdb_uftrace_values_read(struct profdb_uftrace_values *values,
                                         const struct profdb_uftrace_layout *layout,
                                         const struct profdb_uftrace_task *task, int64_t time);

/* Reads the data of an event. Only a counter's change over a call gives attributes. */
profdb_error *profdb_uftrace_values_read_event(struct profdb_uftrace_values *values,
                                               uint64_t event);
