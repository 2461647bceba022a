/* What checking, deleting and copying share: scripts that take a run's id, and progress.
 *
 *     PROFDB_TRY(profdb_script_run(db, profdb_sql_check_run, run, report_fault, NULL));
 */
#pragma once

#include "store/database.h"

#include <profdb/maintenance.h>

/* Is handed each statement of a script, bound and not yet stepped. */
typedef profdb_error *profdb_script_step(profdb *db, sqlite3_stmt *stmt, void *context);

/* Takes the statements in turn, with `run` as the ?1 of those that have one. A NULL `step` just
 * runs them. */
PROFDB_MUST_CHECK profdb_error *profdb_script_run(profdb *db, const char *script, int64_t run,
                                                  profdb_script_step *step, void *context);

/* Starts a task from the caller's options, which may be NULL. */
PROFDB_MUST_CHECK profdb_error *profdb_task_begin(struct profdb_task *task, enum profdb_stage stage,
                                                  const struct profdb_maintenance_options *options);

/* Counts more calls as done and tells the caller, who may cancel. */
PROFDB_MUST_CHECK profdb_error *profdb_task_advance(struct profdb_task *task, int64_t calls);

/* Checks a run of kind `calls` call by call, against its costs, its index and its attributes. */
PROFDB_MUST_CHECK profdb_error *profdb_check_calls(profdb *db, int64_t run,
                                                   struct profdb_task *task);

/* "PATH is damaged: run RUN: WHAT; ...". */
PROFDB_NEVER_NULL PROFDB_PRINTF(3, 4) profdb_error *profdb_check_fault(const profdb *db,
                                                                       int64_t run,
                                                                       const char *format, ...);
