/* The profile that the HTML report carries. */
#include "export/page.h"

#include "query/options.h"

#include <inttypes.h>

enum {
    LONGEST_TEXT = 400, /* bytes */
    MOST_SELECTORS_SHOWN = 8,
    MOST_METRICS = 6,
};

void profdb_page_put_string(struct profdb_buffer *json, const char *key, const char *text)
{
    if (!text) {
        profdb_json_put_string(json, key, NULL);
        return;
    }
    profdb_json_start_value(json, key);
    size_t length = strnlen(text, LONGEST_TEXT);
    while (length && (text[length] & 0xc0) == 0x80)
        length--;
    PROFDB_AUTO(buffer) struct profdb_buffer quoted = {0};
    profdb_json_quote(&quoted, (struct profdb_text){text, length});
    if (text[length]) {
        profdb_buffer_truncate(&quoted, quoted.length - 1);
        profdb_buffer_puts(&quoted, "…\"");
    }
    struct profdb_text rest = profdb_buffer_text(&quoted);
    for (struct profdb_text before; profdb_text_split(rest, "<", &before, &rest);) {
        profdb_buffer_append(json, before);
        profdb_buffer_puts(json, "\\u003c");
    }
    profdb_buffer_append(json, rest);
    json->failed |= quoted.failed;
}

/* Lists the options that chose the data, as they would be typed. The page shows the selector, the
 * metric and the cut elsewhere. */
static void add_options(struct profdb_buffer *json, const struct profdb_job *job)
{
    struct profdb_query query = job->query;
    query.selector = query.metric = query.min = NULL;
    /* The latest run may be another when the page is read. */
    char latest[32];
    snprintf(latest, sizeof latest, "id:%" PRId64, job->question->dataset.runs.items[0].id);
    query.run = query.run ? query.run : latest;

    profdb_json_put_array(json, "options");
    const struct profdb_option *option;
    for (size_t i = 0; (option = profdb_option_at("report", i)); i++) {
        char word[64];
        snprintf(word, sizeof word, "--%s", option->name);
        for (char *underscore; (underscore = strchr(word, '_'));)
            *underscore = '-';
        const char *value;
        for (size_t n = 0;
             n <= MOST_SELECTORS_SHOWN && (value = profdb_options_text(&query, option, n)); n++) {
            profdb_json_put_string(json, NULL, word);
            if (option->type != PROFDB_OPTION_FLAG)
                profdb_page_put_string(json, NULL, n < MOST_SELECTORS_SHOWN ? value : "…");
        }
    }
    profdb_json_end_array(json);
}

/* `share` is the metric's part of every budget. */
static profdb_error *add_metric(struct profdb_job *job, const char *metric, double share,
                                struct profdb_buffer *json)
{
    struct profdb_page_level level = {job, job->query, json, .share = share};
    level.query.metric = metric ?: job->query.metric;
    struct profdb_query query = level.query;
    query.depth = 0;
    query.limit = 1;
    PROFDB_AUTO(result) profdb_result *top = NULL;
    PROFDB_TRY(profdb_report_top(job->db, &query, &top));
    const struct profdb_summary *summary = profdb_result_summary(top);

    profdb_json_put_object(json, NULL);
    profdb_page_put_string(json, "name", summary->metric);
    profdb_page_put_string(json, "unit", summary->unit);
    profdb_json_put_integer(json, "total", summary->total);
    profdb_json_put_array(json, "levels");
    for (level.query.by = PROFDB_BY_FUNCTION; level.query.by <= PROFDB_BY_LIBRARY; level.query.by++)
        PROFDB_TRY(profdb_page_add_level(level));
    profdb_json_end_array(json);
    profdb_json_end_object(json);
    return NULL;
}

/* The page opens on the first metric, which gets at least half of the room. */
static profdb_error *add_metrics(struct profdb_job *job, struct profdb_buffer *json)
{
    PROFDB_AUTO(intern) struct profdb_intern metrics = {0};
    PROFDB_TRY(profdb_job_metrics(job, &metrics));
    size_t count = MIN(profdb_intern_count(&metrics), MOST_METRICS);
    if (count < profdb_intern_count(&metrics))
        PROFDB_TRY(PROFDB_JOB_NOTE(
            job, "the page has the first %d metrics; --metric chooses another", MOST_METRICS));
    profdb_json_put_array(json, "metrics");
    PROFDB_TRY(add_metric(job, NULL, count > 1 ? 0.5 : 1, json));
    for (uint32_t i = 1; i < count; i++) {
        const char *metric = profdb_intern_text(&metrics, i).data;
        size_t start = json->length;
        profdb_error *error = add_metric(job, metric, 0.5 / (double)(count - 1), json);
        if (!error)
            continue;
        /* The old side of a comparison may lack the metric. */
        profdb_buffer_truncate(json, start);
        PROFDB_TRY(profdb_job_leave_out(job, metric, error));
    }
    profdb_json_end_array(json);
    return NULL;
}

profdb_error *profdb_export_html(struct profdb_job *job)
{
    PROFDB_AUTO(buffer) struct profdb_buffer json = {0};
    if (job->query.run != job->new_run)
        PROFDB_TRY(PROFDB_JOB_NOTE(job, "only the old runs have this selection, so every view but "
                                        "Changes shows them"));
    profdb_page_put_string(&json, "database", profdb_job_database(job));
    profdb_page_put_string(&json, "selector", job->query.selector);
    profdb_page_put_string(&json, "base", job->options.base);
    add_options(&json, job);
    profdb_json_put_integer(&json, "firstLevel", job->query.by);
    profdb_json_put_array(&json, "buckets");
    profdb_page_add_buckets(&json);
    profdb_json_end_array(&json);
    PROFDB_TRY(add_metrics(job, &json));
    profdb_json_put_array(&json, "notes");
    for (uint32_t i = 0; i < profdb_intern_count(&job->notes); i++)
        profdb_page_put_string(&json, NULL, profdb_intern_text(&job->notes, i).data);
    profdb_json_end_array(&json);
    profdb_json_end_object(&json);
    PROFDB_TRY(profdb_buffer_check(&json));
    profdb_page_write(&job->output.text, profdb_buffer_text(&json), NULL);
    return NULL;
}
