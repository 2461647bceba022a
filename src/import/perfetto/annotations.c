#include "import/perfetto/annotations.h"

#include "base/json.h"
#include "base/json_writer.h"
#include "base/limits.h"

#include <inttypes.h>

enum annotation_field {
    NAME_ID = 1,
    BOOLEAN = 2,
    UNSIGNED = 3,
    INTEGER = 4,
    REAL = 5,
    STRING = 6,
    POINTER = 7,
    NESTED = 8,
    JSON = 9,
    NAME = 10,
    MEMBER = 11,
    ELEMENT = 12,
    STRING_ID = 17,
};

/* Of the older NestedValue. */
enum nested_field {
    NESTED_KEY = 2,
    NESTED_MEMBER = 3,
    NESTED_ELEMENT = 4,
    NESTED_INTEGER = 5,
    NESTED_REAL = 6,
    NESTED_BOOLEAN = 7,
    NESTED_STRING = 8,
};

enum {
    TASK_POSTED_FROM = 1,
    LOCATION_FILE = 2,
    LOCATION_FUNCTION = 3,
    MOST_NESTING = 64,
};

static profdb_error *check_room(const struct profdb_perfetto_attrs *attrs, int depth)
{
    if (depth > MOST_NESTING)
        return PROFDB_PAST_LIMIT("an annotation is nested more than %d deep", MOST_NESTING);
    return attrs->json.length > PROFDB_MAX_ATTRS ? profdb_attrs_too_long() : NULL;
}

/* A text that is not one JSON value is kept as a string. */
static profdb_error *put_json(struct profdb_perfetto_attrs *attrs, struct profdb_text text)
{
    PROFDB_AUTO(input) struct profdb_input *input = NULL;
    PROFDB_TRY(profdb_input_of_text(text, &input));
    PROFDB_AUTO(json) struct profdb_json json = {.input = input};
    profdb_json_start_value(&attrs->json, NULL);
    size_t start = attrs->json.length;
    profdb_json_copy(&json, &attrs->json);
    bool is_whole = profdb_json_peek(&json) == PROFDB_JSON_END;
    PROFDB_AUTO(error) profdb_error *err = profdb_json_check(&json);
    if (err && profdb_error_code(err) != PROFDB_ERROR_INPUT)
        return PROFDB_MOVE(err);
    attrs->not_utf8 += json.invalid_utf8;
    if (err || !is_whole) {
        profdb_buffer_truncate(&attrs->json, start);
        attrs->not_utf8 += profdb_json_quote(&attrs->json, text);
    }
    return NULL;
}

/* `type` is one of an annotation's fields that hold a single value. Any other gives null. */
static profdb_error *put_scalar(struct profdb_perfetto_attrs *attrs, uint64_t type,
                                struct profdb_protobuf_field field)
{
    struct profdb_buffer *json = &attrs->json;
    double real;
    profdb_json_start_value(json, NULL);
    switch (type) {
    case BOOLEAN:
        profdb_buffer_puts(json, field.value ? "true" : "false");
        return NULL;
    case UNSIGNED:
    case INTEGER:
        if (type == UNSIGNED && field.value > INT64_MAX)
            profdb_buffer_printf(json, "%" PRIu64, field.value);
        else
            profdb_number_append_integer(json, (int64_t)field.value);
        return NULL;
    case REAL:
        memcpy(&real, &field.value, sizeof real);
        profdb_json_put_real(json, NULL, real);
        return NULL;
    case POINTER:
        profdb_buffer_printf(json, "\"0x%" PRIx64 "\"", field.value);
        return NULL;
    case JSON:
        return put_json(attrs, field.bytes);
    case STRING_ID:
    case STRING:
        if (type == STRING_ID)
            PROFDB_TRY(profdb_perfetto_text(attrs->sequence, PROFDB_INTERNED_STRING, field.value,
                                            &field.bytes));
        attrs->not_utf8 += profdb_json_quote(json, field.bytes);
        return NULL;
    default:
        profdb_buffer_puts(json, "null");
        return NULL;
    }
}

static bool next_numbered(struct profdb_protobuf *message, uint64_t number,
                          struct profdb_protobuf_field *field)
{
    while (profdb_protobuf_next(message, field))
        if (field->number == number)
            return true;
    return false;
}

