#include "base/json_writer.h"

#include <math.h>

static const char escape_letters[] = "\"\\bfnrt";
static const char escaped_bytes[] = "\"\\\b\f\n\r\t";

static bool may_need_escape(char byte)
{
    return (unsigned char)byte < 0x20 || (unsigned char)byte >= 0x80 || byte == '"' || byte == '\\';
}

bool profdb_json_quote(struct profdb_buffer *json, struct profdb_text text)
{
    bool was_invalid = false;
    profdb_buffer_put(json, '"');
    for (size_t length; text.length; text.data += length, text.length -= length) {
        for (length = 0; length < text.length && !may_need_escape(text.data[length]);)
            length++;
        if (length || (length = profdb_text_character(text)) > 1) {
            profdb_buffer_write(json, text.data, length);
            continue;
        }
        const char *special = length ? strchr(escaped_bytes, *text.data) : NULL;
        if (special)
            profdb_buffer_write(json, (char[]){'\\', escape_letters[special - escaped_bytes]}, 2);
        else if (length)
            profdb_buffer_printf(json, "\\u%04x", (unsigned char)*text.data);
        else
            profdb_buffer_printf(json, "\\\\x%02x", (unsigned char)*text.data);
        was_invalid |= !length;
        length = 1;
    }
    profdb_buffer_put(json, '"');
    return was_invalid;
}

bool profdb_json_put_key(struct profdb_buffer *json, struct profdb_text key)
{
    if (!json->length)
        profdb_buffer_put(json, '{');
    bool was_invalid = profdb_json_put_text(json, NULL, key);
    profdb_buffer_put(json, ':');
    return was_invalid;
}

bool profdb_json_put_text(struct profdb_buffer *json, const char *key, struct profdb_text text)
{
    profdb_json_start_value(json, key);
    return profdb_json_quote(json, text);
}

void profdb_json_put_string(struct profdb_buffer *json, const char *key, const char *string)
{
    if (string)
        profdb_json_put_text(json, key, profdb_text_of(string));
    else
        profdb_json_put_raw(json, key, profdb_text_of("null"));
}

void profdb_json_put_integer(struct profdb_buffer *json, const char *key, int64_t integer)
{
    profdb_json_start_value(json, key);
    if (integer == PROFDB_UNKNOWN)
        profdb_buffer_puts(json, "null");
    else
        profdb_number_append_integer(json, integer);
}

void profdb_json_put_real(struct profdb_buffer *json, const char *key, double real)
{
    profdb_json_start_value(json, key);
    if (isfinite(real))
        profdb_number_append_real(json, real);
    else
        profdb_json_quote(json, profdb_text_of(isnan(real) ? "NaN"
                                               : real > 0  ? "Infinity"
                                                           : "-Infinity"));
}

void profdb_json_put_boolean(struct profdb_buffer *json, const char *key, bool boolean)
{
    profdb_json_put_raw(json, key, profdb_text_of(boolean ? "true" : "false"));
}
