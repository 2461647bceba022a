#include "export/job.h"

#include "render/human_numbers.h"

#include <inttypes.h>

profdb_error *profdb_job_add_notes(struct profdb_job *job, const profdb_result *result)
{
    const struct profdb_summary *summary = profdb_result_summary(result);
    for (size_t i = 0; i < summary->note_count; i++)
        PROFDB_TRY(PROFDB_JOB_NOTE(job, "%s", summary->notes[i]));
    return NULL;
}

profdb_error *profdb_job_ask(struct profdb_job *job, profdb_job_report *report,
                             const struct profdb_query *query, profdb_result **result)
{
    PROFDB_AUTO(result) profdb_result *answer = NULL;
    PROFDB_TRY(report(job->db, query, &answer));
    /* That the selection has no cost in a further metric needs no explanation. */
    const struct profdb_summary *summary = profdb_result_summary(answer);
    if (summary->total || !query->metric ||
        !strcmp(query->metric, job->question->dataset.metric.name))
        PROFDB_TRY(profdb_job_add_notes(job, answer));
    *result = PROFDB_MOVE(answer);
    return NULL;
}

profdb_error *profdb_job_note_negative(struct profdb_job *job, const profdb_result *tree,
                                       int64_t sum)
{
    const struct profdb_summary *summary = profdb_result_summary(tree);
    if (!sum)
        return NULL;
    PROFDB_AUTO(buffer) struct profdb_buffer cost = {0};
    profdb_human_cost(&cost, sum, summary->unit);
    PROFDB_TRY(profdb_buffer_check(&cost));
    return PROFDB_JOB_NOTE(job,
                           "this format has no negative costs, so %s of %s is left out; a pprof or "
                           "json export keeps it",
                           cost.data, summary->metric);
}

profdb_error *profdb_job_find_estimates(struct profdb_job *job, const struct profdb_query *query,
                                        bool *found)
{
    *found = false;
    if (job->question->dataset.kind != PROFDB_RUN_GRAPH)
        return NULL;
    PROFDB_AUTO(result) profdb_result *tree = NULL;
    PROFDB_TRY(profdb_report_tree(job->db, query, &tree));
    for (PROFDB_EACH_ROW(row, tree))
        *found |= row->estimated || profdb_job_flag(tree, "self_estimated");
    if (!*found)
        return NULL;
    return PROFDB_JOB_NOTE(job,
                           "the run records no stacks, so these are estimates, and each starts "
                           "with " PROFDB_ESTIMATED_ROOT);
}

const char *profdb_job_database(const struct profdb_job *job)
{
    const char *slash = strrchr(job->db->path, '/');
    return slash ? slash + 1 : job->db->path;
}

void profdb_job_append_subject(const struct profdb_job *job, struct profdb_buffer *out)
{
    if (job->query.selector)
        profdb_buffer_printf(out, "%s in ", job->query.selector);
    profdb_buffer_printf(out, "%s: ", profdb_job_database(job));
}

profdb_error *profdb_job_leave_out(struct profdb_job *job, const char *metric, profdb_error *why)
{
    enum profdb_code code = profdb_error_code(why);
    if (code != PROFDB_ERROR_NOT_FOUND && code != PROFDB_ERROR_UNAVAILABLE)
        return why;
    /* The remedy that follows the reason is for someone who chose that metric. */
    PROFDB_AUTO(error) profdb_error *error = why;
    const char *message = profdb_error_message(error);
    return PROFDB_JOB_NOTE(job, "%s is left out: %.*s", metric, (int)strcspn(message, ";"),
                           message);
}

/* A sampled metric beside the calls cannot answer a condition on their durations, for one. */
static profdb_error *offer_metric(struct profdb_job *job, struct profdb_text name,
                                  struct profdb_intern *metrics)
{
    PROFDB_AUTO(question) struct profdb_question *question = NULL;
    struct profdb_query query = job->query;
    query.metric = name.data;
    profdb_error *error = profdb_question_open(job->db, &query, NULL, &question);
    return error ? profdb_job_leave_out(job, name.data, error)
                 : profdb_intern_add(metrics, name, NULL);
}

profdb_error *profdb_job_metrics(struct profdb_job *job, struct profdb_intern *metrics)
{
    const struct profdb_dataset *dataset = &job->question->dataset;
    PROFDB_AUTO(intern) struct profdb_intern all = {0};
    if (!job->query.metric && !job->query.sum)
        PROFDB_TRY(profdb_metric_names(job->db, &dataset->runs, &all));
    PROFDB_TRY(profdb_intern_add(metrics, profdb_text_of(dataset->metric.name), NULL));
    if (profdb_intern_count(&all) > 1 && (job->query.min || job->query.limit))
        return PROFDB_JOB_NOTE(job, "the cut was made by %s, so no other metric is written",
                               dataset->metric.name);
    for (uint32_t i = 0; i < profdb_intern_count(&all); i++)
        if (!profdb_text_is(profdb_intern_text(&all, i), dataset->metric.name))
            PROFDB_TRY(offer_metric(job, profdb_intern_text(&all, i), metrics));
    return NULL;
}

struct profdb_identity profdb_job_identity(const struct profdb_row *row)
{
    return row->others ? (struct profdb_identity){.name = profdb_text_of("(others)")}
                       : profdb_identity_of_row(row);
}

profdb_error *profdb_job_add_function(struct profdb_function_table *functions,
                                      const struct profdb_row *row, uint32_t *function)
{
    struct profdb_identity identity = profdb_job_identity(row);
    return profdb_function_table_add(functions, &identity, function);
}

void profdb_job_append_name(struct profdb_buffer *out, struct profdb_identity function)
{
    profdb_buffer_append(out, function.name);
    if (function.file.length)
        profdb_buffer_printf(out, " (%s:%" PRId64 ")", function.file.data, function.line);
}
