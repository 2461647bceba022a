/* Recognising a function in another run, where its line or its build folder may have moved.
 *
 *     PROFDB_TRY(profdb_function_match_add(&match, row, &number));     for each row of a run
 *     PROFDB_TRY(profdb_function_match_run(&match));
 *     ... match.matched_ids.items[number] is the same for that function in every run ...
 *
 * Two functions of one run are never taken for one.
 */
#pragma once

#include "base/identity.h"

struct profdb_function_match {
    bool of_paths; /* the rows are files or libraries: `file` is the path, `name` its last part */
    struct profdb_function_table functions; /* every identity that any run has had */
    PROFDB_ARRAY(uint32_t) matched_ids; /* for each of those, as of the latest run that had it */
    PROFDB_ARRAY(uint32_t) latest;      /* for each matched id, its identity in the latest run */
    PROFDB_ARRAY(uint32_t) unmatched;   /* the identities added since the last match */
};

/* Gives the number of the row's identity in `functions`. */
profdb_error *profdb_function_match_add(struct profdb_function_match *match,
                                        const struct profdb_row *row, uint32_t *number);

/* Gives each identity that was added since the last call a matched id: an earlier one, or a new. */
profdb_error *profdb_function_match_run(struct profdb_function_match *match);
void profdb_function_match_cleanup(struct profdb_function_match *match);
