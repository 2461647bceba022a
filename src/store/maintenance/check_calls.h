/* Checks a run's calls in one pass: that they nest, and that the stored costs, index and attribute
 * counts follow from them. Memory grows with the paths and the depth, not with the calls. */
#pragma once

#include "store/sql.h"

/* The run must be of kind `calls`. The task advances by the calls checked. */
profdb_error *profdb_check_calls(profdb *db, int64_t run, struct profdb_task *task);
