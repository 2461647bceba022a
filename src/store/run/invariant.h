/* The invariant on totals, for runs of every kind: a thread's self costs add up to no more than it
 * ran, and no function's total exceeds the run's.
 *
 * An import checks it before it commits, and `profdb check` does for every stored run.
 */
#pragma once

#include "store/sql.h"

/* A fault in a stored run is damage to the file. In a new one, it refuses the input. */
profdb_error *profdb_invariant_check(profdb *db, int64_t run, bool is_new);
