#include "render/markup.h"

#include "render/terminal.h"

void profdb_markup_append(struct profdb_buffer *out, enum profdb_markup language,
                          struct profdb_text text, size_t columns)
{
    PROFDB_AUTO(buffer) struct profdb_buffer line = {0};
    profdb_terminal_append(&line, text);
    out->failed |= line.failed;
    struct profdb_text rest = profdb_buffer_text(&line);
    bool shortened = profdb_terminal_head(rest, columns).length < rest.length;
    if (shortened)
        rest = profdb_terminal_head(rest, columns - 1);
    while (rest.length) {
        const char *start = rest.data;
        uint32_t character = profdb_character_take(&rest);
        if (character == 0xfffe || character == 0xffff) /* XML has no way to write these */
            profdb_buffer_puts(out, "\uFFFD");
        else if (character == '\\' && language == PROFDB_MARKUP_DOT)
            profdb_buffer_puts(out, "\\\\");
        else if (character < 0x80 && strchr("<>&\"", (int)character))
            profdb_buffer_printf(out, "&#%u;", (unsigned)character);
        else
            profdb_buffer_append(out, profdb_text_between(start, rest.data));
    }
    profdb_buffer_puts(out, shortened ? "…" : "");
}
