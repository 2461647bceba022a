#include "render/terminal.h"

#include <profdb/render.h>

#include <wchar.h>

enum {
    ESCAPE_SIZE = 16
};

uint32_t profdb_terminal_next(struct profdb_text *rest)
{
    const unsigned char *bytes = (const unsigned char *)rest->data;
    size_t length = bytes[0] < 0x80 ? 1 : profdb_text_character(*rest);
    uint32_t character = length == 1 ? bytes[0] : bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++)
        character = character << 6 | (bytes[i] & 0x3fU);
    rest->data += length ? length : 1;
    rest->length -= length ? length : 1;
    return length ? character : PROFDB_REPLACEMENT_CHARACTER;
}

bool profdb_terminal_is_control(uint32_t character)
{
    return character < 0x20 || (character >= 0x7f && character <= 0x9f) ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

/* Takes a character off `rest`, and gives it or its escape, which is built in `escape`. */
static struct profdb_text next_safe(struct profdb_text *rest, char escape[ESCAPE_SIZE])
{
    const char *start = rest->data;
    uint32_t character = profdb_terminal_next(rest);
    struct profdb_text bytes = profdb_text_between(start, rest->data);
    bool invalid = character == PROFDB_REPLACEMENT_CHARACTER && bytes.length == 1;
    if (!invalid && !profdb_terminal_is_control(character))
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
    uint32_t character = profdb_terminal_next(rest);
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
