/* The rows of a `diff`: a comparison's nodes in order of change, and cut. */
#ifndef PROFDB_QUERY_COMPARE_DIFF_ROWS_H
#define PROFDB_QUERY_COMPARE_DIFF_ROWS_H

#include "query/compare/comparison.h"

/* Makes the result, without notes. A row that has regressed is never cut. */
PROFDB_MUST_CHECK profdb_error *profdb_diff_rows(const struct profdb_comparison *comparison,
                                                 const struct profdb_query *query,
                                                 int64_t regressions, profdb_result **result);

#endif
