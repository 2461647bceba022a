/* The fields of a protocol buffer message that is in memory.
 *
 *     struct profdb_protobuf message = profdb_protobuf_of(bytes);
 *     for (struct profdb_protobuf_field field; profdb_protobuf_next(&message, &field);)
 *         if (field.number == 1)
 *             id = field.value;
 *     PROFDB_TRY(profdb_protobuf_check(&message));
 */
#pragma once

#include "base/array.h"
#include "base/byte_order.h"
#include "base/input.h"
#include "base/varint.h"

struct profdb_protobuf {
    const uint8_t *at;
    const uint8_t *end;
};

struct profdb_protobuf_field {
    uint64_t number;
    uint64_t value; /* of a number; the length of a delimited field */
    bool delimited;
    struct profdb_text bytes; /* of a delimited field */
};

typedef PROFDB_ARRAY(uint64_t) profdb_protobuf_numbers;

enum profdb_wire_type {
    PROFDB_WIRE_VARINT = 0,
    PROFDB_WIRE_FIXED64 = 1,
    PROFDB_WIRE_DELIMITED = 2,
    PROFDB_WIRE_FIXED32 = 5,
};

static inline struct profdb_protobuf profdb_protobuf_of(struct profdb_text bytes)
{
    const uint8_t *start = (const uint8_t *)(bytes.data ? bytes.data : "");
    return (struct profdb_protobuf){start, start + bytes.length};
}

/* Most keys and numbers take one byte. */
static inline bool profdb_protobuf_varint(const uint8_t **at, const uint8_t *end, uint64_t *value)
{
    if (__builtin_expect(*at == end || **at >= 0x80, false))
        return profdb_varint_get(at, end, value);
    *value = *(*at)++;
    return true;
}

/* Takes a field but for a delimited one's bytes. On false, the message has not moved. This and the
 * next are inlined because they are most of the work of reading a trace. */
__attribute__((always_inline)) static inline bool
profdb_protobuf_header(struct profdb_protobuf *message, struct profdb_protobuf_field *field)
{
    const uint8_t *at = message->at;
    uint64_t key, value;
    if (!profdb_protobuf_varint(&at, message->end, &key) || key >> 3 == 0)
        return false;
    uint64_t type = key & 7;
    if (type == PROFDB_WIRE_VARINT || type == PROFDB_WIRE_DELIMITED) {
        if (!profdb_protobuf_varint(&at, message->end, &value))
            return false;
    } else {
        size_t size = type == PROFDB_WIRE_FIXED64 ? 8 : type == PROFDB_WIRE_FIXED32 ? 4 : SIZE_MAX;
        if (size > 8 || (size_t)(message->end - at) < size)
            return false;
        value = profdb_little_endian(at, size);
        at += size;
    }
    *field =
        (struct profdb_protobuf_field){key >> 3, value, .delimited = type == PROFDB_WIRE_DELIMITED};
    message->at = at;
    return true;
}

/* Takes a whole field. False at the end, and at damage. */
__attribute__((always_inline)) static inline bool
profdb_protobuf_next(struct profdb_protobuf *message, struct profdb_protobuf_field *field)
{
    struct profdb_protobuf rest = *message;
    if (rest.at == rest.end || !profdb_protobuf_header(&rest, field))
        return false;
    if (field->delimited) {
        if (field->value > (uint64_t)(rest.end - rest.at))
            return false;
        field->bytes = (struct profdb_text){(const char *)rest.at, (size_t)field->value};
        rest.at += field->value;
    }
    message->at = rest.at;
    return true;
}

/* Takes the next field of a message that is a whole input, which must not have ended. Its bytes
 * last until the input is next read. Sets `*cut`, instead, if the input ends within the field. */
profdb_error *profdb_protobuf_read(struct profdb_input *input, struct profdb_protobuf_field *field,
                                   bool *cut);

/* Fails unless the whole message has been taken. */
static inline profdb_error *profdb_protobuf_check(const struct profdb_protobuf *message)
{
    return message->at == message->end ? NULL
                                       : PROFDB_BAD_INPUT("a protocol buffer message is damaged");
}

/* Reads the numbers among a message's first fields: values[N] is field N, or 0 if it is absent. */
profdb_error *profdb_protobuf_scalars(struct profdb_text bytes, uint64_t *values, size_t count);

/* Likewise for fields of any type. One that is absent is zeroed, its `number` too. */
profdb_error *profdb_protobuf_fields(struct profdb_text bytes, struct profdb_protobuf_field *fields,
                                     size_t count);

/* Appends the numbers in one field of a repeated kind, packed or not. */
profdb_error *profdb_protobuf_repeated(const struct profdb_protobuf_field *field,
                                       profdb_protobuf_numbers *numbers);
