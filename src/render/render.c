#include "render/render.h"

static profdb_error *write_failed(void)
{
    return profdb_error_from_errno("cannot write the output");
}

profdb_error *profdb_render_write(struct profdb_render *render)
{
    PROFDB_TRY(profdb_buffer_check(&render->line));
    PROFDB_TRY(profdb_buffer_check(&render->scratch));
    struct profdb_text line = profdb_buffer_text(&render->line);
    if (fwrite(line.data, 1, line.length, render->out) != line.length)
        return write_failed();
    profdb_buffer_clear(&render->line);
    return NULL;
}

static void profdb_render_cleanup(struct profdb_render *render)
{
    profdb_buffer_cleanup(&render->line);
    profdb_buffer_cleanup(&render->scratch);
}

static profdb_error *write_rows(struct profdb_render *render)
{
    switch (render->options.layout) {
    case PROFDB_LAYOUT_TABLE:
        return profdb_render_table(render);
    case PROFDB_LAYOUT_CSV:
        return profdb_render_csv(render);
    case PROFDB_LAYOUT_JSON:
        return profdb_render_json(render);
    }
    return profdb_error_new(PROFDB_ERROR_USAGE, "no such layout; choose a table, CSV or JSON");
}

profdb_error *profdb_render(profdb_result *result, const struct profdb_render_options *options,
                            FILE *out)
{
    PROFDB_AUTO(render)
    struct profdb_render render = {
        .result = result, .summary = profdb_result_summary(result), .out = out};
    PROFDB_TRY(PROFDB_READ_OPTIONS(&render.options, options));
    PROFDB_TRY(write_rows(&render));
    return fflush(out) ? write_failed() : NULL;
}
