/* A table's fields as a table in GitHub's markdown.
 *
 * Names and values are code spans, in which no markup, link or mention of a user is recognised.
 */
#include "render/table.h"
#include "render/terminal.h"

/* For prose, which may quote names. A word joiner keeps "@name" from notifying that user. */
static void append_escaped(struct profdb_buffer *out, struct profdb_text text)
{
    for (size_t i = 0; i < text.length; i++) {
        char next = text.data[i];
        if (strchr("\\`*_[]<>|&~$#", next))
            profdb_buffer_put(out, '\\');
        profdb_buffer_put(out, next);
        if (next == '@')
            profdb_buffer_puts(out, "&#8288;");
    }
}

static void append_backticks(struct profdb_buffer *out, size_t count)
{
    while (count--)
        profdb_buffer_put(out, '`');
}

/* Renderers disagree about a backslash before a bar, so that one is spelt as its code. */
static void append_code(struct profdb_buffer *out, struct profdb_text text)
{
    if (!text.length)
        return;
    size_t longest = 0;
    for (size_t i = 0, run = 0; i < text.length; i++) {
        run = text.data[i] == '`' ? run + 1 : 0;
        longest = MAX(longest, run);
    }
    const char *padding = longest || text.data[0] == ' ' ? " " : "";
    append_backticks(out, longest + 1);
    profdb_buffer_puts(out, padding);
    for (size_t i = 0; i < text.length; i++) {
        if (text.data[i] == '|')
            profdb_buffer_puts(out, "\\|");
        else if (text.data[i] == '\\' && i + 1 < text.length && text.data[i + 1] == '|')
            profdb_buffer_puts(out, "\\x5c");
        else
            profdb_buffer_put(out, text.data[i]);
    }
    profdb_buffer_puts(out, padding);
    append_backticks(out, longest + 1);
}

static profdb_error *write_paragraph(struct profdb_table *table, struct profdb_text text)
{
    /* These would begin a list. */
    size_t digits = 0;
    while (digits < text.length && profdb_is_digit(text.data[digits]))
        digits++;
    struct profdb_buffer *line = &table->render->line;
    profdb_buffer_write(line, text.data, digits);
    text = profdb_text_between(text.data + digits, text.data + text.length);
    if (text.length && strchr(digits ? ".)" : "+-", text.data[0]))
        profdb_buffer_put(line, '\\');
    append_escaped(line, text);
    profdb_buffer_put(line, '\n');
    return profdb_render_write(table->render);
}

/* An indented line is a block of code, in which nothing needs an escape. */
static profdb_error *write_command(struct profdb_table *table, struct profdb_text text)
{
    profdb_buffer_puts(&table->render->line, "\n    ");
    profdb_buffer_append(&table->render->line, text);
    profdb_buffer_put(&table->render->line, '\n');
    return profdb_render_write(table->render);
}

static profdb_error *write_titles(struct profdb_table *table)
{
    struct profdb_buffer *line = &table->render->line;
    PROFDB_AUTO(buffer) struct profdb_buffer title = {0}, rule = {0};
    for (size_t i = 0; i < table->fields.count; i++) {
        const struct profdb_field *field = &table->fields.items[i];
        if (field->hidden)
            continue;
        profdb_buffer_clear(&title);
        profdb_terminal_append(&title, profdb_text_of(field->title));
        profdb_buffer_puts(line, "| ");
        append_escaped(line, profdb_buffer_text(&title));
        profdb_buffer_put(line, ' ');
        profdb_buffer_puts(&rule,
                           field->is_text || field->kind == PROFDB_FIELD_BAR ? "| --- " : "| --: ");
    }
    profdb_buffer_printf(line, "|\n%s|\n", profdb_buffer_string(&rule));
    PROFDB_TRY(profdb_buffer_check(&title));
    return profdb_buffer_check(&rule) ?: profdb_render_write(table->render);
}

static profdb_error *append_name(struct profdb_table *table, const struct profdb_table_row *row)
{
    struct profdb_render *render = table->render;
    PROFDB_TRY(profdb_table_name_alone(table, row));
    append_code(&render->line, profdb_buffer_text(&render->scratch));
    profdb_buffer_clear(&render->scratch);
    if (row->attrs)
        profdb_buffer_put(&render->line, ' ');
    append_code(&render->line, profdb_table_text(table, row->attrs));
    return NULL;
}

static profdb_error *write_row(struct profdb_table *table, size_t index)
{
    struct profdb_buffer *line = &table->render->line;
    for (size_t i = 0; i < table->fields.count; i++) {
        const struct profdb_field *field = &table->fields.items[i];
        const struct profdb_table_cell *cell = &table->cells.items[index * table->fields.count + i];
        if (field->hidden)
            continue;
        profdb_buffer_puts(line, "| ");
        if (field->kind == PROFDB_FIELD_NAME)
            PROFDB_TRY(append_name(table, &table->rows.items[index]));
        else if (field->kind == PROFDB_FIELD_BAR)
            profdb_table_put_bar(table, field, cell);
        else
            (field->is_text ? append_code : append_escaped)(line,
                                                            profdb_table_text(table, cell->text));
        profdb_buffer_put(line, ' ');
    }
    profdb_buffer_puts(line, "|\n");
    return profdb_render_write(table->render);
}

const struct profdb_table_markup profdb_table_markdown = {
    write_paragraph, write_command, write_titles, write_row, "", "", ""};
