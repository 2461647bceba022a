#include "fleet/protocol/envelope.h"

#include "base/byte_order.h"

#include <zlib.h>

/* The number after the version rises with every change to what is sent. */
static const char sender[] = "profdb " PROFDB_VERSION " fleet 1";

static uint32_t checksum(const void *bytes, size_t length)
{
    return (uint32_t)crc32_z(0, bytes, length);
}

void profdb_envelope_begin(struct profdb_buffer *out)
{
    profdb_buffer_clear(out);
    profdb_message_put_text(out, profdb_text_of(sender));
}

profdb_error *profdb_envelope_end(struct profdb_buffer *out)
{
    uint32_t sum = htole32(checksum(out->data, out->length));
    profdb_buffer_write(out, &sum, sizeof sum);
    return profdb_buffer_check(out);
}

profdb_error *profdb_envelope_open(struct profdb_bytes bytes, struct profdb_message *message)
{
    const char *data = bytes.data;
    size_t length = bytes.size - sizeof(uint32_t);
    if (bytes.size < sizeof(uint32_t) ||
        checksum(data, length) != profdb_little_endian(data + length, sizeof(uint32_t)))
        return PROFDB_BAD_INPUT("a message from another process of the fleet is damaged");
    *message = (struct profdb_message){.rest = {data, length}};
    struct profdb_text other = profdb_message_take_text(message);
    if (profdb_text_is(other, sender))
        return NULL;
    return PROFDB_BAD_INPUT("this is '%s', but another process is '%.*s'; install the same version "
                            "on every machine",
                            sender, PROFDB_SHOW(other));
}
