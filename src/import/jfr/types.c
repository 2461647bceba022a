#include "import/jfr/types.h"

#include "base/attrs.h"
#include "base/number.h"

enum string_encoding {
    STRING_NULL,
    STRING_EMPTY,
    STRING_POOLED,
    STRING_UTF8,
    STRING_UTF16, /* each unit is an integer */
    STRING_LATIN1,
};

enum {
    MOST_NESTING = 16
};

void profdb_jfr_types_cleanup(struct profdb_jfr_types *types)
{
    profdb_intern_cleanup(&types->strings);
    free(types->all.items);
    free(types->members.items);
    profdb_map_cleanup(&types->by_id);
    *types = (struct profdb_jfr_types){0};
}

/* ---- Values ---- */

static profdb_error *overrun(void)
{
    return PROFDB_BAD_INPUT("an event is damaged: its fields do not fit in it");
}

profdb_error *profdb_jfr_integer(struct profdb_text *bytes, int64_t *number)
{
    uint64_t sum = 0;
    *number = 0;
    for (unsigned shift = 0; bytes->length; shift += 7) {
        uint8_t byte = (uint8_t)*profdb_text_take(bytes, 1).data;
        sum |= (uint64_t)(shift == 56 ? byte : byte & 0x7f) << shift;
        if (shift == 56 || byte < 0x80) {
            *number = (int64_t)sum;
            return NULL;
        }
    }
    return overrun();
}

/* Every element takes a byte at least, which bounds the work that a damaged count can ask for. */
static profdb_error *read_count(struct profdb_text *bytes, int64_t *count)
{
    PROFDB_TRY(profdb_jfr_integer(bytes, count));
    return (uint64_t)*count > bytes->length ? overrun() : NULL;
}

static profdb_error *read_string(struct profdb_text *bytes, struct profdb_jfr_value *value)
{
    if (!bytes->length)
        return overrun();
    const char *start = profdb_text_take(bytes, 1).data;
    int64_t count = 0, unit;
    if ((uint8_t)*start > STRING_LATIN1)
        return PROFDB_BAD_INPUT("a string is damaged: it has no known encoding");
    value->is_pooled = *start == STRING_POOLED;
    if (value->is_pooled)
        return profdb_jfr_integer(bytes, &value->number);
    if (*start > STRING_POOLED)
        PROFDB_TRY(read_count(bytes, &count));
    for (; *start == STRING_UTF16 && count; count--)
        PROFDB_TRY(profdb_jfr_integer(bytes, &unit));
    profdb_text_take(bytes, (size_t)count);
    value->bytes = profdb_text_between(start, bytes->data);
    return NULL;
}

/* The JVM's own UTF-8 writes each half of a surrogate pair as if it were a character. */
static bool take_surrogate(struct profdb_text *utf8, int64_t *unit)
{
    const uint8_t *bytes = (const uint8_t *)utf8->data;
    if (utf8->length < 3 || bytes[0] != 0xed || bytes[1] < 0xa0)
        return false;
    *unit = 0xd000 | (bytes[1] & 0x3f) << 6 | (bytes[2] & 0x3f);
    profdb_text_take(utf8, 3);
    return true;
}

/* UTF-16 units are written as JSON's escapes, whose decoder joins surrogates. */
profdb_error *profdb_jfr_append_string(struct profdb_buffer *out, struct profdb_text encoded)
{
    if (encoded.length < 2)
        return NULL;
    char encoding = *profdb_text_take(&encoded, 1).data;
    int64_t unit;
    PROFDB_TRY(profdb_jfr_integer(&encoded, &unit));
    PROFDB_AUTO(buffer) struct profdb_buffer escapes = {0};
    while (encoded.length) {
        if (encoding == STRING_UTF16) {
            PROFDB_TRY(profdb_jfr_integer(&encoded, &unit));
        } else if (encoding == STRING_LATIN1) {
            unit = (uint8_t)*profdb_text_take(&encoded, 1).data;
        } else if (!take_surrogate(&encoded, &unit)) {
            if (escapes.length)
                profdb_attrs_unescape(out, profdb_buffer_text(&escapes));
            profdb_buffer_clear(&escapes);
            profdb_buffer_append(out, profdb_text_take(&encoded, 1));
            continue;
        }
        profdb_buffer_printf(&escapes, "\\u%04x", (unsigned)(unit & 0xffff));
    }
    profdb_attrs_unescape(out, profdb_buffer_text(&escapes));
    return profdb_buffer_check(&escapes) ?: profdb_buffer_check(out);
}

static profdb_error *read_composite(const struct profdb_jfr_types *types, uint32_t type,
                                    struct profdb_text *bytes, struct profdb_jfr_record *record,
                                    int depth);

