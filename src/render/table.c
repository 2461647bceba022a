#include "render/table.h"

#include "render/shorten.h"
#include "render/terminal.h"

#include <locale.h>
#include <math.h>

enum {
    PAGE_ROWS = 5000,
    PAGE_BYTES = 4 << 20,
    GAP = 2,
    BAR_WIDTH = 16,
    WIDE_TEXT_WIDTH = 34,   /* fields are dropped until texts have this much in all */
    NARROW_TEXT_WIDTH = 22, /* the same, for fields whose `drop_order` is 1 */
    LEAST_TEXT_WIDTH = 8,
    LEAST_NAME_WIDTH = 18,
    MOST_PADDING = 100, /* so that one huge cell does not pad every other row */
    DETAIL_INDENT = 4,
    DETAIL_LINES = 3,
};

void profdb_table_put(struct profdb_table *table, enum profdb_style style, struct profdb_text text)
{
    struct profdb_buffer *line = &table->render->line;
    bool styled = table->render->options.color && style != PROFDB_STYLE_PLAIN && text.length;
    if (styled)
        profdb_buffer_printf(line, "\033[%dm", (int)style);
    profdb_buffer_append(line, text);
    if (styled)
        profdb_buffer_puts(line, "\033[0m");
}

static void pad(struct profdb_table *table, size_t columns)
{
    while (columns--)
        profdb_buffer_put(&table->render->line, ' ');
}

static profdb_error *end_line(struct profdb_table *table)
{
    struct profdb_buffer *line = &table->render->line;
    while (line->length && line->data[line->length - 1] == ' ')
        profdb_buffer_truncate(line, line->length - 1);
    profdb_buffer_put(line, '\n');
    return profdb_render_write(table->render);
}

/* Fitting */

static size_t line_width(const struct profdb_table *table)
{
    return table->render->options.width ? table->render->options.width : SIZE_MAX / 2;
}

static size_t name_and_attrs_width(const struct profdb_table *table,
                                   const struct profdb_table_row *row)
{
    size_t attrs = profdb_terminal_width(profdb_table_text(table, row->attrs));
    return profdb_table_name_width(table, row) + (attrs ? GAP + attrs : 0);
}

static size_t cell_width(const struct profdb_table *table, size_t row, size_t field)
{
    switch (table->fields.items[field].kind) {
    case PROFDB_FIELD_NAME:
        return name_and_attrs_width(table, &table->rows.items[row]);
    case PROFDB_FIELD_BAR:
        return BAR_WIDTH;
    default:
        return profdb_terminal_width(
            profdb_table_text(table, table->cells.items[row * table->fields.count + field].text));
    }
}

static void measure_fields(struct profdb_table *table)
{
    for (size_t i = 0; i < table->fields.count; i++) {
        struct profdb_field *field = &table->fields.items[i];
        size_t widest = profdb_terminal_width(profdb_text_of(field->title));
        for (size_t row = 0; row < table->rows.count; row++) {
            size_t width = cell_width(table, row, i);
            widest = MAX(width, widest);
        }
        if (widest > field->width)
            field->width = MIN(widest, MOST_PADDING);
    }
}

/* The width of the table if its texts may have `for_texts` columns in all. */
static size_t table_width(const struct profdb_table *table, size_t for_texts)
{
    size_t figures = 0, texts = 0;
    for (size_t i = 0; i < table->fields.count; i++) {
        const struct profdb_field *field = &table->fields.items[i];
        if (field->hidden)
            continue;
        figures += figures + texts ? GAP : 0;
        *(field->is_text && !field->drop_order ? &texts : &figures) += field->width;
    }
    return figures + MIN(texts, for_texts);
}

static bool drop_field(struct profdb_table *table)
{
    struct profdb_field *dropped = NULL;
    for (size_t i = 0; i < table->fields.count; i++) {
        struct profdb_field *field = &table->fields.items[i];
        if (!field->hidden && field->drop_order > (dropped ? dropped->drop_order : 0))
            dropped = field;
    }
    if (!dropped ||
        table_width(table, dropped->drop_order > 1 ? WIDE_TEXT_WIDTH : NARROW_TEXT_WIDTH) <=
            line_width(table))
        return false;
    dropped->hidden = true;
    return true;
}

