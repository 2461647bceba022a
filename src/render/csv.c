/* A result as CSV: a header, then raw values. NULL is an empty cell. */
#include "base/number.h"
#include "render/csv_cell.h"
#include "render/render.h"
#include "render/terminal.h"

static void append_text(struct profdb_render *render, const char *string)
{
    struct profdb_text text = profdb_text_of(string);
    if (render->options.terminal) {
        profdb_buffer_clear(&render->scratch);
        profdb_terminal_append(&render->scratch, text);
        text = profdb_buffer_text(&render->scratch);
    }
    profdb_csv_cell(&render->line, text);
}

static void append_value(struct profdb_render *render, const struct profdb_value *value)
{
    if (value->type == PROFDB_JSON && profdb_number_is_decimal(profdb_text_of(value->text)))
        profdb_buffer_puts(&render->line, value->text);
    else if (value->type == PROFDB_TEXT || value->type == PROFDB_JSON)
        append_text(render, value->text);
    else if (value->type != PROFDB_NULL)
        profdb_render_value(&render->line, value);
}

/* Writes the header if `row` is NULL. */
static profdb_error *write_line(struct profdb_render *render, const struct profdb_row *row)
{
    for (size_t i = 0; i < render->summary->column_count; i++) {
        if (i)
            profdb_buffer_put(&render->line, ',');
        if (row)
            append_value(render, &row->values[i]);
        else
            append_text(render, render->summary->columns[i].name);
    }
    /* Readers skip an empty line, which a lone NULL would be. */
    profdb_buffer_puts(&render->line, render->line.length ? "\n" : "\"\"\n");
    return profdb_render_write(render);
}

profdb_error *profdb_render_csv(struct profdb_render *render)
{
    const struct profdb_row *row;
    PROFDB_TRY(profdb_result_next(render->result, &row));
    PROFDB_TRY(write_line(render, NULL));
    while (row) {
        PROFDB_TRY(write_line(render, row));
        PROFDB_TRY(profdb_result_next(render->result, &row));
    }
    return NULL;
}
