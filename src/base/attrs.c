#include "base/attrs.h"

#include "base/intern.h"
#include "base/limits.h"
#include "base/number.h"

static const char escape_letters[] = "\"\\bfnrt/";
static const char escaped_bytes[] = "\"\\\b\f\n\r\t/";

/* From an opening quote to the closing one, or to `end`. */
static const char *closing_quote(const char *at, const char *end)
{
    for (at++; at < end && *at != '"'; at++)
        at += *at == '\\' && at + 1 < end;
    return at;
}

bool profdb_attrs_next(struct profdb_text *rest, struct profdb_text *key, struct profdb_text *value)
{
    if (rest->length < 2 || (rest->data[0] != '{' && rest->data[0] != ',') || rest->data[1] != '"')
        return false;
    const char *end = rest->data + rest->length, *quote = closing_quote(rest->data + 1, end);
    if (end - quote < 3 || quote[1] != ':')
        return false;
    const char *at = quote + 2;
    for (size_t depth = 0; at < end && (depth || (*at != ',' && *at != '}')); at += at < end) {
        if (*at == '"')
            at = closing_quote(at, end);
        else if (*at == '{' || *at == '[')
            depth++;
        else if (depth && (*at == '}' || *at == ']'))
            depth--;
    }
    *key = profdb_text_between(rest->data + 2, quote);
    *value = profdb_text_between(quote + 2, at);
    *rest = profdb_text_between(at, end);
    return true;
}

static bool take_code_unit(struct profdb_text *escaped, uint32_t *unit)
{
    uint64_t value;
    if (escaped->length < 6 || !profdb_text_starts(*escaped, "\\u") ||
        (escaped->data[3] | 0x20) == 'x' ||
        !profdb_number_hex((struct profdb_text){escaped->data + 2, 4}, &value))
        return false;
    *unit = (uint32_t)value;
    escaped->data += 6;
    escaped->length -= 6;
    return true;
}

/* Takes one byte or one escape off the text, and gives how many bytes it stands for: 0 if bad. */
static size_t take_unescaped(struct profdb_text *escaped, char bytes[4])
{
    uint32_t point, low;
    if (*escaped->data != '\\') {
        bytes[0] = *escaped->data++;
        escaped->length--;
        return 1;
    }
    if (!take_code_unit(escaped, &point)) {
        const char *letter = escaped->length > 1 && escaped->data[1]
                                 ? strchr(escape_letters, escaped->data[1])
                                 : NULL;
        if (!letter)
            return 0;
        bytes[0] = escaped_bytes[letter - escape_letters];
        escaped->data += 2;
        escaped->length -= 2;
        return 1;
    }
    struct profdb_text after = *escaped;
    if (point >> 10 == 0x36 && take_code_unit(&after, &low) && low >> 10 == 0x37) {
        point = 0x10000 + ((point & 0x3ff) << 10 | (low & 0x3ff));
        *escaped = after;
    }
    size_t length = point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, point >>= 6)
        bytes[i] = (char)(0x80 | (point & 0x3f));
    bytes[0] = (char)(length == 1 ? point : 0xff00U >> length | point);
    return length;
}

bool profdb_attrs_unescape(struct profdb_buffer *out, struct profdb_text escaped)
{
    for (const char *slash;
         escaped.length && (slash = memchr(escaped.data, '\\', escaped.length));) {
        profdb_buffer_append(out, profdb_text_between(escaped.data, slash));
        escaped = profdb_text_between(slash, escaped.data + escaped.length);
        char bytes[4];
        size_t length = take_unescaped(&escaped, bytes);
        if (!length)
            return false;
        profdb_buffer_write(out, bytes, length);
    }
    profdb_buffer_append(out, escaped);
    return true;
}

struct profdb_text profdb_attrs_plain(struct profdb_text value, struct profdb_buffer *scratch)
{
    if (value.length < 2 || *value.data != '"')
        return value;
    struct profdb_text inside = {value.data + 1, value.length - 2};
    if (!memchr(inside.data, '\\', inside.length))
        return inside;
    profdb_buffer_clear(scratch);
    return profdb_attrs_unescape(scratch, inside) ? profdb_buffer_text(scratch) : inside;
}

/* Takes the escaped name off the front of `key`, if it is there. */
static bool take_name(struct profdb_text *key, struct profdb_text escaped)
{
    while (escaped.length) {
        char bytes[4];
        size_t length = take_unescaped(&escaped, bytes);
        if (!length || length > key->length)
            return false;
        for (size_t i = 0; i < length; i++, key->length--)
            if (*key->data++ != bytes[i])
                return false;
    }
    return true;
}

