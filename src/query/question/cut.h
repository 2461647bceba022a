/* The cuts that leave rows out of a report: the options `min`, `depth`, `limit` and `branch`. */
#pragma once

#include "query/data/metric.h"

#include <profdb/report.h>

#define PROFDB_NO_CUT ((struct profdb_cut){.depth = INT64_MAX, .limit = INT64_MAX})

struct profdb_cut {
    int64_t share; /* in billionths of a percent of the scope; 0 unless a share was given */
    int64_t least; /* the smallest total that is kept */
    int64_t depth; /* INT64_MAX for no cut */
    int64_t limit; /* likewise */
    const char *const *branch; /* the query's, until a question has copied it */
    size_t branch_length;
};

/* Reads the query's min, depth, limit and branch. */
profdb_error *profdb_cut_parse(const struct profdb_query *query, const struct profdb_metric *metric,
                               struct profdb_cut *cut);

/* Sets `share` or `least` from a text such as "1%" or "5ms". `option` names it in a message. */
profdb_error *profdb_cut_parse_least(const char *option, const char *text,
                                     const struct profdb_metric *metric, struct profdb_cut *cut);

/* Turns a share into `least`, once the cost of the scope is known. */
void profdb_cut_set_total(struct profdb_cut *cut, int64_t scope_total);

/* Whether a row is large enough. A negative cost counts by its size. */
static inline bool profdb_cut_keeps(const struct profdb_cut *cut, int64_t total)
{
    return (total == PROFDB_UNKNOWN ? 0 : total < 0 ? -total : total) >= cut->least;
}

/* How many rows to show where a cut keeps `kept` of them. One row takes no more room than the
 * others row that would stand for it. */
static inline int64_t profdb_cut_shown(int64_t kept, int64_t count)
{
    return count - 1 <= kept ? count : kept;
}

/* The name of the row that stands for `count` others. */
struct profdb_others_name {
    char text[40];
};
const char *profdb_cut_others_name(struct profdb_others_name *name, int64_t count);
