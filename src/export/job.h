/* One export under way: what each format's writer is given.
 *
 *     PROFDB_AUTO(result) profdb_result *tree = NULL;
 *     PROFDB_TRY(profdb_job_ask(job, profdb_report_tree, &job->query, &tree));
 *     for (const struct profdb_row *row; profdb_job_row(tree, &row, &error);) ...
 *
 * Writers take their figures from the reports, and every report sees one state of the file.
 */
#pragma once

#include "export/output_file.h"
#include "query/question/question.h"
#include "render/output.h"

#include <profdb/export.h>

struct profdb_job {
    profdb *db;
    struct profdb_query query;
    struct profdb_export_options options;
    struct profdb_question *question; /* of `query` */
    struct profdb_output_file file;
    struct profdb_output output; /* to that file */
    struct profdb_intern notes;  /* each once, in order of arrival */
};

typedef profdb_error *profdb_job_writer(struct profdb_job *job);

PROFDB_MUST_CHECK profdb_job_writer profdb_export_callgrind, profdb_export_chrome,
    profdb_export_csv, profdb_export_dot, profdb_export_folded, profdb_export_html,
    profdb_export_json, profdb_export_pprof, profdb_export_svg;

typedef profdb_error *profdb_job_report(profdb *db, const struct profdb_query *query,
                                        profdb_result **result);

/* Runs a report, and keeps its notes. */
PROFDB_MUST_CHECK profdb_error *profdb_job_ask(struct profdb_job *job, profdb_job_report *report,
                                               const struct profdb_query *query,
                                               profdb_result **result);

PROFDB_MUST_CHECK profdb_error *profdb_job_keep_notes(struct profdb_job *job,
                                                      const profdb_result *result);
PROFDB_MUST_CHECK PROFDB_PRINTF(2, 3) profdb_error *profdb_job_note(struct profdb_job *job,
                                                                    const char *format, ...);

/* The frame above every stack of a tree that has estimates, in formats whose readers show no other
 * mark. A mark on single frames would split a function in two. */
#define PROFDB_ESTIMATED_ROOT "(estimated)"

/* Says whether the query's tree has an estimate, and if so adds a note about that frame. */
PROFDB_MUST_CHECK profdb_error *
profdb_job_find_estimates(struct profdb_job *job, const struct profdb_query *query, bool *found);

/* Appends the notes as a JSON array. */
void profdb_job_append_notes(const struct profdb_job *job, struct profdb_buffer *json);

/* The database's file name. Its folder is left out of what may be passed around. */
const char *profdb_job_database(const struct profdb_job *job);

/* Appends a picture's heading: "parse in app.pdb: 12.3 ms wall". */
void profdb_job_append_heading(const struct profdb_job *job, const struct profdb_summary *summary,
                               struct profdb_buffer *out);

/* Fills an empty table with the metrics to write in a format that holds several, the default
 * first. That is all of them, unless the query names one or cuts by cost. */
PROFDB_MUST_CHECK profdb_error *profdb_job_metrics(struct profdb_job *job,
                                                   struct profdb_intern *metrics);

/* Says whether there is another row. `*error` is NULL unless reading it failed. */
static inline bool profdb_job_row(profdb_result *result, const struct profdb_row **row,
                                  profdb_error **error)
{
    *error = profdb_result_next(result, row);
    return !*error && *row;
}

/* Whether the current row's self cost, or its count, is an estimate, whatever its total is.
 */
static inline bool profdb_job_self_estimated(const profdb_result *result)
{
    return profdb_result_value(result, "self_estimated").integer;
}

static inline bool profdb_job_calls_estimated(const profdb_result *result)
{
    return profdb_result_value(result, "calls_estimated").integer;
}

/* A cost for a format that has no way to say "unknown" or "negative". */
static inline int64_t profdb_job_cost(int64_t cost)
{
    return cost < 0 ? 0 : cost;
}

/* Appends a JSON number, or null for PROFDB_UNKNOWN. It is a number in CSV too. */
void profdb_job_append_integer(struct profdb_buffer *out, int64_t number);