static bool narrow_widest_text(struct profdb_table *table)
{
    struct profdb_field *widest = NULL;
    for (size_t i = 0; i < table->fields.count; i++) {
        struct profdb_field *field = &table->fields.items[i];
        if (!field->hidden && field->is_text && !field->drop_order &&
            field->width > (widest ? widest->width : LEAST_TEXT_WIDTH))
            widest = field;
    }
    if (widest)
        widest->width--;
    return widest;
}

/* Fields are dropped on the first page alone, which has the header. */
static void fit_fields(struct profdb_table *table, bool first_page, bool last_page)
{
    measure_fields(table);
    for (size_t i = 0; first_page && last_page && i < table->fields.count; i++)
        table->fields.items[i].hidden = !table->fields.items[i].used;
    if (table->markup)
        return;
    while (first_page && drop_field(table))
        table->lost_to_width = true;
    while (table_width(table, SIZE_MAX) > line_width(table) && narrow_widest_text(table))
        ;
}

/* Printing */

static void put_aligned(struct profdb_table *table, const struct profdb_field *field,
                        enum profdb_style style, struct profdb_text text)
{
    struct profdb_buffer *scratch = &table->render->scratch;
    if (field->is_text && table->render->options.width) {
        table->lost_to_width |= profdb_shorten_text(scratch, text, field->width);
        text = profdb_buffer_text(scratch);
    }
    size_t padding = field->width - MIN(profdb_terminal_width(text), field->width);
    bool left = field->is_text || field->kind == PROFDB_FIELD_INDEX;
    pad(table, left ? 0 : padding);
    profdb_table_put(table, style, text);
    pad(table, (left ? padding : 0) + GAP);
    profdb_buffer_clear(scratch);
}

size_t profdb_table_put_bar(struct profdb_table *table, const struct profdb_field *field,
                            const struct profdb_table_cell *cell)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    char bar[BAR_WIDTH * sizeof "█"] = "", *end = bar;
    double share = cell->number > 0 ? (double)cell->number / (double)field->largest : 0;
    size_t length = (size_t)ceil(share * BAR_WIDTH * 8), columns = 0;
    for (; length; length -= MIN(length, 8), columns++)
        end = stpcpy(end, eighths[MIN(length, 8)]);
    profdb_table_put(table, cell->style, profdb_text_of(bar));
    return columns;
}

/* Breaks at spaces where it can. The last of `most_lines` is shortened to hold the rest. */
static profdb_error *print_wrapped(struct profdb_table *table, enum profdb_style style,
                                   struct profdb_text text, size_t indent, size_t most_lines)
{
    if (table->markup)
        return table->markup->paragraph(table, text);
    PROFDB_AUTO(buffer) struct profdb_buffer last = {0};
    size_t room = line_width(table) - MIN(indent, line_width(table));
    room = MAX(room, LEAST_NAME_WIDTH);
    while (text.length) {
        struct profdb_text part = profdb_terminal_head(text, room), words, broken;
        if (part.length < text.length && text.data[part.length] != ' ' &&
            profdb_text_split_last(part, " ", &words, &broken) && words.length > room / 2)
            part = words;
        if (--most_lines) {
            text = profdb_text_between(part.data + part.length, text.data + text.length);
            profdb_text_strip_prefix(&text, " ");
        } else {
            table->lost_to_width |= profdb_shorten_text(&last, text, room);
            part = profdb_buffer_text(&last);
            text.length = 0;
        }
        pad(table, indent);
        profdb_table_put(table, style, part);
        PROFDB_TRY(end_line(table));
    }
    return profdb_buffer_check(&last);
}

