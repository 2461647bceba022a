/* Putting one question to each of many runs, some of which may lack a name or key that it uses.
 *
 *     struct profdb_per_run asking = {.db = db, .runs = &runs};
 *     PROFDB_TRY(profdb_per_run_ask(&asking, profdb_answer_top, &query, run, &result));
 *
 * A name or key is an error only if no run has it. In a run that lacks it, it matches nothing.
 */
#pragma once

#include "query/answers.h"

/* Set the first four members, and zero the rest. */
struct profdb_per_run {
    profdb *db;
    const struct profdb_run_set *runs;
    const struct profdb_vocabulary *vocabulary;  /* NULL unless the file is one of a fleet */
    bool may_lack_thread;                        /* as in struct profdb_run_choice */
    const struct profdb_run *run_with_all_names; /* NULL if there is none */
    bool searched;                               /* whether that run has been looked for */
};

/* The query's own `run` is not used. */
profdb_error *profdb_per_run_ask(struct profdb_per_run *asking, profdb_answer *answer,
                                 const struct profdb_query *query, const struct profdb_run *run,
                                 profdb_result **result);
