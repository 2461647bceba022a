/* The types of one chunk of a Flight Recording, which its metadata event defines, and their values.
 *
 *     PROFDB_TRY(profdb_jfr_metadata(&types, event));
 *     PROFDB_TRY(profdb_jfr_read(&types, type, &bytes, &record));
 *     line = record.fields[PROFDB_JFR_LINE].number;
 *
 * Ids and layouts differ from one writer to the next, so types and fields are known by name. A
 * value has no length: to find its end, every field must be read.
 */
#pragma once

#include "base/intern.h"

/* The fields that profdb uses, in whichever type. */
enum profdb_jfr_field {
    PROFDB_JFR_UNUSED,
    PROFDB_JFR_START,
    PROFDB_JFR_DURATION,
    PROFDB_JFR_THREAD,
    PROFDB_JFR_STACK,
    PROFDB_JFR_STATE,
    PROFDB_JFR_WEIGHT,
    PROFDB_JFR_SIZE,
    PROFDB_JFR_CLASS,
    PROFDB_JFR_TRUNCATED,
    PROFDB_JFR_FRAMES,
    PROFDB_JFR_METHOD,
    PROFDB_JFR_LINE,
    PROFDB_JFR_NAME,
    PROFDB_JFR_DESCRIPTOR,
    PROFDB_JFR_OS_NAME,
    PROFDB_JFR_OS_ID,
    PROFDB_JFR_FIELDS,
};

struct profdb_jfr_value {
    uint32_t type;  /* an index in the table of types; PROFDB_NONE if there is no such field */
    bool is_pooled; /* `number` is then its key in the constant pool of its type */
    int64_t number; /* or how many elements an array has */
    struct profdb_text bytes; /* of a string, or of an array's elements */
};

struct profdb_jfr_record {
    struct profdb_jfr_value fields[PROFDB_JFR_FIELDS];
};

struct profdb_jfr_member {
    uint64_t type_id;
    uint32_t type;
    enum profdb_jfr_field field;
    bool is_pooled, is_array;
};

struct profdb_jfr_type {
    uint64_t id;
    uint32_t name; /* in `strings` */
    enum {
        PROFDB_JFR_COMPOSITE,
        PROFDB_JFR_VARINT,
        PROFDB_JFR_FIXED,
        PROFDB_JFR_STRING,
    } encoding;
    size_t size;                /* of a fixed one */
    size_t first_member, count; /* of a composite one */
};

struct profdb_jfr_types {
    struct profdb_intern strings;
    PROFDB_ARRAY(struct profdb_jfr_type) all;
    PROFDB_ARRAY(struct profdb_jfr_member) members;
    struct profdb_map by_id;
};

/* Replaces the types with those of a metadata event, given what follows its size and type. */
profdb_error *profdb_jfr_metadata(struct profdb_jfr_types *types, struct profdb_text bytes);
void profdb_jfr_types_cleanup(struct profdb_jfr_types *types);

static inline struct profdb_text profdb_jfr_type_name(const struct profdb_jfr_types *types,
                                                      uint32_t type)
{
    return profdb_intern_text(&types->strings, types->all.items[type].name);
}

/* Takes one value of a type off `bytes`. A string is given as the record's PROFDB_JFR_NAME. */
profdb_error *profdb_jfr_read(const struct profdb_jfr_types *types, uint32_t type,
                              struct profdb_text *bytes, struct profdb_jfr_record *record);

/* Takes an integer off `bytes`: seven bits a byte, but all eight of a ninth. */
profdb_error *profdb_jfr_integer(struct profdb_text *bytes, int64_t *number);

/* Appends, as UTF-8, a string that is not pooled. */
profdb_error *profdb_jfr_append_string(struct profdb_buffer *out, struct profdb_text encoded);