/* Attributes follow the name if they fit there, and otherwise get lines of their own. */
static profdb_error *print_name(struct profdb_table *table, const struct profdb_table_row *row,
                                size_t column)
{
    size_t room = column + LEAST_NAME_WIDTH < line_width(table) ? line_width(table) - column
                                                                : LEAST_NAME_WIDTH;
    struct profdb_text attrs = profdb_table_text(table, row->attrs);
    PROFDB_TRY(profdb_table_put_name(table, row, room));
    if (name_and_attrs_width(table, row) <= room) {
        pad(table, GAP);
        profdb_table_put(table, PROFDB_STYLE_CYAN, attrs);
        return end_line(table);
    }
    PROFDB_TRY(end_line(table));
    return print_wrapped(table, PROFDB_STYLE_CYAN, attrs,
                         MIN(table->fields.items[0].width + GAP + DETAIL_INDENT, column),
                         DETAIL_LINES);
}

static profdb_error *print_rule(struct profdb_table *table)
{
    struct profdb_buffer *scratch = &table->render->scratch;
    for (size_t left = MIN(table_width(table, SIZE_MAX), line_width(table)); left; left--)
        profdb_buffer_puts(scratch, "─");
    profdb_table_put(table, PROFDB_STYLE_FAINT, profdb_buffer_text(scratch));
    profdb_buffer_clear(scratch);
    return end_line(table);
}

static profdb_error *print_row(struct profdb_table *table, size_t index)
{
    if (table->markup)
        return table->markup->row(table, index);
    const struct profdb_table_row *row = &table->rows.items[index];
    if (table->entry > 0 && row->entry != table->entry)
        PROFDB_TRY(print_rule(table));
    table->entry = row->entry;

    for (size_t i = 0, column = 0; i < table->fields.count; i++) {
        const struct profdb_field *field = &table->fields.items[i];
        const struct profdb_table_cell *cell = &table->cells.items[index * table->fields.count + i];
        if (field->hidden)
            continue;
        if (field->kind == PROFDB_FIELD_NAME)
            return print_name(table, row, column);
        if (field->kind == PROFDB_FIELD_BAR)
            pad(table, BAR_WIDTH - profdb_table_put_bar(table, field, cell) + GAP);
        else
            put_aligned(table, field, cell->style, profdb_table_text(table, cell->text));
        column += field->width + GAP;
    }
    return end_line(table);
}

static profdb_error *print_header(struct profdb_table *table)
{
    PROFDB_AUTO(buffer) struct profdb_buffer text = {0};
    if (table->markup)
        profdb_buffer_puts(&table->render->output.text, table->markup->before);
    profdb_table_heading(table->render->summary, &text);
    if (text.length) {
        PROFDB_TRY(print_wrapped(table, PROFDB_STYLE_PLAIN, profdb_buffer_text(&text), 0, 2));
        PROFDB_TRY(end_line(table));
    }
    if (table->markup && table->rows.count)
        return profdb_buffer_check(&text) ?: table->markup->titles(table);
    for (size_t i = 0; i < table->fields.count; i++) {
        const struct profdb_field *field = &table->fields.items[i];
        profdb_buffer_clear(&text);
        profdb_terminal_append(&text, profdb_text_of(field->title));
        if (!field->hidden)
            put_aligned(table, field, PROFDB_STYLE_BOLD, profdb_buffer_text(&text));
    }
    PROFDB_TRY(profdb_buffer_check(&text));
    if (!table->rows.count) {
        profdb_buffer_clear(&table->render->line);
        profdb_buffer_puts(&table->render->line, "No rows.");
    }
    return end_line(table);
}

static profdb_error *print_note(struct profdb_table *table, const char *note, bool *first)
{
    if (!note)
        return NULL;
    if (*first || table->markup)
        PROFDB_TRY(end_line(table));
    *first = false;
    PROFDB_AUTO(buffer) struct profdb_buffer text = {0};
    profdb_terminal_append(&text, profdb_text_of(note));
    PROFDB_TRY(profdb_buffer_check(&text));
    return print_wrapped(table, PROFDB_STYLE_FAINT, profdb_buffer_text(&text), 0, SIZE_MAX);
}