static profdb_error *put_nested(struct profdb_perfetto_attrs *attrs, struct profdb_text bytes,
                                int depth)
{
    static const uint64_t types[] = {[NESTED_INTEGER] = INTEGER,
                                     [NESTED_REAL] = REAL,
                                     [NESTED_BOOLEAN] = BOOLEAN,
                                     [NESTED_STRING] = STRING};
    struct profdb_protobuf_field fields[NESTED_STRING + 1], key, value;
    PROFDB_TRY(check_room(attrs, depth));
    PROFDB_TRY(profdb_protobuf_fields(bytes, fields, PROFDB_COUNT(fields)));
    for (size_t i = NESTED_INTEGER; i <= NESTED_STRING; i++)
        if (fields[i].number)
            return put_scalar(attrs, types[i], fields[i]);
    bool is_array = fields[NESTED_ELEMENT].number;
    struct profdb_protobuf keys = profdb_protobuf_of(bytes), values = keys;
    profdb_json_put_raw(&attrs->json, NULL, profdb_text_of(is_array ? "[" : "{"));
    while (next_numbered(&values, is_array ? NESTED_ELEMENT : NESTED_MEMBER, &value)) {
        if (!is_array && !next_numbered(&keys, NESTED_KEY, &key))
            return PROFDB_BAD_INPUT("an annotation has more values than keys");
        if (!is_array)
            attrs->not_utf8 += profdb_json_put_key(&attrs->json, key.bytes);
        PROFDB_TRY(put_nested(attrs, value.bytes, depth + 1));
    }
    profdb_buffer_put(&attrs->json, is_array ? ']' : '}');
    return NULL;
}

static profdb_error *put_annotation(struct profdb_perfetto_attrs *attrs, struct profdb_text bytes,
                                    bool is_member, int depth)
{
    struct profdb_protobuf_field value = {0}, field;
    struct profdb_text name = {0};
    PROFDB_TRY(check_room(attrs, depth));
    struct profdb_protobuf message = profdb_protobuf_of(bytes);
    while (profdb_protobuf_next(&message, &field)) {
        if (field.number == NAME_ID)
            PROFDB_TRY(
                profdb_perfetto_text(attrs->sequence, PROFDB_INTERNED_KEY, field.value, &name));
        else if (field.number == NAME)
            name = field.bytes;
        else if (field.number <= ELEMENT || field.number == STRING_ID)
            value = field;
    }
    PROFDB_TRY(profdb_protobuf_check(&message));
    if (is_member)
        attrs->not_utf8 += profdb_json_put_key(&attrs->json, name);
    if (value.number == NESTED)
        return put_nested(attrs, value.bytes, depth + 1);
    if (value.number != MEMBER && value.number != ELEMENT)
        return put_scalar(attrs, value.number, value);
    bool is_object = value.number == MEMBER;
    profdb_json_put_raw(&attrs->json, NULL, profdb_text_of(is_object ? "{" : "["));
    for (message = profdb_protobuf_of(bytes); next_numbered(&message, value.number, &field);)
        PROFDB_TRY(put_annotation(attrs, field.bytes, is_object, depth + 1));
    profdb_buffer_put(&attrs->json, is_object ? '}' : ']');
    return NULL;
}

profdb_error *profdb_perfetto_debug_annotation(struct profdb_perfetto_attrs *attrs,
                                               struct profdb_text bytes)
{
    return put_annotation(attrs, bytes, true, 0);
}

/* The keys are those that Chromium gives a task in JSON. */
profdb_error *profdb_perfetto_task_execution(struct profdb_perfetto_attrs *attrs,
                                             struct profdb_text bytes)
{
    uint64_t task[TASK_POSTED_FROM + 1];
    struct profdb_protobuf_field location[LOCATION_FUNCTION + 1];
    PROFDB_TRY(check_room(attrs, 0));
    PROFDB_TRY(profdb_protobuf_scalars(bytes, task, PROFDB_COUNT(task)));
    if (!task[TASK_POSTED_FROM])
        return NULL;
    PROFDB_TRY(profdb_perfetto_text(attrs->sequence, PROFDB_INTERNED_LOCATION,
                                    task[TASK_POSTED_FROM], &bytes));
    PROFDB_TRY(profdb_protobuf_fields(bytes, location, PROFDB_COUNT(location)));
    attrs->not_utf8 +=
        profdb_json_put_text(&attrs->json, "src_file", location[LOCATION_FILE].bytes);
    attrs->not_utf8 +=
        profdb_json_put_text(&attrs->json, "src_func", location[LOCATION_FUNCTION].bytes);
    return NULL;
}
