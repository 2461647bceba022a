#include "render/render.h"

#include "query/result.h"
#include "render/flame_graph.h"
#include "render/preview.h"

profdb_error *profdb_render_write(struct profdb_render *render)
{
    PROFDB_TRY(profdb_buffer_check(&render->line));
    PROFDB_TRY(profdb_buffer_check(&render->scratch));
    profdb_buffer_append(&render->output.text, profdb_buffer_text(&render->line));
    profdb_buffer_clear(&render->line);
    return profdb_output_flush_if_full(&render->output);
}

static void profdb_render_cleanup(struct profdb_render *render)
{
    profdb_output_cleanup(&render->output);
    profdb_buffer_cleanup(&render->line);
    profdb_buffer_cleanup(&render->scratch);
}

/* Drawing adds notes, which the caller's result must not gain. */
static profdb_error *draw(struct profdb_render *render)
{
    PROFDB_AUTO(result) profdb_result *tree = NULL;
    PROFDB_TRY(profdb_result_copy(render->result, &tree));
    return profdb_flame_graph(tree, "", &render->output.text);
}

static profdb_error *write_rows(struct profdb_render *render)
{
    switch (render->options.layout) {
    case PROFDB_LAYOUT_TABLE:
    case PROFDB_LAYOUT_MARKDOWN:
    case PROFDB_LAYOUT_HTML:
        return profdb_render_table(render);
    case PROFDB_LAYOUT_SVG:
        return draw(render);
    case PROFDB_LAYOUT_CSV:
        return profdb_render_csv(render);
    case PROFDB_LAYOUT_JSON:
        return profdb_render_json(render);
    }
    return PROFDB_BAD_USAGE("no such layout; choose one of enum profdb_layout");
}

profdb_error *profdb_render(profdb_result *result, const struct profdb_render_options *options,
                            FILE *out)
{
    PROFDB_AUTO(render)
    struct profdb_render render = {.result = result, .summary = profdb_result_summary(result)};
    profdb_output_open(&render.output, out, "the output", profdb_result_locked(result));
    PROFDB_TRY(PROFDB_READ_OPTIONS(&render.options, options));
    render.options.color &= render.options.layout == PROFDB_LAYOUT_TABLE;
    PROFDB_AUTO(result) profdb_result *preview = NULL;
    if (render.options.most_rows > 0 && render.summary->row_count > render.options.most_rows) {
        PROFDB_TRY(profdb_preview(result, render.options.most_rows, &preview));
        render.result = preview;
        render.summary = profdb_result_summary(preview);
    }
    PROFDB_TRY(write_rows(&render));
    return profdb_output_finish(&render.output);
}
