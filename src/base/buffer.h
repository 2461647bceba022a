/* A growable string of bytes.
 *
 *     PROFDB_AUTO(buffer) struct profdb_buffer label = {0};
 *     profdb_buffer_append(&label, name);
 *     profdb_buffer_printf(&label, "[%d]", index);
 *     PROFDB_TRY(profdb_buffer_check(&label));
 *
 * A failed allocation is remembered, even across a clear, so one check follows many appends.
 */
#pragma once

#include "base/error.h"
#include "base/text.h"

struct profdb_buffer {
    char *data; /* NULL until the first append; then always followed by a NUL */
    size_t length;
    size_t capacity;
    bool failed;
};

bool profdb_buffer_grow(struct profdb_buffer *buffer, size_t extra);

/* Makes room for `extra` more bytes and a NUL, or marks the buffer failed. */
static inline bool profdb_buffer_reserve(struct profdb_buffer *buffer, size_t extra)
{
    return extra < buffer->capacity - buffer->length || profdb_buffer_grow(buffer, extra);
}

static inline void profdb_buffer_write(struct profdb_buffer *buffer, const void *data,
                                       size_t length)
{
    if (!profdb_buffer_reserve(buffer, length))
        return;
    if (length)
        memcpy(buffer->data + buffer->length, data, length);
    buffer->length += length;
    buffer->data[buffer->length] = '\0';
}

static inline void profdb_buffer_append(struct profdb_buffer *buffer, struct profdb_text text)
{
    profdb_buffer_write(buffer, text.data, text.length);
}

static inline void profdb_buffer_puts(struct profdb_buffer *buffer, const char *string)
{
    profdb_buffer_append(buffer, profdb_text_of(string));
}

static inline void profdb_buffer_put(struct profdb_buffer *buffer, char byte)
{
    profdb_buffer_write(buffer, &byte, 1);
}

/* Keeps the first `length` bytes, if there are more. */
static inline void profdb_buffer_truncate(struct profdb_buffer *buffer, size_t length)
{
    if (length < buffer->length) {
        buffer->length = length;
        buffer->data[length] = '\0';
    }
}

static inline void profdb_buffer_clear(struct profdb_buffer *buffer)
{
    profdb_buffer_truncate(buffer, 0);
}

/* Replaces the contents. `text` must not point into the buffer. */
static inline void profdb_buffer_set(struct profdb_buffer *buffer, struct profdb_text text)
{
    profdb_buffer_clear(buffer);
    profdb_buffer_append(buffer, text);
}

static inline const char *profdb_buffer_string(const struct profdb_buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

static inline struct profdb_text profdb_buffer_text(const struct profdb_buffer *buffer)
{
    return (struct profdb_text){profdb_buffer_string(buffer), buffer->length};
}

static inline profdb_error *profdb_buffer_check(const struct profdb_buffer *buffer)
{
    return buffer->failed ? profdb_error_no_memory() : NULL;
}

PROFDB_PRINTF(2, 3)
void profdb_buffer_printf(struct profdb_buffer *buffer, const char *format, ...);

/* Appends text with each NUL, and each byte that is not UTF-8, escaped as \xNN. Says if any was. */
bool profdb_buffer_append_utf8(struct profdb_buffer *buffer, struct profdb_text text);

/* Frees the bytes, and leaves the buffer empty. */
void profdb_buffer_cleanup(struct profdb_buffer *buffer);
