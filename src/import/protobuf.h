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
#include "base/input.h"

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

struct profdb_protobuf profdb_protobuf_of(struct profdb_text bytes);

/* Takes a field but for a delimited one's bytes. On false, the message has not moved. */
bool profdb_protobuf_header(struct profdb_protobuf *message, struct profdb_protobuf_field *field);

/* Takes a whole field. False at the end, and at damage. */
bool profdb_protobuf_next(struct profdb_protobuf *message, struct profdb_protobuf_field *field);

/* Takes the next field of a message that is a whole input, which must not have ended. Its bytes
 * last until the input is next read. Sets `*cut`, instead, if the input ends within the field. */
profdb_error *profdb_protobuf_read(struct profdb_input *input, struct profdb_protobuf_field *field,
                                   bool *cut);

/* Fails unless the whole message has been taken. */
profdb_error *profdb_protobuf_check(const struct profdb_protobuf *message);

/* Reads the numbers among a message's first fields: values[N] is field N, or 0 if it is absent. */
profdb_error *profdb_protobuf_scalars(struct profdb_text bytes, uint64_t *values, size_t count);

/* Likewise for fields of any type. One that is absent is zeroed, its `number` too. */
profdb_error *profdb_protobuf_fields(struct profdb_text bytes, struct profdb_protobuf_field *fields,
                                     size_t count);

/* Appends the numbers in one field of a repeated kind, packed or not. */
profdb_error *profdb_protobuf_repeated(const struct profdb_protobuf_field *field,
                                       profdb_protobuf_numbers *numbers);
