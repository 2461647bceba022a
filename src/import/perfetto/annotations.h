/* Makes a call's attributes of a track event's debug annotations. */
#pragma once

#include "import/perfetto/sequence.h"

/* Set the sequence before each use. */
struct profdb_perfetto_attrs {
    const struct profdb_perfetto_sequence *sequence;
    struct profdb_buffer json; /* an object that is still open, or empty */
    int64_t not_utf8;          /* texts whose bytes had to be escaped */
};

/* Each adds members for the message of that name. */
profdb_error *profdb_perfetto_debug_annotation(struct profdb_perfetto_attrs *attrs,
                                               struct profdb_text bytes);
profdb_error *profdb_perfetto_task_execution(struct profdb_perfetto_attrs *attrs,
                                             struct profdb_text bytes);
