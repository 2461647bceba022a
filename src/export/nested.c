/* The merged tree as nested JSON. The outermost object stands for the whole scope.
 *
 *     {"metric":"wall","unit":"ns","total":70,"children":[
 *     {"name":"f","calls":2,"self":22,"total":70,"children":[]}],"notes":[]}
 */
#include "export/job.h"
#include "render/render.h"

/* Ends the array of children and the object of each open node that is at `depth` or deeper. */
static void close_nodes(struct profdb_buffer *json, int64_t open, int64_t depth)
{
    for (; open > depth; open--) {
        profdb_json_end_array(json);
        profdb_json_end_object(json);
    }
}

profdb_error *profdb_export_json(struct profdb_job *job)
{
    PROFDB_AUTO(result) profdb_result *tree = NULL;
    PROFDB_TRY(profdb_job_ask(job, profdb_report_tree, &job->query, &tree));
    const struct profdb_summary *summary = profdb_result_summary(tree);
    struct profdb_buffer *json = &job->output.text;
    profdb_json_put_string(json, "metric", summary->metric);
    profdb_json_put_string(json, "unit", summary->unit);
    profdb_json_put_integer(json, "total", summary->total);
    profdb_json_put_array(json, "children");

    int64_t open = 0;
    for (PROFDB_EACH_ROW(row, tree)) {
        close_nodes(json, open, row->depth);
        profdb_json_put_line(json, open == row->depth);
        profdb_render_open_row(json, summary, row, "depth");
        profdb_json_put_array(json, "children");
        PROFDB_TRY(profdb_output_flush_if_full(&job->output));
        open = row->depth + 1;
    }
    close_nodes(json, open, 0);
    profdb_json_end_array(json);
    profdb_render_end_with_notes(json, summary);
    profdb_buffer_put(json, '\n');
    return NULL;
}
