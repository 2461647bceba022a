/* The single calls of a selection, thread by thread, each entered and then left. Memory is flat.
 *
 *     PROFDB_AUTO(history) struct profdb_history history = {.job = job};
 *     PROFDB_TRY(profdb_history_open(&history));
 *     for (const struct profdb_step *step; profdb_history_next(&history, &step, &error);) ...
 *
 * Calls that the query's `min` or `depth` cuts are passed over, and counted in a note.
 */
#pragma once

#include "export/job.h"
#include "export/subjects.h"
#include "query/data/thread_description.h"
#include "query/rewrite/walk.h"

struct profdb_history {
    struct profdb_job *job;
    struct profdb_walk *walk;
    bool cuts_by_cpu;
    int64_t cut;

    /* The thread of the current step. */
    bool thread_is_new;
    int64_t thread_id;
    struct profdb_thread_description thread;
};

PROFDB_MUST_CHECK profdb_error *profdb_history_open(struct profdb_history *history);
void profdb_history_cleanup(struct profdb_history *history);

/* As profdb_walk_next. */
bool profdb_history_next(struct profdb_history *history, const struct profdb_step **step,
                         profdb_error **error);

/* Appends the current thread's name, or else its tid, and which lane of it this is. */
void profdb_history_name_thread(const struct profdb_history *history, struct profdb_buffer *out);
