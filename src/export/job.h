/* A job is one export in progress. Each format's writer is given one.
 *
 *     PROFDB_AUTO(result) profdb_result *tree = NULL;
 *     PROFDB_TRY(profdb_job_ask(job, profdb_report_tree, &job->query, &tree));
 *     for (PROFDB_EACH_ROW(row, tree)) ...
 *
 * Writers take their figures from the reports, and every report sees one state of the file.
 */
#pragma once

#include "base/json_writer.h"
#include "export/output_file.h"
#include "query/question/question.h"
#include "render/output.h"

#include <profdb/export.h>

struct profdb_job {
    profdb *db;
    struct profdb_query query;
    struct profdb_export_options options;
    struct profdb_question *question; /* of `query` */
    /* The runs that were asked for. `query` has the old ones instead if only they can answer it. */
    const char *new_run;
    struct profdb_output_file file;
    struct profdb_output output; /* to that file */
    struct profdb_intern notes;  /* each once, in order of arrival */
};

typedef profdb_error *profdb_job_writer(struct profdb_job *job);

profdb_job_writer profdb_export_callgrind, profdb_export_chrome, profdb_export_csv,
    profdb_export_dot, profdb_export_folded, profdb_export_html, profdb_export_json,
    profdb_export_pprof, profdb_export_svg;

typedef profdb_error *profdb_job_report(profdb *db, const struct profdb_query *query,
                                        profdb_result **result);

profdb_error *profdb_job_add_notes(struct profdb_job *job, const profdb_result *result);

/* Runs a report, and keeps its notes. */
profdb_error *profdb_job_ask(struct profdb_job *job, profdb_job_report *report,
                             const struct profdb_query *query, profdb_result **result);

/* Adds a note, formatted as by printf, unless the job has it already. */
#define PROFDB_JOB_NOTE(job, ...) profdb_intern_printf(&(job)->notes, __VA_ARGS__)

/* The frame above every stack of a tree that has estimates, in formats whose readers show no other
 * mark. A mark on single frames would split a function in two. */
#define PROFDB_ESTIMATED_ROOT "(estimated)"

/* Says whether the query's tree has an estimate, and if so adds a note about that frame. */
profdb_error *profdb_job_find_estimates(struct profdb_job *job, const struct profdb_query *query,
                                        bool *found);

/* The database's file name. Exports get shared, so they do not name its folder. */
const char *profdb_job_database(const struct profdb_job *job);

/* Appends what starts a picture's heading: "parse in app.pdb: ". */
void profdb_job_append_subject(const struct profdb_job *job, struct profdb_buffer *out);

/* Takes an error over. If it says only that a metric cannot answer the query, it becomes a note. */
profdb_error *profdb_job_leave_out(struct profdb_job *job, const char *metric, profdb_error *why);

/* Fills an empty table with the metrics to write in a format that holds several, the default
 * first. That is all that can answer the query, unless it names one or cuts by cost. */
profdb_error *profdb_job_metrics(struct profdb_job *job, struct profdb_intern *metrics);

/* A boolean column of the current row, such as "self_estimated". */
static inline bool profdb_job_flag(const profdb_result *result, const char *column)
{
    return profdb_result_value(result, column).integer;
}

static inline bool profdb_job_is_negative(int64_t cost)
{
    return cost < 0 && cost != PROFDB_UNKNOWN;
}

/* For a format that has no negative costs: says that such costs, with this sum, were left out of
 * the tree. A sum of 0 needs no note. */
profdb_error *profdb_job_note_negative(struct profdb_job *job, const profdb_result *tree,
                                       int64_t sum);

/* The function, file or library of a row. All that cuts leave out is one function, "(others)". */
struct profdb_identity profdb_job_identity(const struct profdb_row *row);

/* Gives the number of a row's identity, by which the rows of different reports are matched. */
profdb_error *profdb_job_add_function(struct profdb_function_table *functions,
                                      const struct profdb_row *row, uint32_t *function);

/* Appends "parse (app.py:12)", which importers take apart again, or the name if it has no file. */
void profdb_job_append_name(struct profdb_buffer *out, struct profdb_identity function);