static bool find_within(struct profdb_text attrs, struct profdb_text key, int nesting,
                        struct profdb_text *value)
{
    struct profdb_text name, member;
    while (profdb_attrs_next(&attrs, &name, &member)) {
        struct profdb_text rest = key;
        if (!take_name(&rest, name))
            continue;
        if (!rest.length) {
            *value = member;
            return true;
        }
        if (nesting < PROFDB_MAX_JSON_NESTING && profdb_text_strip_prefix(&rest, ".") &&
            find_within(member, rest, nesting + 1, value))
            return true;
    }
    return false;
}

bool profdb_attrs_find(struct profdb_text attrs, struct profdb_text key, struct profdb_text *value)
{
    return find_within(attrs, key, 0, value);
}

/* The keys of an object: looked for in its text if that is short, else through a table. */
struct key_set {
    struct profdb_text object;
    struct profdb_intern table;
};

static profdb_error *index_keys(struct key_set *keys)
{
    struct profdb_text rest = keys->object, key, value;
    while (keys->object.length > 512 && profdb_attrs_next(&rest, &key, &value))
        PROFDB_TRY(profdb_intern_add(&keys->table, key, NULL));
    return NULL;
}

static bool has_key(const struct key_set *keys, struct profdb_text wanted)
{
    if (profdb_intern_count(&keys->table))
        return profdb_intern_find(&keys->table, wanted) != PROFDB_NONE;
    struct profdb_text rest = keys->object, key, value;
    while (profdb_attrs_next(&rest, &key, &value))
        if (profdb_text_equal(key, wanted))
            return true;
    return false;
}

void profdb_attrs_merge_at(struct profdb_buffer *json, size_t offset, struct profdb_text more)
{
    if (more.length <= 2)
        return;
    struct key_set replaced = {.object = more};
    PROFDB_AUTO(error) profdb_error *err = json->length > offset ? index_keys(&replaced) : NULL;
    json->failed |= err != NULL;
    /* Members that stay move down over those that go, each with its leading { or comma. */
    size_t kept = offset;
    struct profdb_text rest = {profdb_buffer_string(json) + offset, json->length - offset}, key,
                       value;
    for (const char *start = rest.data; profdb_attrs_next(&rest, &key, &value); start = rest.data) {
        if (!has_key(&replaced, key)) {
            memmove(json->data + kept, start, (size_t)(rest.data - start));
            kept += (size_t)(rest.data - start);
        }
    }
    profdb_intern_cleanup(&replaced.table);
    profdb_buffer_truncate(json, kept);
    profdb_buffer_append(json, more);
    if (!json->failed && kept > offset) {
        json->data[offset] = '{';
        json->data[kept] = ',';
    }
}

struct profdb_text profdb_attrs_set_by_child(struct profdb_text attrs)
{
    struct profdb_text key, value;
    while (profdb_attrs_next(&attrs, &key, &value) && !profdb_text_is(key, PROFDB_INHERITED_KEY))
        continue;
    return attrs;
}

struct walk {
    struct profdb_buffer *key;
    profdb_attrs_visitor *visit;
    void *context;
};

static profdb_error *walk_within(const struct walk *walk, struct profdb_text attrs, int nesting)
{
    size_t prefix = walk->key->length;
    struct profdb_text name, value;
    while (profdb_attrs_next(&attrs, &name, &value)) {
        profdb_buffer_truncate(walk->key, prefix);
        if (nesting)
            profdb_buffer_put(walk->key, '.');
        profdb_attrs_unescape(walk->key, name);
        PROFDB_TRY(profdb_buffer_check(walk->key));
        if (value.length > 2 && *value.data == '{' && nesting < PROFDB_MAX_JSON_NESTING)
            PROFDB_TRY(walk_within(walk, value, nesting + 1));
        else
            PROFDB_TRY(walk->visit(walk->context, profdb_buffer_text(walk->key), value));
    }
    return NULL;
}

profdb_error *profdb_attrs_walk(struct profdb_text attrs, struct profdb_buffer *key,
                                profdb_attrs_visitor *visit, void *context)
{
    profdb_buffer_clear(key);
    return walk_within(&(struct walk){key, visit, context}, attrs, 0);
}
