/* The HTML report: web/report.html, with the files that it links to and the profile put in it. */
#include "export/page.h"

#include "query/options.h"
#include "web.h"

#include <inttypes.h>

enum {
    LONGEST_TEXT = 400, /* bytes */
    MOST_SELECTORS_SHOWN = 8,
};

static const struct {
    const char *link; /* as report.html has it */
    const char *tag;
    const char *text;
} linked_files[] = {
    {"<link rel=\"stylesheet\" href=\"report.css\" />", "style", profdb_web_report_css},
    {"<script src=\"text.js\"></script>", "script", profdb_web_text_js},
    {"<script src=\"trees.js\"></script>", "script", profdb_web_trees_js},
    {"<script src=\"controls.js\"></script>", "script", profdb_web_controls_js},
    {"<script src=\"colours.js\"></script>", "script", profdb_web_colours_js},
    {"<script src=\"flame.js\"></script>", "script", profdb_web_flame_js},
    {"<script src=\"tables.js\"></script>", "script", profdb_web_tables_js},
    {"<script src=\"parameters.js\"></script>", "script", profdb_web_parameters_js},
    {"<script src=\"report.js\"></script>", "script", profdb_web_report_js},
};

static const char profile_element[] = "<script id=\"profile\" type=\"application/json\">";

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

static profdb_error *make_profile(struct profdb_job *job, struct profdb_buffer *json)
{
    struct profdb_query query = job->query;
    query.depth = 0;
    query.limit = 1;
    PROFDB_AUTO(result) profdb_result *top = NULL;
    PROFDB_TRY(profdb_report_top(job->db, &query, &top));
    const struct profdb_summary *summary = profdb_result_summary(top);

    profdb_page_put_string(json, "database", profdb_job_database(job));
    profdb_page_put_string(json, "selector", query.selector);
    profdb_page_put_string(json, "base", job->options.base);
    add_options(json, job);
    profdb_page_put_string(json, "metric", summary->metric);
    profdb_page_put_string(json, "unit", summary->unit);
    profdb_json_put_integer(json, "total", summary->total);
    profdb_json_put_integer(json, "firstLevel", query.by);
    profdb_json_put_array(json, "buckets");
    profdb_page_add_buckets(json);
    profdb_json_end_array(json);
    profdb_json_put_array(json, "levels");
    for (enum profdb_level by = PROFDB_BY_FUNCTION; by <= PROFDB_BY_LIBRARY; by++)
        PROFDB_TRY(profdb_page_add_level(job, by, json));
    profdb_json_end_array(json);
    profdb_json_put_array(json, "notes");
    for (uint32_t i = 0; i < profdb_intern_count(&job->notes); i++)
        profdb_page_put_string(json, NULL, profdb_intern_text(&job->notes, i).data);
    profdb_json_end_array(json);
    profdb_json_end_object(json);
    return profdb_buffer_check(json);
}

static void write_line(struct profdb_buffer *out, struct profdb_text line,
                       struct profdb_text profile)
{
    for (size_t i = 0; i < PROFDB_COUNT(linked_files); i++) {
        if (profdb_text_is(profdb_text_trim(line), linked_files[i].link)) {
            profdb_buffer_printf(out, "<%s>\n%s</%s>\n", linked_files[i].tag, linked_files[i].text,
                                 linked_files[i].tag);
            return;
        }
    }
    struct profdb_text indent;
    if (profdb_text_split(line, profile_element, &indent, &line)) {
        profdb_buffer_puts(out, profile_element);
        profdb_buffer_append(out, profile);
    }
    profdb_buffer_append(out, line);
    profdb_buffer_put(out, '\n');
}

profdb_error *profdb_export_html(struct profdb_job *job)
{
    PROFDB_AUTO(buffer) struct profdb_buffer profile = {0};
    PROFDB_TRY(make_profile(job, &profile));
    struct profdb_text rest = profdb_text_trim(profdb_text_of(profdb_web_report_html));
    for (struct profdb_text line; profdb_text_field(&rest, '\n', &line);)
        write_line(&job->output.text, line, profdb_buffer_text(&profile));
    return NULL;
}