/* The command is not wrapped, so that it can be pasted. */
static profdb_error *print_command(struct profdb_table *table, const char *command, bool *first)
{
    PROFDB_AUTO(buffer) struct profdb_buffer text = {0};
    profdb_terminal_append(&text, profdb_text_of(command));
    PROFDB_TRY(profdb_buffer_check(&text));
    PROFDB_TRY(print_note(table, "to check the first row:", first));
    if (table->markup)
        return table->markup->command(table, profdb_buffer_text(&text));
    pad(table, GAP);
    profdb_table_put(table, PROFDB_STYLE_PLAIN, profdb_buffer_text(&text));
    return end_line(table);
}

static profdb_error *print_footer(struct profdb_table *table)
{
    const struct profdb_render *render = table->render;
    bool first = true;
    for (size_t i = 0; i < render->summary->note_count; i++)
        PROFDB_TRY(print_note(table, render->summary->notes[i], &first));
    if (table->has_estimates)
        PROFDB_TRY(print_note(table, "~ marks an estimate", &first));
    if (table->has_others)
        PROFDB_TRY(print_note(table, render->options.cut_note, &first));
    PROFDB_TRY(print_note(table, table->lost_to_width ? render->options.width_note : NULL, &first));
    return render->summary->command ? print_command(table, render->summary->command, &first) : NULL;
}

/* Paging */

static void clear_page(struct profdb_table *table)
{
    profdb_intern_cleanup(&table->texts);
    profdb_intern_cleanup(&table->shown);
    table->rows.count = table->cells.count = table->ordinals.count = 0;
}

static profdb_error *read_page(struct profdb_table *table, bool *ended)
{
    clear_page(table);
    while (table->whole ||
           (table->rows.count < PAGE_ROWS && table->texts.bytes.length < PAGE_BYTES)) {
        const struct profdb_row *row;
        PROFDB_TRY(profdb_result_next(table->render->result, &row));
        *ended = !row;
        if (*ended)
            break;
        PROFDB_TRY(profdb_table_add_row(table, row));
    }
    return table->rows.count ? profdb_table_locate_same_names(table) : NULL;
}

static profdb_error *print_table(struct profdb_table *table)
{
    PROFDB_TRY(profdb_table_choose_fields(table));
    struct profdb_buffer *line = &table->render->line;
    bool has_rows = false;
    for (bool first = true, ended = false; !ended; first = false) {
        PROFDB_TRY(read_page(table, &ended));
        fit_fields(table, first, ended);
        has_rows |= table->rows.count > 0;
        if (first)
            PROFDB_TRY(print_header(table));
        for (size_t i = 0; i < table->rows.count; i++)
            PROFDB_TRY(print_row(table, i));
    }
    if (!table->markup)
        return print_footer(table);
    profdb_buffer_puts(line, has_rows ? table->markup->after_rows : "");
    PROFDB_TRY(print_footer(table));
    profdb_buffer_puts(line, table->markup->after);
    return profdb_render_write(table->render);
}

static void profdb_table_cleanup(struct profdb_table *table)
{
    clear_page(table);
    free(table->fields.items);
    free(table->rows.items);
    free(table->cells.items);
    free(table->branch_ends.items);
    free(table->ordinals.items);
}

profdb_error *profdb_render_table(struct profdb_render *render)
{
    PROFDB_AUTO(table) struct profdb_table table = {.render = render};
    if (render->options.layout != PROFDB_LAYOUT_TABLE)
        table.markup = render->options.layout == PROFDB_LAYOUT_HTML ? &profdb_table_html
                                                                    : &profdb_table_markdown;
    /* Our text is UTF-8 whatever the program's locale, and is measured as such. */
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0), before = uselocale(utf8);
    profdb_error *err = print_table(&table);
    uselocale(before);
    if (utf8)
        freelocale(utf8);
    return err;
}
