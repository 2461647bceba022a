/* profdb_export: checks the question, opens the output, and hands both to a format's writer. */
#include "export/job.h"
#include "query/options.h"

#include <unistd.h>

/* The options that a format has no use for. */
#define NOT_OF_TREES "limit"
#define NOT_OF_CALLS "by split fold_recursion merge_templates limit"

static const struct format {
    const char *title;
    profdb_job_writer *write;
    const char *refused;
} formats[] = {
    [PROFDB_EXPORT_JSON] = {"a json export", profdb_export_json, ""},
    [PROFDB_EXPORT_CALLGRIND] = {"a callgrind export", profdb_export_callgrind, NOT_OF_TREES},
    [PROFDB_EXPORT_FOLDED] = {"a folded export", profdb_export_folded, NOT_OF_TREES},
    [PROFDB_EXPORT_PPROF] = {"a pprof export", profdb_export_pprof, NOT_OF_TREES},
    [PROFDB_EXPORT_CHROME] = {"a chrome export", profdb_export_chrome, NOT_OF_CALLS},
    [PROFDB_EXPORT_CSV] = {"a csv export", profdb_export_csv, NOT_OF_CALLS},
    [PROFDB_EXPORT_DOT] = {"a dot export", profdb_export_dot, "split fold_recursion depth"},
    [PROFDB_EXPORT_SVG] = {"an svg export", profdb_export_svg, NOT_OF_TREES},
    [PROFDB_EXPORT_HTML] = {"the HTML report", profdb_export_html, NOT_OF_TREES},
};

static void profdb_job_cleanup(struct profdb_job *job)
{
    profdb_question_free(job->question);
    profdb_output_cleanup(&job->output);
    profdb_output_file_cleanup(&job->file);
    profdb_intern_cleanup(&job->notes);
}

static profdb_error *check_options(const struct profdb_export_options *options)
{
    if ((size_t)options->format >= PROFDB_COUNT(formats))
        return PROFDB_BAD_USAGE("there is no export format %d", (int)options->format);
    if (!options->path == !options->stream)
        return PROFDB_BAD_USAGE("an export needs either a path or a stream");
    if (options->base && options->format != PROFDB_EXPORT_HTML)
        return PROFDB_BAD_USAGE("only the HTML report compares runs");
    return NULL;
}

/* A comparison may be about a function that has gone, which only the old runs have. */
static profdb_error *open_question(struct profdb_job *job)
{
    job->new_run = job->query.run;
    PROFDB_AUTO(error)
    profdb_error *error = profdb_question_open(job->db, &job->query, NULL, &job->question);
    if (!job->options.base || profdb_error_code(error) != PROFDB_ERROR_NOT_FOUND)
        return PROFDB_MOVE(error);
    job->query.run = job->options.base;
    PROFDB_AUTO(error)
    profdb_error *again = profdb_question_open(job->db, &job->query, NULL, &job->question);
    return again ? PROFDB_MOVE(error) : NULL;
}

profdb_error *profdb_export(profdb *db, const struct profdb_query *query,
                            const struct profdb_export_options *options)
{
    PROFDB_AUTO(job) struct profdb_job job = {.db = db};
    PROFDB_TRY(PROFDB_READ_OPTIONS(&job.query, query));
    PROFDB_TRY(PROFDB_READ_OPTIONS(&job.options, options));
    PROFDB_TRY(check_options(&job.options));
    job.query.size = sizeof job.query;
    const struct format *format = &formats[job.options.format];
    PROFDB_TRY(profdb_options_refuse(&job.query, format->refused, format->title));
    PROFDB_TRY(profdb_options_check(
        &job.query, job.options.format == PROFDB_EXPORT_HTML ? "report" : "export"));
    PROFDB_AUTO(transaction) struct profdb_transaction reading = {0};
    PROFDB_TRY(profdb_transaction_read(db, &reading));
    db->task.progress.done = db->task.progress.total = 0;
    PROFDB_TRY(profdb_task_report(&db->task));
    PROFDB_TRY(open_question(&job));

    PROFDB_TRY(job.options.path ? profdb_output_file_open(&job.file, db, job.options.path)
                                : profdb_output_file_borrow(&job.file, db, job.options.stream));
    profdb_output_open(&job.output, job.file.stream, job.file.name, db);
    job.output.terminal = isatty(fileno(job.file.stream));
    if (job.options.format == PROFDB_EXPORT_PPROF && job.output.terminal)
        return PROFDB_BAD_USAGE("%s is binary; send it to a file, not to a terminal",
                                format->title);
    PROFDB_TRY(format->write(&job));
    profdb_transaction_cleanup(&reading);
    PROFDB_TRY(profdb_output_finish(&job.output));
    PROFDB_TRY(profdb_output_file_commit(&job.file));
    for (uint32_t i = 0; job.options.on_note && i < profdb_intern_count(&job.notes); i++)
        job.options.on_note(job.options.context, profdb_intern_text(&job.notes, i).data);
    return NULL;
}