static profdb_error *read_single(const struct profdb_jfr_types *types, struct profdb_text *bytes,
                                 struct profdb_jfr_value *value, int depth)
{
    const struct profdb_jfr_type *type = &types->all.items[value->type];
    if (value->is_pooled || type->encoding == PROFDB_JFR_VARINT)
        return profdb_jfr_integer(bytes, &value->number);
    if (type->encoding == PROFDB_JFR_STRING)
        return read_string(bytes, value);
    if (type->encoding == PROFDB_JFR_COMPOSITE)
        return type->count ? read_composite(types, value->type, bytes, NULL, depth + 1)
                           : PROFDB_BAD_INPUT("the metadata is damaged: a type has no fields");
    if (bytes->length < type->size)
        return overrun();
    value->number = (uint8_t)*profdb_text_take(bytes, type->size).data;
    return NULL;
}

static profdb_error *read_composite(const struct profdb_jfr_types *types, uint32_t type,
                                    struct profdb_text *bytes, struct profdb_jfr_record *record,
                                    int depth)
{
    if (depth > MOST_NESTING)
        return PROFDB_BAD_INPUT("the metadata is damaged: a type holds itself");
    const struct profdb_jfr_type *composite = &types->all.items[type];
    for (size_t i = 0; i < composite->count; i++) {
        const struct profdb_jfr_member *member = &types->members.items[composite->first_member + i];
        struct profdb_jfr_value value = {member->type, member->is_pooled, .number = 0};
        if (member->is_array) {
            PROFDB_TRY(read_count(bytes, &value.number));
            const char *start = bytes->data;
            for (int64_t left = value.number; left; left--) {
                struct profdb_jfr_value element = value;
                PROFDB_TRY(read_single(types, bytes, &element, depth));
            }
            value.bytes = profdb_text_between(start, bytes->data);
        } else {
            PROFDB_TRY(read_single(types, bytes, &value, depth));
        }
        if (record && member->is_array == (member->field == PROFDB_JFR_FRAMES))
            record->fields[member->field] = value;
    }
    return NULL;
}

profdb_error *profdb_jfr_read(const struct profdb_jfr_types *types, uint32_t type,
                              struct profdb_text *bytes, struct profdb_jfr_record *record)
{
    for (size_t i = 0; i < PROFDB_JFR_FIELDS; i++)
        record->fields[i] = (struct profdb_jfr_value){.type = PROFDB_NONE};
    if (types->all.items[type].encoding == PROFDB_JFR_COMPOSITE)
        return read_composite(types, type, bytes, record, 0);
    record->fields[PROFDB_JFR_NAME].type = type;
    return read_single(types, bytes, &record->fields[PROFDB_JFR_NAME], 0);
}

/* ---- The metadata: a table of strings, then a tree of elements with attributes ---- */

struct metadata {
    struct profdb_jfr_types *types;
    struct profdb_text rest;
    PROFDB_ARRAY(uint32_t) strings; /* in the types' strings, which hold no text twice */
};

/* The attributes of a `class` or `field` element. */
struct element {
    struct profdb_text tag;
    uint32_t name;
    int64_t id, type_id;
    bool is_pooled, is_array;
};

static enum profdb_jfr_field field_named(struct profdb_text name)
{
    static const struct {
        const char *name;
        enum profdb_jfr_field field;
    } fields[] = {{"startTime", PROFDB_JFR_START},
                  {"duration", PROFDB_JFR_DURATION},
                  {"eventThread", PROFDB_JFR_THREAD},
                  {"sampledThread", PROFDB_JFR_THREAD},
                  {"stackTrace", PROFDB_JFR_STACK},
                  {"state", PROFDB_JFR_STATE},
                  {"weight", PROFDB_JFR_WEIGHT},
                  {"tlabSize", PROFDB_JFR_WEIGHT},
                  {"samples", PROFDB_JFR_WEIGHT},
                  {"allocationSize", PROFDB_JFR_SIZE},
                  {"size", PROFDB_JFR_SIZE},
                  {"objectClass", PROFDB_JFR_CLASS},
                  {"monitorClass", PROFDB_JFR_CLASS},
                  {"parkedClass", PROFDB_JFR_CLASS},
                  {"type", PROFDB_JFR_CLASS},
                  {"truncated", PROFDB_JFR_TRUNCATED},
                  {"frames", PROFDB_JFR_FRAMES},
                  {"method", PROFDB_JFR_METHOD},
                  {"lineNumber", PROFDB_JFR_LINE},
                  {"name", PROFDB_JFR_NAME},
                  {"string", PROFDB_JFR_NAME},
                  {"javaName", PROFDB_JFR_NAME},
                  {"descriptor", PROFDB_JFR_DESCRIPTOR},
                  {"osName", PROFDB_JFR_OS_NAME},
                  {"osThreadId", PROFDB_JFR_OS_ID}};
    for (size_t i = 0; i < PROFDB_COUNT(fields); i++)
        if (profdb_text_is(name, fields[i].name))
            return fields[i].field;
    return PROFDB_JFR_UNUSED;
}

