/* The profile that the HTML report carries, as JSON. web/profile.d.ts gives its shape.
 *
 * Each metric has a level for functions, one for files and one for libraries. Each part of a level
 * has a budget in bytes and is cut until it fits, so the page's size is bounded. The budgets of the
 * function level add up to 3.9 MB, and each other level has a tenth of them. Metrics share them.
 */
#pragma once

#include "export/job.h"

enum {
    PROFDB_BUDGET_FLAT = 700000,
    PROFDB_BUDGET_TREE = 2000000, /* of which a comparison takes half */
    PROFDB_BUDGET_CALLERS = 200000,
    PROFDB_BUDGET_BRANCHES = 400000,
    PROFDB_BUDGET_HISTOGRAMS = 200000,
    PROFDB_BUDGET_BREAKDOWNS = 400000,
    PROFDB_BUDGET_EDGES = 600000, /* only graphs have edges, and they have neither of those two */
};

/* As Mark in web/trees.js. */
enum profdb_mark {
    PROFDB_MARK_ESTIMATED = 1,
    PROFDB_MARK_SELF_ESTIMATED = 2,
    PROFDB_MARK_CALLS_ESTIMATED = 4,
    PROFDB_MARK_OTHERS = 8,
    PROFDB_MARK_RECURSIVE = 16, /* on an edge whose callee runs beneath itself */
};

/* A level while it is written. A "frame" is an index into its JSON array of that name, which has
 * the functions, files or libraries that the page's rows refer to. */
struct profdb_page_level {
    struct profdb_job *job;
    struct profdb_query query; /* the job's, for this metric and level */
    struct profdb_buffer *json;
    double share; /* of each budget, for this metric */
    const char *name;

    struct profdb_function_table identities;  /* of all rows so far, even those that did not fit */
    PROFDB_ARRAY(uint32_t) frame_of_identity; /* plus one; 0 if it is not in the page */
    PROFDB_ARRAY(uint32_t) identity_of_frame;
    struct profdb_buffer frames;  /* their JSON */
    PROFDB_ARRAY(int64_t) totals; /* by frame, for the flat table, whose frames come first */
    PROFDB_ARRAY(bool) has_attrs; /* by frame: its calls have attributes; set with histograms */
};

/* page.c */

/* As profdb_json_put_string, but long text is shortened, and none can end a script element. */
void profdb_page_put_string(struct profdb_buffer *json, const char *key, const char *text);

/* page_files.c */

/* Appends the whole page. `nonce` is NULL for one that is opened as a file. */
void profdb_page_write(struct profdb_buffer *out, struct profdb_text profile, const char *nonce);

/* page_level.c */

/* Appends one level's object. `start` needs only its members before `name`. */
profdb_error *profdb_page_add_level(struct profdb_page_level start);

/* The level's part of a budget. */
size_t profdb_page_budget(const struct profdb_page_level *level, size_t budget);

/* A query about one frame's calls, within the level's own scope. */
struct profdb_frame_query {
    struct profdb_query query;
    struct profdb_buffer selector;
    PROFDB_ARRAY(const char *) under;
};

profdb_error *profdb_page_frame_query(const struct profdb_page_level *level, uint32_t frame,
                                      struct profdb_frame_query *about);
void profdb_frame_query_cleanup(struct profdb_frame_query *about);

/* Runs a report on a frame's query. Gives NULL where no selector names just that frame's calls, as
 * for one value of a split key, or where the run cannot answer. */
profdb_error *profdb_page_ask_about(const struct profdb_page_level *level, uint32_t frame,
                                    profdb_job_report *report, const struct profdb_query *query,
                                    profdb_result **result);

/* Starts a member whose key is a frame's number. */
void profdb_page_put_frame_key(struct profdb_buffer *json, uint32_t frame);

/* page_parameters.c. Each appends what goes inside the member of that name. */

void profdb_page_add_buckets(struct profdb_buffer *json);
profdb_error *profdb_page_add_histograms(struct profdb_page_level *level);
profdb_error *profdb_page_add_breakdowns(struct profdb_page_level *level);
