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
    /* Only a breakdown has these columns. */
    PROFDB_SORT_MIN,
    PROFDB_SORT_MEAN,
    PROFDB_SORT_P50,
    PROFDB_SORT_P95,
    PROFDB_SORT_P99,
    PROFDB_SORT_MAX,
    PROFDB_SORT_VALUE, /* in rising order */
};

/* One question. The members are the command line's options, in the same words. An option that a
 * report cannot honour is an error, never ignored. */
struct profdb_query {
    size_t size;          /* sizeof this struct, as the caller compiled it */
    const char *selector; /* NULL selects every call; for a backtrace, also a call's id */

    /* Which data. */
    const char *run;    /* such as "3..9", a name, KEY=VALUE or "all"; NULL is the latest */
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
    const char *key; /* breakdown and growth. In a breakdown, NULL lists the keys that exist. */
    int64_t buckets; /* breakdown: at most this many numeric ranges; 0 is a row for each value */

    /* Order and cuts. What is cut comes back as rows marked `others`. */
    enum profdb_sort sort;
    const char *min; /* a share of the scope ("1%") or a cost ("5ms") */
    int64_t depth;   /* levels of a tree; 0 is all */
    int64_t limit;   /* rows; 0 is all */

    struct profdb_query_storage *storage; /* what profdb_query_set has copied; NULL until then */

    /* diff: as in struct profdb_diff_options. The options are named "old" and "new". */
    const char *old_run;
    const char *new_run;
    bool tree;
    const char *fail_above;
    const char *noise;

    /* Keeps the latest so many of the runs, which without `run` are all. In a diff, it keeps so
     * many on the old side. 0 keeps all. */
    int64_t last;

    /* breakdown: keys after `key`, ending with NULL. Each combination of values is then a row. */
    const char *const *more_keys;

    /* Measures by an attribute, in place of `metric`: a call's self cost is its value, or 0. */
    const char *sum;

    /* Names and values that differ only in template arguments are one row, such as "sort<>". */
    bool merge_templates;

    /* diff: compares two selections of the runs in `run`, each within `selector`. If one is NULL,
     * it is the rest of `selector`. */
    const char *old_selector;
    const char *new_selector;

    const char *within; /* repeats: a selector, in each of whose calls the count starts afresh */

    /* The names of a tree's rows from a root down, ending with NULL. Only that branch is shown, and
     * a share in `min` is of its last row's total. */
    const char *const *branch;
};

enum profdb_option_type {
    PROFDB_OPTION_TEXT,
    PROFDB_OPTION_LIST,   /* text that may be given several times */
    PROFDB_OPTION_COUNT,  /* a whole number, 0 or more */
    PROFDB_OPTION_FLAG,   /* "true" or "false"; also "1" or "0" */
    PROFDB_OPTION_CHOICE, /* one of the words in `value`, in any letter case */
};

/* An option of a query, as help and completion need it. */
struct profdb_option {
    const char *name; /* "fold_recursion" */
    enum profdb_option_type type;
    const char *value; /* its value in a synopsis: "COST", or "total|self|calls"; NULL for a flag */
    const char *help;
    char letter;      /* a command line's short form, or 0 */
    bool is_argument; /* a command line takes it by position, as it does the selector */
    const char *word; /* NULL, or what a command line calls it instead of `name` */
};

/* The options that a report takes, from index 0; NULL past the last. They last for ever. `report`
 * is a name as for profdb_report, or "export", or "report" for the HTML page; NULL is any. */
PROFDB_API const struct profdb_option *profdb_option_at(const char *report, size_t index);

/* Sets an option by its name, in which "-" may stand for "_". The value is copied, and a list's is
 * added to it; NULL restores the default. A failure leaves the options as they were.
 *
 *     err = profdb_query_set(&query, "min", "1%");
 *     err = profdb_report(db, "tree", &query, &result);
 *     profdb_query_clear(&query);
 */
PROFDB_API PROFDB_MUST_CHECK profdb_error *profdb_query_set(struct profdb_query *query,
                                                            const char *name, const char *value);

/* Frees the copies, and restores every default. Results do not need them; a copy of the struct
 * does. */
PROFDB_API void profdb_query_clear(struct profdb_query *query);

/* Runs a report by its name: one of those below, or "diff", "history", "runs" or "threads". */
PROFDB_API PROFDB_MUST_CHECK profdb_error *profdb_report(profdb *db, const char *name,
                                                         const struct profdb_query *query,
                                                         profdb_result **result);

/* Every report gives a result that the caller frees before closing the database. */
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
PROFDB_API PROFDB_MUST_CHECK profdb_error *
profdb_report_explain(profdb *db, const struct profdb_query *query, profdb_result **result);
PROFDB_API PROFDB_MUST_CHECK profdb_error *
profdb_report_growth(profdb *db, const struct profdb_query *query, profdb_result **result);
PROFDB_API PROFDB_MUST_CHECK profdb_error *
profdb_report_repeats(profdb *db, const struct profdb_query *query, profdb_result **result);
PROFDB_API PROFDB_MUST_CHECK profdb_error *
profdb_report_timeline(profdb *db, const struct profdb_query *query, profdb_result **result);

#ifdef __cplusplus
}
#endif
#endif
