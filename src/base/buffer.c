#include "base/buffer.h"

#include <stdio.h>

bool profdb_buffer_grow(struct profdb_buffer *buffer, size_t extra)
{
    char *data = NULL;
    size_t capacity = buffer->length + buffer->length / 2 + extra + 32;
    if (!buffer->failed && extra < SIZE_MAX / 4)
        data = realloc(buffer->data, capacity);
    if (!data) {
        buffer->failed = true;
        return false;
    }
    data[buffer->length] = '\0';
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void profdb_buffer_printf(struct profdb_buffer *buffer, const char *format, ...)
{
    /* The second try has room for the length that the first one found. */
    for (size_t length = 0; profdb_buffer_reserve(buffer, length);) {
        size_t room = buffer->capacity - buffer->length;
        va_list arguments;
        va_start(arguments, format);
        length = (size_t)vsnprintf(buffer->data + buffer->length, room, format, arguments);
        va_end(arguments);
        if (length < room) {
            buffer->length += length;
            return;
        }
        buffer->data[buffer->length] = '\0';
    }
}

bool profdb_buffer_append_utf8(struct profdb_buffer *buffer, struct profdb_text text)
{
    bool escaped = false;
    while (text.length) {
        size_t length = profdb_text_character(text);
        if (length) {
            profdb_buffer_write(buffer, text.data, length);
        } else {
            profdb_buffer_printf(buffer, "\\x%02x", (unsigned char)*text.data);
            escaped = true;
            length = 1;
        }
        text.data += length;
        text.length -= length;
    }
    return escaped;
}

void profdb_buffer_cleanup(struct profdb_buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct profdb_buffer){0};
}
