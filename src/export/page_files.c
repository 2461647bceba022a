/* The page of the HTML report and of the explorer: web/report.html, with the files that it links to
 * and a profile put in it. */
#include "export/page.h"

#include "web.h"

#include <ctype.h>

#define SCRIPT(name)                                                               \
    {                                                                              \
        "<script src=\"" #name ".js\"></script>", "script", profdb_web_##name##_js \
    }

static const struct {
    const char *link; /* as report.html has it */
    const char *tag;
    const char *text;
} linked_files[] = {
    {"<link rel=\"stylesheet\" href=\"report.css\" />", "style", profdb_web_report_css},
    SCRIPT(text),
    SCRIPT(controls),
    SCRIPT(grid),
    SCRIPT(colours),
    SCRIPT(trees),
    SCRIPT(regroup),
    SCRIPT(address),
    SCRIPT(questions),
    SCRIPT(panel),
    SCRIPT(server),
    SCRIPT(file),
    SCRIPT(flame),
    SCRIPT(timeline),
    SCRIPT(tables),
    SCRIPT(charts),
    SCRIPT(parameters),
    SCRIPT(calls),
    SCRIPT(history),
    SCRIPT(selector),
    SCRIPT(search),
    SCRIPT(toolbar),
    SCRIPT(picture),
    SCRIPT(details),
    SCRIPT(page),
};

static const char profile_element[] = "<script id=\"profile\" type=\"application/json\">";
static const char policy_comment[] = "<!-- policy -->";

/* A server sends a stricter one, which lets the page ask it questions. */
static const char file_policy[] =
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
    "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\" />\n";

static void write_line(struct profdb_buffer *out, struct profdb_text line,
                       struct profdb_text profile, const char *nonce)
{
    if (profdb_text_is(profdb_text_trim(line), policy_comment)) {
        profdb_buffer_puts(out, nonce ? "" : file_policy);
        return;
    }
    for (size_t i = 0; i < PROFDB_COUNT(linked_files); i++) {
        if (profdb_text_is(profdb_text_trim(line), linked_files[i].link)) {
            profdb_buffer_printf(out, "<%s", linked_files[i].tag);
            if (nonce)
                profdb_buffer_printf(out, " nonce=\"%s\"", nonce);
            profdb_buffer_printf(out, ">\n%s</%s>\n", linked_files[i].text, linked_files[i].tag);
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

void profdb_page_write(struct profdb_buffer *out, struct profdb_text profile, const char *nonce)
{
    struct profdb_text rest = profdb_text_trim(profdb_text_of(profdb_web_report_html));
    for (struct profdb_text line; profdb_text_field(&rest, '\n', &line);)
        write_line(out, line, profile, nonce);
}

profdb_error *profdb_explorer_page(profdb *db, const char *nonce, FILE *out)
{
    if (!db || !nonce || !out)
        return PROFDB_BAD_USAGE("the explorer's page needs a database, a nonce and a stream");
    for (const char *at = nonce; *at; at++)
        if (!isalnum((unsigned char)*at))
            return PROFDB_BAD_USAGE("a nonce must be of letters and digits");
    PROFDB_AUTO(buffer) struct profdb_buffer profile = {0};
    profdb_page_put_string(&profile, "database", db->path);
    profdb_json_end_object(&profile);
    PROFDB_TRY(profdb_buffer_check(&profile));
    PROFDB_AUTO(output) struct profdb_output output = {0};
    profdb_output_open(&output, out, "the page", db);
    profdb_page_write(&output.text, profdb_buffer_text(&profile), nonce);
    return profdb_output_finish(&output);
}
