/* A few of a long result's rows, for a notebook or a prompt to show. */
#pragma once

#include "query/result.h"

/* Makes a kept result, from one with more than `most` rows, and a note of what it leaves out. Of a
 * tree it takes the largest rows, since the first are all of one branch. */
profdb_error *profdb_preview(const profdb_result *kept, int64_t most, profdb_result **preview);
