#include "base/message.h"

void profdb_message_put_real(struct profdb_buffer *out, double real)
{
    int64_t bits;
    memcpy(&bits, &real, sizeof bits);
    profdb_message_put(out, bits);
}

void profdb_message_put_text(struct profdb_buffer *out, struct profdb_text text)
{
    profdb_message_put_size(out, text.length);
    profdb_buffer_append(out, text);
    profdb_buffer_put(out, '\0');
}

size_t profdb_message_take_index(struct profdb_message *message, size_t end)
{
    uint64_t index = (uint64_t)profdb_message_take(message);
    message->failed |= index >= end;
    return message->failed ? 0 : (size_t)index;
}

size_t profdb_message_take_count(struct profdb_message *message)
{
    return profdb_message_take_index(message, message->rest.length);
}

double profdb_message_take_real(struct profdb_message *message)
{
    int64_t bits = profdb_message_take(message);
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

struct profdb_text profdb_message_take_text(struct profdb_message *message)
{
    size_t length = profdb_message_take_count(message);
    message->failed |= length >= message->rest.length || message->rest.data[length];
    if (message->failed)
        return profdb_text_of("");
    return (struct profdb_text){profdb_text_take(&message->rest, length + 1).data, length};
}

profdb_error *profdb_message_check(const struct profdb_message *message)
{
    return message->failed ? PROFDB_BAD_INPUT("a message or a temporary file is damaged") : NULL;
}
