#include "import/protobuf.h"

#include "base/byte_order.h"
#include "base/limits.h"
#include "base/varint.h"

enum wire_type {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_DELIMITED = 2,
    WIRE_FIXED32 = 5,
};

struct profdb_protobuf profdb_protobuf_of(struct profdb_text bytes)
{
    const uint8_t *start = (const uint8_t *)(bytes.data ? bytes.data : "");
    return (struct profdb_protobuf){start, start + bytes.length};
}

static bool take_fixed(struct profdb_protobuf *message, int size, uint64_t *value)
{
    if (message->end - message->at < size)
        return false;
    *value = profdb_little_endian(message->at, (size_t)size);
    message->at += size;
    return true;
}

bool profdb_protobuf_header(struct profdb_protobuf *message, struct profdb_protobuf_field *field)
{
    struct profdb_protobuf rest = *message;
    uint64_t key;
    if (!profdb_varint_get(&rest.at, rest.end, &key) || key >> 3 == 0)
        return false;
    uint64_t type = key & 7;
    *field =
        (struct profdb_protobuf_field){.number = key >> 3, .delimited = type == WIRE_DELIMITED};
    bool taken = false;
    if (type == WIRE_VARINT || type == WIRE_DELIMITED)
        taken = profdb_varint_get(&rest.at, rest.end, &field->value);
    else if (type == WIRE_FIXED64 || type == WIRE_FIXED32)
        taken = take_fixed(&rest, type == WIRE_FIXED64 ? 8 : 4, &field->value);
    if (taken)
        *message = rest;
    return taken;
}

bool profdb_protobuf_next(struct profdb_protobuf *message, struct profdb_protobuf_field *field)
{
    struct profdb_protobuf rest = *message;
    if (!profdb_protobuf_header(&rest, field))
        return false;
    if (field->delimited) {
        if (field->value > (uint64_t)(rest.end - rest.at))
            return false;
        field->bytes = (struct profdb_text){(const char *)rest.at, (size_t)field->value};
        rest.at += field->value;
    }
    *message = rest;
    return true;
}

profdb_error *profdb_protobuf_read(struct profdb_input *input, struct profdb_protobuf_field *field,
                                   bool *cut)
{
    bool near_end = !profdb_input_need(input, 2 * PROFDB_VARINT_MAX);
    struct profdb_protobuf window = profdb_protobuf_of(profdb_text_between(input->at, input->end));
    if (!profdb_protobuf_header(&window, field)) {
        *cut = near_end;
        return near_end ? NULL : profdb_protobuf_check(&window);
    }
    input->at = (const char *)window.at;
    if (field->delimited && field->value > PROFDB_MAX_RECORD)
        return profdb_record_too_long();
    *cut = field->delimited && !profdb_input_take(input, (size_t)field->value, &field->bytes);
    return NULL;
}

profdb_error *profdb_protobuf_check(const struct profdb_protobuf *message)
{
    if (message->at == message->end)
        return NULL;
    return PROFDB_BAD_INPUT("a protocol buffer message is damaged");
}

profdb_error *profdb_protobuf_scalars(struct profdb_text bytes, uint64_t *values, size_t count)
{
    memset(values, 0, count * sizeof *values);
    struct profdb_protobuf message = profdb_protobuf_of(bytes);
    for (struct profdb_protobuf_field field; profdb_protobuf_next(&message, &field);)
        if (field.number < count && !field.delimited)
            values[field.number] = field.value;
    return profdb_protobuf_check(&message);
}

profdb_error *profdb_protobuf_fields(struct profdb_text bytes, struct profdb_protobuf_field *fields,
                                     size_t count)
{
    memset(fields, 0, count * sizeof *fields);
    struct profdb_protobuf message = profdb_protobuf_of(bytes);
    for (struct profdb_protobuf_field field; profdb_protobuf_next(&message, &field);)
        if (field.number < count)
            fields[field.number] = field;
    return profdb_protobuf_check(&message);
}

profdb_error *profdb_protobuf_repeated(const struct profdb_protobuf_field *field,
                                       profdb_protobuf_numbers *numbers)
{
    if (!field->delimited)
        return PROFDB_PUSH(numbers, field->value);
    struct profdb_protobuf packed = profdb_protobuf_of(field->bytes);
    for (uint64_t value; packed.at < packed.end;) {
        if (!profdb_varint_get(&packed.at, packed.end, &value))
            return PROFDB_BAD_INPUT("a packed list of numbers is damaged");
        PROFDB_TRY(PROFDB_PUSH(numbers, value));
    }
    return NULL;
}