static profdb_error *add_type(struct profdb_jfr_types *types, const struct element *element)
{
    static const struct {
        const char *name;
        size_t size; /* 0 for an integer of variable length */
    } primitives[] = {{"boolean", 1}, {"byte", 1},  {"float", 4}, {"double", 8},
                      {"char", 0},    {"short", 0}, {"int", 0},   {"long", 0}};
    struct profdb_jfr_type type = {(uint64_t)element->id, element->name,
                                   .first_member = types->members.count};
    struct profdb_text name = profdb_intern_text(&types->strings, element->name);
    for (size_t i = 0; i < PROFDB_COUNT(primitives); i++) {
        if (profdb_text_is(name, primitives[i].name)) {
            type.size = primitives[i].size;
            type.encoding = type.size ? PROFDB_JFR_FIXED : PROFDB_JFR_VARINT;
        }
    }
    if (profdb_text_is(name, "java.lang.String"))
        type.encoding = PROFDB_JFR_STRING;
    PROFDB_TRY(profdb_map_put(&types->by_id, (uint64_t)element->id, (uint32_t)types->all.count));
    return PROFDB_PUSH(&types->all, type);
}

static profdb_error *read_name(struct metadata *metadata, uint32_t *name, struct profdb_text *text)
{
    int64_t index;
    PROFDB_TRY(profdb_jfr_integer(&metadata->rest, &index));
    if ((uint64_t)index >= metadata->strings.count)
        return PROFDB_BAD_INPUT("the metadata is damaged: it uses a string that it lacks");
    *name = metadata->strings.items[index];
    *text = profdb_intern_text(&metadata->types->strings, *name);
    return NULL;
}

static profdb_error *read_element(struct metadata *metadata, struct element *element)
{
    uint32_t name = 0;
    int64_t count;
    PROFDB_TRY(read_name(metadata, &element->name, &element->tag));
    PROFDB_TRY(read_count(&metadata->rest, &count));
    for (struct profdb_text key = {0}, value = {0}; count; count--) {
        PROFDB_TRY(read_name(metadata, &name, &key));
        PROFDB_TRY(read_name(metadata, &name, &value));
        if (profdb_text_is(key, "name"))
            element->name = name;
        else if (profdb_text_is(key, "id"))
            profdb_number_integer(value, &element->id);
        else if (profdb_text_is(key, "class"))
            profdb_number_integer(value, &element->type_id);
        else if (profdb_text_is(key, "constantPool"))
            element->is_pooled = profdb_text_is(value, "true");
        else if (profdb_text_is(key, "dimension"))
            element->is_array = !profdb_text_is(value, "0");
    }
    return NULL;
}

/* The elements come in pre-order, so each field belongs to the latest class. */
static profdb_error *read_elements(struct metadata *metadata)
{
    struct profdb_jfr_types *types = metadata->types;
    for (int64_t unread = 1, children; unread; unread += children - 1) {
        struct element element = {0};
        PROFDB_TRY(read_element(metadata, &element));
        PROFDB_TRY(read_count(&metadata->rest, &children));
        if (profdb_text_is(element.tag, "class"))
            PROFDB_TRY(add_type(types, &element));
        if (!profdb_text_is(element.tag, "field") || !types->all.count)
            continue;
        struct profdb_jfr_member member = {
            (uint64_t)element.type_id, 0,
            field_named(profdb_intern_text(&types->strings, element.name)), element.is_pooled,
            element.is_array};
        PROFDB_TRY(PROFDB_PUSH(&types->members, member));
        PROFDB_LAST(&types->all).count++;
    }
    return NULL;
}

static profdb_error *read_strings(struct metadata *metadata)
{
    PROFDB_AUTO(buffer) struct profdb_buffer text = {0};
    int64_t count;
    PROFDB_TRY(read_count(&metadata->rest, &count));
    for (uint32_t id; count; count--) {
        struct profdb_jfr_value string = {0};
        PROFDB_TRY(read_string(&metadata->rest, &string));
        profdb_buffer_clear(&text);
        PROFDB_TRY(profdb_jfr_append_string(&text, string.bytes));
        PROFDB_TRY(profdb_intern_add(&metadata->types->strings, profdb_buffer_text(&text), &id));
        PROFDB_TRY(PROFDB_PUSH(&metadata->strings, id));
    }
    return NULL;
}

static void profdb_metadata_cleanup(struct metadata *metadata)
{
    free(metadata->strings.items);
}

profdb_error *profdb_jfr_metadata(struct profdb_jfr_types *types, struct profdb_text bytes)
{
    profdb_jfr_types_cleanup(types);
    PROFDB_AUTO(metadata) struct metadata metadata = {.types = types, .rest = bytes};
    for (int64_t skipped = 0, number; skipped < 3; skipped++) /* its start, duration and id */
        PROFDB_TRY(profdb_jfr_integer(&metadata.rest, &number));
    PROFDB_TRY(read_strings(&metadata));
    PROFDB_TRY(read_elements(&metadata));
    for (size_t i = 0; i < types->members.count; i++) {
        struct profdb_jfr_member *member = &types->members.items[i];
        if ((member->type = profdb_map_get(&types->by_id, member->type_id)) == PROFDB_NONE)
            return PROFDB_BAD_INPUT("the metadata is damaged: it uses a type that it lacks");
    }
    return NULL;
}
