/* Reading the numbers and texts of a record, and an attribute's value as JSON. */
#pragma once

#include "base/varint.h"
#include "store/sink.h"

/* What is left of a chunk. Reading past its end gives zeros, and sets `overrun`. */
struct profdb_fields {
    const uint8_t *at;
    const uint8_t *end;
    bool overrun;
};

static inline uint64_t profdb_fields_number(struct profdb_fields *fields)
{
    uint64_t number = 0;
    fields->overrun |= !profdb_varint_get(&fields->at, fields->end, &number);
    return number;
}

struct profdb_text profdb_fields_text(struct profdb_fields *fields);

/* Reads a key and a value, and unless they overrun makes `object` the JSON object of the two.
 * `*text_bytes` is the length of the value, if that is a text. */
profdb_error *profdb_fields_attribute(struct profdb_fields *fields, struct profdb_sink *sink,
                                      struct profdb_buffer *object, size_t *text_bytes);
