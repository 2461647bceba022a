#include "export/job.h"

#include "base/json_writer.h"
#include "render/units.h"

static profdb_error *keep_note(struct profdb_job *job, const char *note)
{
    uint32_t id;
    return profdb_intern_add(&job->notes, profdb_text_of(note), &id);
}

profdb_error *profdb_job_keep_notes(struct profdb_job *job, const profdb_result *result)
{
    const struct profdb_summary *summary = profdb_result_summary(result);
    for (size_t i = 0; i < summary->note_count; i++)
        PROFDB_TRY(keep_note(job, summary->notes[i]));
    return NULL;
}

profdb_error *profdb_job_ask(struct profdb_job *job, profdb_job_report *report,
                             const struct profdb_query *query, profdb_result **result)
{
    PROFDB_AUTO(result) profdb_result *answer = NULL;
    PROFDB_TRY(report(job->db, query, &answer));
    PROFDB_TRY(profdb_job_keep_notes(job, answer));
    *result = PROFDB_MOVE(answer);
    return NULL;
}

profdb_error *profdb_job_note(struct profdb_job *job, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *note;
    int length = vasprintf(&note, format, arguments);
    va_end(arguments);
    if (length < 0)
        return profdb_error_no_memory();
    profdb_error *error = keep_note(job, note);
    free(note);
    return error;
}

profdb_error *profdb_job_find_estimates(struct profdb_job *job, const struct profdb_query *query,
                                        bool *found)
{
    *found = false;
    if (job->question->dataset.kind != PROFDB_RUN_GRAPH)
        return NULL;
    PROFDB_AUTO(result) profdb_result *tree = NULL;
    PROFDB_TRY(profdb_report_tree(job->db, query, &tree));
    profdb_error *error = NULL;
    for (const struct profdb_row *row; !*found && profdb_job_row(tree, &row, &error);)
        *found = row->estimated || profdb_job_self_estimated(tree);
    if (!*found)
        return error;
    return keep_note(job, "the run records no stacks, so these are estimates, and each starts "
                          "with " PROFDB_ESTIMATED_ROOT);
}

void profdb_job_append_notes(const struct profdb_job *job, struct profdb_buffer *json)
{
    profdb_buffer_put(json, '[');
    for (uint32_t i = 0; i < profdb_intern_count(&job->notes); i++) {
        profdb_buffer_puts(json, i ? "," : "");
        profdb_json_quote(json, profdb_intern_text(&job->notes, i));
    }
    profdb_buffer_put(json, ']');
}

const char *profdb_job_database(const struct profdb_job *job)
{
    const char *slash = strrchr(job->db->path, '/');
    return slash ? slash + 1 : job->db->path;
}

void profdb_job_append_heading(const struct profdb_job *job, const struct profdb_summary *summary,
                               struct profdb_buffer *out)
{
    if (job->query.selector)
        profdb_buffer_printf(out, "%s in ", job->query.selector);
    profdb_buffer_printf(out, "%s: ", profdb_job_database(job));
    profdb_units_cost(out, summary->total, summary->unit);
    profdb_buffer_printf(out, " %s", summary->metric);
}

profdb_error *profdb_job_metrics(struct profdb_job *job, struct profdb_intern *metrics)
{
    const struct profdb_dataset *dataset = &job->question->dataset;
    if (!job->query.metric) {
        PROFDB_TRY(profdb_metric_names(job->db, &dataset->runs, metrics));
        if (profdb_intern_count(metrics) == 1 || !(job->query.min || job->query.limit))
            return NULL;
        PROFDB_TRY(profdb_job_note(job, "the cut was made by %s, so no other metric is written",
                                   dataset->metric.name));
        profdb_intern_cleanup(metrics);
    }
    uint32_t id;
    return profdb_intern_add(metrics, profdb_text_of(dataset->metric.name), &id);
}

/* By hand, because printf takes most of the time of an export of single calls. */
void profdb_job_append_integer(struct profdb_buffer *out, int64_t number)
{
    if (number == PROFDB_UNKNOWN) {
        profdb_buffer_puts(out, "null");
        return;
    }
    char digits[20], *end = digits + sizeof digits, *at = end;
    int64_t rest = number < 0 ? -number : number;
    do
        *--at = (char)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0)
        *--at = '-';
    profdb_buffer_append(out, profdb_text_between(at, end));
}
