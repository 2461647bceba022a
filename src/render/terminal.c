#include "render/terminal.h"

#include <profdb/render.h>

#include <wchar.h>

enum {
    ESCAPE_SIZE = 16
};

/* Takes a character off `rest`, and gives it or its escape, which is built in `escape`. */
static struct profdb_text next_safe(struct profdb_text *rest, char escape[ESCAPE_SIZE])
{
    const char *start = rest->data;
    uint32_t character = profdb_character_take(rest);
    struct profdb_text bytes = profdb_text_between(start, rest->data);
    bool invalid = character == PROFDB_REPLACEMENT_CHARACTER && bytes.length == 1;
    if (!invalid && !profdb_character_is_control(character))
        return bytes;
    if (character == '\n' || character == '\r' || character == '\t')
        return profdb_text_of(character == '\n' ? "\\n" : character == '\r' ? "\\r" : "\\t");
    if (bytes.length == 1)
        snprintf(escape, ESCAPE_SIZE, "\\x%02x", (unsigned char)*start);
    else
        snprintf(escape, ESCAPE_SIZE, "\\u%04x", character);
    return profdb_text_of(escape);
}

void profdb_terminal_append(struct profdb_buffer *out, struct profdb_text text)
{
    char escape[ESCAPE_SIZE];
    while (text.length)
        profdb_buffer_append(out, next_safe(&text, escape));
}

void profdb_render_text(const char *text, size_t length, FILE *out)
{
    char escape[ESCAPE_SIZE];
    for (struct profdb_text rest = {text, length}; rest.length;) {
        struct profdb_text safe = next_safe(&rest, escape);
        fwrite(safe.data, 1, safe.length, out);
    }
}

static size_t next_width(struct profdb_text *rest)
{
    uint32_t character = profdb_character_take(rest);
    int width = character < 0x80 ? 1 : wcwidth((wchar_t)character);
    return width < 0 ? 1 : (size_t)width;
}

size_t profdb_terminal_width(struct profdb_text text)
{
    size_t width = 0;
    while (text.length)
        width += next_width(&text);
    return width;
}

struct profdb_text profdb_terminal_head(struct profdb_text text, size_t width)
{
    struct profdb_text rest = text;
    for (size_t used = 0; rest.length;) {
        const char *end = rest.data;
        used += next_width(&rest);
        if (used > width)
            return profdb_text_between(text.data, end);
    }
    return text;
}

struct profdb_text profdb_terminal_tail(struct profdb_text text, size_t width)
{
    for (size_t left = profdb_terminal_width(text); left > width;)
        left -= next_width(&text);
    return text;
}
