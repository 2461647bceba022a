/* Copying in the runs of other .pdb files, to collect those of many machines in one.
 *
 *     PROFDB_TRY(profdb_copy_runs(db, (const char *[]){"a.pdb", "b.pdb", NULL}, options, &run));
 *
 * Each file is only read, and is checked first, so its damage cannot spread. Runs get new ids and
 * keep everything else, but for the options' `name`, which replaces theirs, and `labels`, which are
 * added to theirs.
 */
#pragma once

#include <profdb/import.h>

/* All or nothing across the files. `paths` ends with NULL; `options` and `last_run` may be NULL. */
profdb_error *profdb_copy_runs(profdb *db, const char *const *paths,
                               const struct profdb_import_options *options, int64_t *last_run);
