/* Numbers and texts as bytes, for a temporary file or another process. They are taken out in the
 * order in which they were put in.
 *
 *     profdb_message_put(&bytes, total);
 *     struct profdb_message message = {profdb_buffer_text(&bytes)};
 *     total = profdb_message_take(&message);
 *     PROFDB_TRY(profdb_message_check(&message));
 *
 * Taking what is not there gives 0 or the empty text, and is remembered for the check.
 */
#pragma once

#include "base/varint.h"

struct profdb_message {
    struct profdb_text rest;
    bool failed;
};

static inline void profdb_message_put(struct profdb_buffer *out, int64_t number)
{
    profdb_varint_append(out, profdb_zigzag(number));
}

static inline void profdb_message_put_size(struct profdb_buffer *out, size_t size)
{
    profdb_message_put(out, (int64_t)size);
}

void profdb_message_put_real(struct profdb_buffer *out, double real);
void profdb_message_put_text(struct profdb_buffer *out, struct profdb_text text);

static inline int64_t profdb_message_take(struct profdb_message *message)
{
    const uint8_t *start = (const uint8_t *)message->rest.data, *at = start;
    uint64_t number = 0;
    message->failed |=
        !message->rest.length || !profdb_varint_get(&at, start + message->rest.length, &number);
    if (message->failed)
        return 0;
    profdb_text_take(&message->rest, (size_t)(at - start));
    return profdb_unzigzag(number);
}

/* A number from 0 up to but not including `end`. */
size_t profdb_message_take_index(struct profdb_message *message, size_t end);

/* How many items follow. Each takes a byte at least, so no count is greater than the bytes left. */
size_t profdb_message_take_count(struct profdb_message *message);

double profdb_message_take_real(struct profdb_message *message);

/* The text is followed by a NUL, and points into the message. */
struct profdb_text profdb_message_take_text(struct profdb_message *message);

static inline bool profdb_message_has_more(const struct profdb_message *message)
{
    return message->rest.length && !message->failed;
}

profdb_error *profdb_message_check(const struct profdb_message *message);
