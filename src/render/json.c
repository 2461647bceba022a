/* A result as one JSON object, with a line for each row. */
#include "base/json_writer.h"
#include "query/result.h"
#include "render/render.h"
#include "render/terminal.h"

#include <inttypes.h>

void profdb_render_value(struct profdb_buffer *json, const struct profdb_value *value)
{
    switch (value->type) {
    case PROFDB_NULL:
        profdb_buffer_puts(json, "null");
        break;
    case PROFDB_INTEGER:
        profdb_buffer_printf(json, "%" PRId64, value->integer);
        break;
    case PROFDB_REAL:
        profdb_json_put_real(json, NULL, value->real);
        break;
    case PROFDB_BOOLEAN:
        profdb_buffer_puts(json, value->integer ? "true" : "false");
        break;
    case PROFDB_TEXT:
        profdb_json_quote(json, profdb_text_of(value->text));
        break;
    case PROFDB_JSON:
        profdb_buffer_puts(json, value->text);
        break;
    }
}

/* Moves the scratch text to the line. JSON allows DEL, C1 and bidirectional controls in a string,
 * but their escapes mean the same and cannot drive a terminal. */
static void append_scratch(struct profdb_render *render)
{
    struct profdb_text rest = profdb_buffer_text(&render->scratch);
    const char *plain = rest.data;
    while (rest.length) {
        const char *start = rest.data;
        uint32_t character = profdb_terminal_next(&rest);
        if (profdb_terminal_is_control(character) || character == PROFDB_REPLACEMENT_CHARACTER) {
            profdb_buffer_append(&render->line, profdb_text_between(plain, start));
            profdb_buffer_printf(&render->line, "\\u%04x", character);
            plain = rest.data;
        }
    }
    profdb_buffer_append(&render->line, profdb_text_between(plain, rest.data));
    profdb_buffer_clear(&render->scratch);
}

static void add_member(struct profdb_buffer *json, const char *key, struct profdb_value value)
{
    profdb_json_put_key(json, profdb_text_of(key));
    profdb_render_value(json, &value);
}

static void append_head(struct profdb_render *render)
{
    const struct profdb_summary *summary = render->summary;
    struct profdb_buffer *json = &render->scratch;
    add_member(json, "report", profdb_value_text(summary->report));
    add_member(json, "metric", profdb_value_text(summary->metric));
    add_member(json, "unit", profdb_value_text(summary->unit));
    add_member(json, "total", profdb_value_integer(summary->total));
    if (profdb_text_is(profdb_text_of(summary->report), "diff")) {
        add_member(json, "old_total", profdb_value_integer(summary->old_total));
        add_member(json, "regressions", profdb_value_integer(summary->regressions));
    }
    profdb_buffer_puts(json, ",\"rows\":[");
    append_scratch(render);
}

/* A mark such as `estimated` stands only on the rows that have it; a breakdown's value stays. */
static bool is_absent_mark(const struct profdb_column *column, const struct profdb_value *value)
{
    return value->type == PROFDB_BOOLEAN && !value->integer && strcmp(column->name, "value") != 0;
}

static void append_row(struct profdb_render *render, const struct profdb_row *row)
{
    const struct profdb_column *columns = render->summary->columns;
    for (size_t i = 0; i < render->summary->column_count; i++)
        if (!is_absent_mark(&columns[i], &row->values[i]))
            add_member(&render->scratch, columns[i].name, row->values[i]);
    profdb_json_end_object(&render->scratch);
    append_scratch(render);
}

static void append_notes(struct profdb_render *render)
{
    for (size_t i = 0; i < render->summary->note_count; i++) {
        if (i)
            profdb_buffer_put(&render->scratch, ',');
        profdb_json_quote(&render->scratch, profdb_text_of(render->summary->notes[i]));
    }
    append_scratch(render);
}

profdb_error *profdb_render_json(struct profdb_render *render)
{
    const struct profdb_row *row;
    PROFDB_TRY(profdb_result_next(render->result, &row));
    append_head(render);
    for (const char *separator = "\n"; row; separator = ",\n") {
        profdb_buffer_puts(&render->line, separator);
        append_row(render, row);
        PROFDB_TRY(profdb_render_write(render));
        PROFDB_TRY(profdb_result_next(render->result, &row));
    }
    profdb_buffer_puts(&render->line, "\n],\"notes\":[");
    append_notes(render);
    profdb_buffer_puts(&render->line, "]}\n");
    return profdb_render_write(render);
}
