/* Putting one question to each of many runs, some of which may lack what it names.
 *
 *     struct profdb_survey survey = {.db = db, .runs = &runs};
 *     PROFDB_TRY(profdb_survey_ask(&survey, profdb_report_top_among, query, run, &result));
 *
 * A name or key is unknown only if no run has it; in a run that lacks it, it matches nothing.
 */
#pragma once

#include "query/answers.h"

/* Set the first two members, and zero the rest. */
struct profdb_survey {
    profdb *db;
    const struct profdb_run_set *runs;
    const struct profdb_run *witness; /* a run that has all that the question names */
    bool searched;                    /* for one */
};

typedef __typeof__(profdb_report_top_among) profdb_survey_report;

/* The query's own `run` is not used. */
PROFDB_MUST_CHECK profdb_error *
profdb_survey_ask(struct profdb_survey *survey, profdb_survey_report *report,
                  struct profdb_query query, const struct profdb_run *run, profdb_result **result);
