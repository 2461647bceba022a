#include "render/csv_cell.h"

void profdb_csv_cell(struct profdb_buffer *line, struct profdb_text text)
{
    /* Semicolons and tabs too: a spreadsheet that splits on them would start a new cell there. */
    bool quoted = !text.length;
    for (size_t i = 0; i < text.length && !quoted; i++)
        quoted = profdb_is_one_of(text.data[i], ",\"\r\n;\t");
    if (quoted)
        profdb_buffer_put(line, '"');
    if (text.length && profdb_is_one_of(*text.data, "=+-@'\t\r"))
        profdb_buffer_put(line, '\'');
    for (struct profdb_text before; profdb_text_split(text, "\"", &before, &text);) {
        profdb_buffer_append(line, before);
        profdb_buffer_puts(line, "\"\"");
    }
    profdb_buffer_append(line, text);
    if (quoted)
        profdb_buffer_put(line, '"');
}
