/* What the input recorded of a thread, for output that keeps threads apart. */
#pragma once

#include "base/buffer.h"

#include <profdb/database.h>

/* Each text is empty where it was not recorded. */
struct profdb_thread_description {
    struct profdb_buffer pid, tid, name, process;
    int64_t lane; /* 0 for the thread itself */
};

/* Replaces the description, which starts zeroed, with that of a row of table `thread`. */
profdb_error *profdb_thread_describe(profdb *db, int64_t thread,
                                     struct profdb_thread_description *description);
void profdb_thread_description_cleanup(struct profdb_thread_description *description);
