#include "support/bytes.h"

#include "base/varint.h"

struct profdb_text join_bytes(struct fixture *fixture, const struct profdb_text *parts,
                              size_t count)
{
    struct profdb_buffer joined = {0};
    profdb_buffer_write(&joined, "", 0);
    for (size_t i = 0; i < count; i++)
        profdb_buffer_append(&joined, parts[i]);
    assert_ok(profdb_buffer_check(&joined));
    assert_ok(PROFDB_PUSH(&fixture->strings, joined.data));
    return profdb_buffer_text(&joined);
}

struct profdb_text varint_bytes(struct fixture *fixture, uint64_t number)
{
    uint8_t bytes[PROFDB_VARINT_MAX];
    return JOIN({(const char *)bytes, (size_t)(profdb_varint_put(bytes, number) - bytes)});
}

struct profdb_text counted_bytes(struct fixture *fixture, struct profdb_text bytes)
{
    return JOIN(VARINT(bytes.length), bytes);
}

struct profdb_text number_field(struct fixture *fixture, uint64_t field, uint64_t number)
{
    return JOIN(VARINT(field << 3), VARINT(number));
}

struct profdb_text delimited_field(struct fixture *fixture, uint64_t field,
                                   struct profdb_text bytes)
{
    return JOIN(VARINT(field << 3 | 2), counted_bytes(fixture, bytes));
}

profdb_error *try_import_bytes(struct fixture *fixture, struct profdb_text bytes)
{
    return try_import_file(fixture, write_file(fixture, "input", bytes.data, bytes.length));
}
