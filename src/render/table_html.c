/* A table's fields as an HTML element, for a notebook to show.
 *
 * Styles are on each element, as notebooks drop style sheets from output that they do not trust.
 */
#include "render/markup.h"
#include "render/table.h"

/* These classes keep a notebook from typesetting what lies between two dollar signs. */
#define OPENING "<div class=\"profdb tex2jax_ignore mathjax_ignore\">\n"
#define LEFT "text-align:left;white-space:pre;font-family:monospace"
#define RIGHT "text-align:right;white-space:nowrap"

static void append_text(struct profdb_table *table, struct profdb_text text)
{
    profdb_markup_append(&table->render->line, PROFDB_MARKUP_XML, text, SIZE_MAX);
}

static profdb_error *write_element(struct profdb_table *table, const char *tag,
                                   struct profdb_text text)
{
    profdb_buffer_printf(&table->render->line, "<%s>", tag);
    append_text(table, text);
    profdb_buffer_printf(&table->render->line, "</%s>\n", tag);
    return profdb_render_write(table->render);
}

static profdb_error *write_paragraph(struct profdb_table *table, struct profdb_text text)
{
    return write_element(table, "p", text);
}

static profdb_error *write_command(struct profdb_table *table, struct profdb_text text)
{
    return write_element(table, "pre", text);
}

static void open_cell(struct profdb_table *table, const char *tag, const struct profdb_field *field)
{
    profdb_buffer_printf(&table->render->line, "<%s style=\"%s\">", tag,
                         field->is_text || field->kind == PROFDB_FIELD_BAR ? LEFT : RIGHT);
}

static profdb_error *write_titles(struct profdb_table *table)
{
    struct profdb_buffer *line = &table->render->line;
    profdb_buffer_puts(line, "<table>\n<thead><tr>");
    for (size_t i = 0; i < table->fields.count; i++) {
        const struct profdb_field *field = &table->fields.items[i];
        if (field->hidden)
            continue;
        open_cell(table, "th", field);
        append_text(table, profdb_text_of(field->title));
        profdb_buffer_puts(line, "</th>");
    }
    profdb_buffer_puts(line, "</tr></thead>\n<tbody>\n");
    return profdb_render_write(table->render);
}

static profdb_error *append_name(struct profdb_table *table, const struct profdb_table_row *row)
{
    PROFDB_TRY(profdb_table_name_alone(table, row));
    append_text(table, profdb_buffer_text(&table->render->scratch));
    profdb_buffer_clear(&table->render->scratch);
    profdb_buffer_puts(&table->render->line, row->attrs ? "  " : "");
    append_text(table, profdb_table_text(table, row->attrs));
    return NULL;
}

static profdb_error *write_row(struct profdb_table *table, size_t index)
{
    struct profdb_buffer *line = &table->render->line;
    profdb_buffer_puts(line, "<tr>");
    for (size_t i = 0; i < table->fields.count; i++) {
        const struct profdb_field *field = &table->fields.items[i];
        const struct profdb_table_cell *cell = &table->cells.items[index * table->fields.count + i];
        if (field->hidden)
            continue;
        open_cell(table, "td", field);
        if (field->kind == PROFDB_FIELD_NAME)
            PROFDB_TRY(append_name(table, &table->rows.items[index]));
        else if (field->kind == PROFDB_FIELD_BAR)
            profdb_table_put_bar(table, field, cell);
        else
            append_text(table, profdb_table_text(table, cell->text));
        profdb_buffer_puts(line, "</td>");
    }
    profdb_buffer_puts(line, "</tr>\n");
    return profdb_render_write(table->render);
}

const struct profdb_table_markup profdb_table_html = {
    write_paragraph, write_command,        write_titles, write_row,
    OPENING,         "</tbody></table>\n", "</div>\n"};
