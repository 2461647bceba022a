/* The merged tree as nested JSON. The outermost object stands for the whole scope.
 *
 *     {"metric":"wall","unit":"ns","total":70,"children":[
 *     {"name":"f","calls":2,"self":22,"total":70,"children":[]}],"notes":[]}
 */
#include "base/json_writer.h"
#include "export/job.h"
#include "render/render.h"

/* Leaves the object open, inside its array of children. */
static void open_node(struct profdb_buffer *json, const struct profdb_summary *summary,
                      const struct profdb_row *row)
{
    char separator = '{';
    for (size_t i = 0; i < summary->column_count; i++) {
        const struct profdb_value *value = &row->values[i];
        bool unmarked = value->type == PROFDB_BOOLEAN && !value->integer;
        if (unmarked || strcmp(summary->columns[i].name, "depth") == 0)
            continue;
        profdb_buffer_printf(json, "%c\"%s\":", separator, summary->columns[i].name);
        profdb_render_value(json, value);
        separator = ',';
    }
    profdb_buffer_puts(json, ",\"children\":[");
}

profdb_error *profdb_export_json(struct profdb_job *job)
{
    PROFDB_AUTO(result) profdb_result *tree = NULL;
    PROFDB_TRY(profdb_job_ask(job, profdb_report_tree, &job->query, &tree));
    const struct profdb_summary *summary = profdb_result_summary(tree);
    struct profdb_buffer *json = &job->output.text;
    profdb_json_put_key(json, profdb_text_of("metric"));
    profdb_json_quote(json, profdb_text_of(summary->metric));
    profdb_json_put_key(json, profdb_text_of("unit"));
    profdb_json_quote(json, profdb_text_of(summary->unit));
    profdb_json_put_key(json, profdb_text_of("total"));
    profdb_job_append_integer(json, summary->total);
    profdb_buffer_puts(json, ",\"children\":[");

    int64_t open = 0;
    profdb_error *error;
    for (const struct profdb_row *row; profdb_job_row(tree, &row, &error); open++) {
        bool has_elder = open > row->depth;
        for (; open > row->depth; open--)
            profdb_buffer_puts(json, "]}");
        profdb_buffer_puts(json, has_elder ? ",\n" : "\n");
        open_node(json, summary, row);
        PROFDB_TRY(profdb_output_drain(&job->output));
    }
    for (; open > 0; open--)
        profdb_buffer_puts(json, "]}");
    profdb_buffer_puts(json, "],\"notes\":");
    profdb_job_append_notes(job, json);
    profdb_buffer_puts(json, "}\n");
    return error;
}
