/* The rows of a `diff`: a comparison's nodes in order of change, and cut. */
#pragma once

#include "query/compare/comparison.h"

/* Makes the result, without notes. A row that has regressed is never cut. */
profdb_error *profdb_diff_rows(const struct profdb_comparison *comparison,
                               const struct profdb_query *query, int64_t regressions,
                               profdb_result **result);
