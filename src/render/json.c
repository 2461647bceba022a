/* A result as one JSON object, with a line for each row. */
#include "base/json_writer.h"
#include "render/render.h"
#include "render/terminal.h"

void profdb_render_value(struct profdb_buffer *json, const struct profdb_value *value)
{
    if (value->type == PROFDB_INTEGER) /* SQL can give the number that PROFDB_UNKNOWN is */
        profdb_number_append_integer(json, value->integer);
    else if (value->type == PROFDB_REAL)
        profdb_json_put_real(json, NULL, value->real);
    else if (value->type == PROFDB_BOOLEAN)
        profdb_json_put_boolean(json, NULL, value->integer);
    else if (value->type == PROFDB_JSON)
        profdb_json_put_raw(json, NULL, profdb_text_of(value->text));
    else
        profdb_json_put_string(json, NULL, value->type == PROFDB_TEXT ? value->text : NULL);
}

void profdb_render_open_row(struct profdb_buffer *json, const struct profdb_summary *summary,
                            const struct profdb_row *row, const char *omitted)
{
    profdb_json_put_object(json, NULL);
    for (size_t i = 0; i < summary->column_count; i++) {
        const char *column = summary->columns[i].name;
        const struct profdb_value *value = &row->values[i];
        /* A flag such as `estimated` is written only where it is set. A breakdown's value is no
         * flag. */
        bool unset =
            value->type == PROFDB_BOOLEAN && !value->integer && strcmp(column, "value") != 0;
        if (unset || (omitted && strcmp(column, omitted) == 0))
            continue;
        profdb_json_put_key(json, profdb_text_of(column));
        profdb_render_value(json, value);
    }
}

void profdb_render_end_with_notes(struct profdb_buffer *json, const struct profdb_summary *summary)
{
    profdb_json_put_array(json, "notes");
    for (size_t i = 0; i < summary->note_count; i++)
        profdb_json_put_string(json, NULL, summary->notes[i]);
    profdb_json_end_array(json);
    profdb_json_end_object(json);
}

/* Moves the scratch text to the line. JSON allows DEL, C1 and bidirectional controls in a string,
 * but their escapes mean the same and cannot drive a terminal. */
static void append_scratch(struct profdb_render *render)
{
    struct profdb_text rest = profdb_buffer_text(&render->scratch);
    const char *plain = rest.data;
    while (rest.length) {
        const char *start = rest.data;
        uint32_t character = profdb_character_take(&rest);
        if (profdb_character_is_control(character) || character == PROFDB_REPLACEMENT_CHARACTER) {
            profdb_buffer_append(&render->line, profdb_text_between(plain, start));
            profdb_buffer_printf(&render->line, "\\u%04x", character);
            plain = rest.data;
        }
    }
    profdb_buffer_append(&render->line, profdb_text_between(plain, rest.data));
    profdb_buffer_clear(&render->scratch);
}

profdb_error *profdb_render_json(struct profdb_render *render)
{
    const struct profdb_summary *summary = render->summary;
    struct profdb_buffer *json = &render->scratch;
    const struct profdb_row *row;
    PROFDB_TRY(profdb_result_next(render->result, &row));
    profdb_json_put_string(json, "report", summary->report);
    profdb_json_put_string(json, "metric", summary->metric);
    profdb_json_put_string(json, "unit", summary->unit);
    profdb_json_put_integer(json, "total", summary->total);
    if (profdb_text_is(profdb_text_of(summary->report), "diff")) {
        profdb_json_put_integer(json, "old_total", summary->old_total);
        profdb_json_put_integer(json, "regressions", summary->regressions);
        if (summary->per_call)
            profdb_json_put_boolean(json, "per_call", true);
    }
    profdb_json_put_array(json, "rows");
    append_scratch(render);
    for (bool first = true; row; first = false) {
        profdb_json_put_line(&render->line, first);
        profdb_render_open_row(json, summary, row, NULL);
        profdb_json_end_object(json);
        append_scratch(render);
        PROFDB_TRY(profdb_render_write(render));
        PROFDB_TRY(profdb_result_next(render->result, &row));
    }
    profdb_buffer_put(&render->line, '\n');
    profdb_json_end_array(json);
    profdb_render_end_with_notes(json, summary);
    append_scratch(render);
    profdb_buffer_put(&render->line, '\n');
    return profdb_render_write(render);
}
