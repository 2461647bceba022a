/* The HTML report: web/report.html, with the files that it links to and the profile put in it. */
#include "export/page.h"

#include "base/json_writer.h"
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

void profdb_page_quote(struct profdb_buffer *json, const char *text)
{
    if (!text) {
        profdb_buffer_puts(json, "null");
        return;
    }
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

static void add_text(struct profdb_buffer *json, const char *key, const char *text)
{
    profdb_json_put_key(json, profdb_text_of(key));
    profdb_page_quote(json, text);
}

static void add_word(struct profdb_buffer *json, const char *word)
{
    profdb_page_separate(json);
    profdb_page_quote(json, word);
}

static void add_option(struct profdb_buffer *json, const char *option, const char *value)
{
    if (value) {
        add_word(json, option);
        add_word(json, value);
    }
}

static void add_repeated(struct profdb_buffer *json, const char *option, const char *const *values)
{
    for (size_t i = 0; values && i <= MOST_SELECTORS_SHOWN && values[i]; i++)
        add_option(json, option, i < MOST_SELECTORS_SHOWN ? values[i] : "…");
}

static void add_options(struct profdb_buffer *json, const struct profdb_job *job)
{
    const struct profdb_query *query = &job->query;
    profdb_buffer_puts(json, ",\"options\":[");
    add_option(json, "--run", query->run);
    if (!query->run) /* "the latest" will not mean the same when the page is read */
        profdb_buffer_printf(json, "\"--run\",\"%" PRId64 "\"",
                             job->question->dataset.runs.items[0].id);
    add_option(json, "--thread", query->thread);
    add_option(json, "--from", query->from);
    add_option(json, "--to", query->to);
    add_repeated(json, "--under", query->under);
    add_repeated(json, "--exclude", query->exclude);
    add_repeated(json, "--hide", query->hide);
    add_option(json, "--split", query->split);
    if (query->fold_recursion)
        add_word(json, "--fold-recursion");
    profdb_buffer_put(json, ']');
}

static profdb_error *add_total(struct profdb_buffer *json, struct profdb_job *job)
{
    struct profdb_query query = job->query;
    query.depth = 0;
    query.limit = 1;
    PROFDB_AUTO(result) profdb_result *top = NULL;
    PROFDB_TRY(profdb_report_top(job->db, &query, &top));
    const struct profdb_summary *summary = profdb_result_summary(top);
    add_text(json, "metric", summary->metric);
    add_text(json, "unit", summary->unit);
    profdb_json_put_key(json, profdb_text_of("total"));
    profdb_job_append_integer(json, summary->total);
    return NULL;
}

static profdb_error *make_profile(struct profdb_job *job, struct profdb_buffer *json)
{
    add_text(json, "database", profdb_job_database(job));
    add_text(json, "selector", job->query.selector);
    add_text(json, "base", job->options.base);
    add_options(json, job);
    PROFDB_TRY(add_total(json, job));
    profdb_buffer_printf(json, ",\"firstLevel\":%d,\"buckets\":[", (int)job->query.by);
    profdb_page_add_buckets(json);
    profdb_buffer_puts(json, "],\"levels\":[");
    for (enum profdb_level by = PROFDB_BY_FUNCTION; by <= PROFDB_BY_LIBRARY; by++) {
        profdb_page_separate(json);
        PROFDB_TRY(profdb_page_add_level(job, by, json));
    }
    profdb_buffer_puts(json, "],\"notes\":[");
    for (uint32_t i = 0; i < profdb_intern_count(&job->notes); i++)
        add_word(json, profdb_intern_text(&job->notes, i).data);
    profdb_buffer_puts(json, "]}");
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
