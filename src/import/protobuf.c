#include "import/protobuf.h"

#include "base/limits.h"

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
