/* Binary inputs, written out of their parts. Each result lasts until the test ends.
 *
 *     import_bytes(fixture, MESSAGE(1, NUMBER(8, 1000), STRING(23, "parse")));
 *
 * The macros use the variable `fixture`.
 */
#pragma once

#include "base/text.h"
#include "support/fixture.h"

struct profdb_text join_bytes(struct fixture *fixture, const struct profdb_text *parts,
                              size_t count);
struct profdb_text varint_bytes(struct fixture *fixture, uint64_t number);

/* The bytes after their length, as a varint. */
struct profdb_text counted_bytes(struct fixture *fixture, struct profdb_text bytes);

#define JOIN(...)                                                  \
    join_bytes(fixture, (const struct profdb_text[]){__VA_ARGS__}, \
               sizeof((const struct profdb_text[]){__VA_ARGS__}) / sizeof(struct profdb_text))
#define RAW(literal) ((struct profdb_text){literal, sizeof(literal) - 1})
#define VARINT(number) varint_bytes(fixture, (uint64_t)(number))

/* The fields of a protocol buffer. */
struct profdb_text number_field(struct fixture *fixture, uint64_t field, uint64_t number);
struct profdb_text delimited_field(struct fixture *fixture, uint64_t field,
                                   struct profdb_text bytes);

#define NUMBER(field, number) number_field(fixture, field, (uint64_t)(number))
#define STRING(field, string) delimited_field(fixture, field, profdb_text_of(string))
#define MESSAGE(field, ...) delimited_field(fixture, field, JOIN(__VA_ARGS__))

profdb_error *try_import_bytes(struct fixture *fixture, struct profdb_text bytes);
#define import_bytes(fixture, bytes) assert_ok(try_import_bytes(fixture, bytes))
