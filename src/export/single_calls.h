/* Reading the single calls of a selection, thread by thread, for the chrome and csv exports.
 *
 *     PROFDB_AUTO(single_calls) struct profdb_single_calls calls = {.job = job};
 *     PROFDB_TRY(profdb_single_calls_open(&calls, append_name));
 *     for (const struct profdb_step *step; profdb_single_calls_next(&calls, &step, &error);) ...
 *
 * Each call is entered and later left. Calls that the query's `min` or `depth` cuts are skipped,
 * and counted in a note. Memory grows by at most a bit for each call.
 */
#pragma once

#include "export/job.h"
#include "query/data/thread_description.h"
#include "query/rewrite/walk.h"

struct profdb_single_calls {
    struct profdb_job *job;
    struct profdb_walk *walk;
    int64_t skipped;
    size_t entered; /* how many calls the walk has given */
    PROFDB_ARRAY(uint64_t)
    small; /* under `sum` and `min`, a bit for each whose total is too small */

    struct profdb_intern texts;              /* how the format writes each function */
    PROFDB_ARRAY(uint32_t) text_of_function; /* an id in `texts` for each step's `function` */

    int64_t cpu; /* of the call that was last entered, within the window; or PROFDB_UNKNOWN */
    struct profdb_map clipped; /* for a call's id, its place in `clipped_cpu` */
    PROFDB_ARRAY(int64_t) clipped_cpu;

    /* The thread of the current step. */
    bool thread_is_new;
    int64_t thread_id;
    struct profdb_thread_description thread;
};

/* `describe` appends a function's text. It is called once for each, and not for every call. */
typedef void profdb_function_describer(struct profdb_buffer *out, struct profdb_identity function);
profdb_error *profdb_single_calls_open(struct profdb_single_calls *calls,
                                       profdb_function_describer *describe);
void profdb_single_calls_cleanup(struct profdb_single_calls *calls);

/* As profdb_walk_next. */
bool profdb_single_calls_next(struct profdb_single_calls *calls, const struct profdb_step **step,
                              profdb_error **error);

/* Appends the current thread's name, or else its tid, and which lane of it this is. */
void profdb_single_calls_name_thread(const struct profdb_single_calls *calls,
                                     struct profdb_buffer *out);
