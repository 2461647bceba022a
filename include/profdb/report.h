/* Reports. docs/reports.md gives the meaning of each, and the selector language. */
#ifndef PROFDB_REPORT_H
#define PROFDB_REPORT_H

#include "result.h"

#ifdef __cplusplus
extern "C" {
#endif

enum profdb_level {
    PROFDB_BY_FUNCTION,
    PROFDB_BY_FILE,
    PROFDB_BY_LIBRARY,
};

enum profdb_sort {
    PROFDB_SORT_DEFAULT,
    PROFDB_SORT_TOTAL,
    PROFDB_SORT_SELF,
    PROFDB_SORT_CALLS,
};

/* One question. The members are the command line's options, in the same words. An option that a
 * report cannot honour is an error, never ignored. */
struct profdb_query {
    size_t size;          /* sizeof this struct, as the caller compiled it */
    const char *selector; /* NULL selects every call; for a backtrace, also a call's id */

    /* Which data. */
    const char *run;    /* an id, a name, KEY=VALUE or "all"; NULL is the latest */
    const char *thread; /* a name, a tid or "async"; NULL is all but async lanes */
    const char *metric; /* NULL is the run's first */
    const char *from;   /* a time since the run's first event, such as "1.5s" */
    const char *to;

    /* How stacks are rewritten. The three lists hold selectors, and end with NULL. */
    const char *const *under;
    const char *const *exclude;
    const char *const *hide;
    const char *split; /* an attribute whose values make different nodes */
    enum profdb_level by;
    bool fold_recursion;

    bool flat;       /* callers: each ancestor once */
    const char *key; /* breakdown: the attribute; NULL lists the keys that exist */
    int64_t buckets; /* breakdown: at most this many numeric ranges; 0 is a row for each value */

    /* Order and cuts. What is cut comes back as rows marked `others`. */
    enum profdb_sort sort;
    const char *min; /* a share of the scope ("1%") or a cost ("5ms") */
    int64_t depth;   /* levels of a tree; 0 is all */
    int64_t limit;   /* rows; 0 is all */
};

/* Each gives a result that the caller frees before closing the database. */
PROFDB_API PROFDB_MUST_CHECK profdb_error *
profdb_report_top(profdb *db, const struct profdb_query *query, profdb_result **result);
PROFDB_API PROFDB_MUST_CHECK profdb_error *
profdb_report_tree(profdb *db, const struct profdb_query *query, profdb_result **result);
PROFDB_API PROFDB_MUST_CHECK profdb_error *
profdb_report_callers(profdb *db, const struct profdb_query *query, profdb_result **result);
PROFDB_API PROFDB_MUST_CHECK profdb_error *
profdb_report_breakdown(profdb *db, const struct profdb_query *query, profdb_result **result);
PROFDB_API PROFDB_MUST_CHECK profdb_error *
profdb_report_calls(profdb *db, const struct profdb_query *query, profdb_result **result);
PROFDB_API PROFDB_MUST_CHECK profdb_error *
profdb_report_backtrace(profdb *db, const struct profdb_query *query, profdb_result **result);
PROFDB_API PROFDB_MUST_CHECK profdb_error *
profdb_report_graph(profdb *db, const struct profdb_query *query, profdb_result **result);

#ifdef __cplusplus
}
#endif
#endif
