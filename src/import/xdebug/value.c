#include "import/xdebug/value.h"

#include "base/attrs.h"
#include "base/json.h"
#include "base/json_writer.h"
#include "base/limits.h"
#include "base/number.h"

enum {
    /* A value that fails may have searched its whole record, so more failures would be quadratic.
     */
    MAX_FAILURES = 16
};

struct container {
    bool is_object;    /* a PHP object, not an array */
    bool is_list;      /* its keys so far are 0, 1, 2... */
    const char *close; /* the text that ends it */
    size_t start;      /* where its JSON starts in the output */
    int64_t count;
};

struct parser {
    struct profdb_xdebug_values *values;
    struct profdb_buffer *json;
    struct profdb_text rest;
    struct container open[PROFDB_MAX_XDEBUG_NESTING];
    int depth;
};

static bool take(struct parser *parser, const char *prefix)
{
    return parser->rest.length && *parser->rest.data == *prefix &&
           profdb_text_strip_prefix(&parser->rest, prefix);
}

static struct profdb_text take_until(struct parser *parser, const char *stops)
{
    const char *start = parser->rest.data, *at = start, *end = start + parser->rest.length;
    while (at < end && !strchr(stops, *at))
        at++;
    parser->rest = profdb_text_between(at, end);
    return profdb_text_between(start, at);
}

static void put_text(struct parser *parser, struct profdb_text text)
{
    parser->values->not_utf8 |= profdb_json_quote(parser->json, text);
}

/* What follows a backslash, as PHP's addcslashes writes it. */
static char take_escape(struct profdb_text *rest)
{
    static const char letters[] = "abtnvfr";
    unsigned code = 0;
    size_t length = 0;
    for (; length < 3 && length < rest->length && profdb_is_digit(rest->data[length]); length++)
        code = code * 8 + (unsigned)(rest->data[length] - '0');
    if (!length && rest->length) {
        const char *letter = memchr(letters, *rest->data, sizeof letters - 1);
        code = letter ? '\a' + (unsigned)(letter - letters) : (unsigned char)*rest->data;
        length = 1;
    }
    profdb_text_take(rest, length);
    return (char)code;
}

/* Xdebug cuts a long string at a byte, which may be within a character. */
static void drop_partial_character(struct profdb_buffer *text)
{
    size_t start = text->length;
    while (start && text->length - start < 3 && (text->data[start - 1] & 0xc0) == 0x80)
        start--;
    if (start && (text->data[start - 1] & 0xc0) == 0xc0 &&
        !profdb_text_character(
            (struct profdb_text){text->data + start - 1, text->length - start + 1}))
        profdb_buffer_truncate(text, start - 1);
}

/* Takes what follows an opening quote, into the scratch buffer. */
static bool take_string(struct parser *parser)
{
    struct profdb_buffer *text = &parser->values->scratch;
    profdb_buffer_clear(text);
    for (;;) {
        profdb_buffer_append(text, take_until(parser, "'\\\t"));
        if (!take(parser, "\\"))
            break;
        profdb_buffer_put(text, take_escape(&parser->rest));
    }
    if (!take(parser, "'"))
        return false;
    if (take(parser, "...")) {
        drop_partial_character(text);
        profdb_buffer_puts(text, "...");
    }
    return true;
}

static bool take_enum(struct parser *parser)
{
    put_text(parser, take_until(parser, "(,;] \t"));
    if (!take(parser, "("))
        return true;
    if (take(parser, "'") && !take_string(parser))
        return false;
    take_until(parser, ")\t");
    return take(parser, ")");
}

static bool take_scalar(struct parser *parser)
{
    if (take(parser, "'")) {
        bool closed = take_string(parser);
        put_text(parser, profdb_buffer_text(&parser->values->scratch));
        return closed;
    }
    if (take(parser, "enum "))
        return take_enum(parser);
    const char *start = parser->rest.data;
    if (take(parser, "resource(")) {
        take_until(parser, "(\t");
        take_until(parser, ")\t");
        take(parser, ")");
    }
    take_until(parser, ",;]) \t");
    struct profdb_text word = profdb_text_between(start, parser->rest.data);
    if (profdb_number_is_decimal(word) && profdb_json_allows_number(word))
        profdb_buffer_append(parser->json, word);
    else if (profdb_text_is(word, "TRUE") || profdb_text_is(word, "FALSE"))
        profdb_buffer_puts(parser->json, *start == 'T' ? "true" : "false");
    else if (profdb_text_is(word, "NULL"))
        profdb_buffer_puts(parser->json, "null");
    else
        put_text(parser, word);
    return word.length;
}

/* Each container is written as an object. A list loses its keys when it is closed. */
static bool open_container(struct parser *parser)
{
    struct container container = {.start = parser->json->length};
    container.close = take(parser, "[")         ? "]"
                      : take(parser, "array (") ? ")"
                      : take(parser, "class ")  ? " }"
                                                : NULL;
    if (!container.close)
        return false;
    container.is_object = *container.close == ' ';
    container.is_list = !container.is_object;
    profdb_json_put_object(parser->json, NULL);
    if (container.is_object) {
        profdb_json_start_value(parser->json, "__class");
        put_text(parser, take_until(parser, " \t"));
        take(parser, " { ");
    }
    parser->open[parser->depth++] = container;
    return true;
}

static void close_container(struct parser *parser)
{
    const struct container *container = &parser->open[--parser->depth];
    struct profdb_buffer *json = parser->json, *list = &parser->values->scratch;
    profdb_json_end_object(json);
    if (!container->is_list || json->failed)
        return;
    struct profdb_text members = {json->data + container->start, json->length - container->start};
    profdb_buffer_clear(list);
    for (struct profdb_text key, value; profdb_attrs_next(&members, &key, &value);)
        profdb_json_put_raw(list, NULL, value);
    profdb_buffer_truncate(json, container->start);
    profdb_json_put_array(json, NULL);
    profdb_buffer_append(json, profdb_buffer_text(list));
    profdb_json_end_array(json);
}

static bool take_name(struct parser *parser, const char *end, struct profdb_text *name)
{
    bool found = profdb_text_split(parser->rest, end, name, &parser->rest);
    parser->values->unfinished |= !found;
    return found;
}

/* "0 => ", "'name' => ", or "private ?int ${Parent}name = ". */
static bool take_key(struct parser *parser, struct container *container, struct profdb_text *key)
{
    if (container->is_object) {
        take_until(parser, "$\t");
        return take(parser, "$") && take_name(parser, " = ", key);
    }
    if (take(parser, "'")) {
        container->is_list = false;
        if (!take_name(parser, "' => ", key))
            return false;
        struct profdb_buffer *text = &parser->values->scratch;
        profdb_buffer_clear(text);
        for (struct profdb_text part; profdb_text_split(*key, "\\'", &part, key);) {
            profdb_buffer_append(text, part);
            profdb_buffer_put(text, '\'');
        }
        profdb_buffer_append(text, *key);
        *key = profdb_buffer_text(text);
        return true;
    }
    int64_t index;
    *key = take_until(parser, " \t");
    if (!profdb_number_integer(*key, &index))
        return false;
    container->is_list &= index == container->count;
    return take(parser, " => ");
}

/* Closes the containers that end here, and stops before the value of the next member. */
static bool take_between_values(struct parser *parser)
{
    while (parser->depth) {
        struct container *container = &parser->open[parser->depth - 1];
        if (take(parser, container->close)) {
            close_container(parser);
            continue;
        }
        if (container->count && !take(parser, container->is_object ? "; " : ", "))
            return false;
        /* The dots that stand for further members are both the key and the value. */
        struct profdb_text key = profdb_text_of("...");
        if (!profdb_text_starts(parser->rest, "...") && !take_key(parser, container, &key))
            return false;
        container->count++;
        parser->values->not_utf8 |= profdb_json_put_key(parser->json, key);
        break;
    }
    return true;
}

static bool take_value(struct parser *parser)
{
    do {
        if (parser->depth == PROFDB_MAX_XDEBUG_NESTING ||
            !(open_container(parser) || take_scalar(parser)) || !take_between_values(parser))
            return false;
    } while (parser->depth);
    return !parser->rest.length || *parser->rest.data == '\t';
}

void profdb_xdebug_value_take(struct profdb_xdebug_values *values, struct profdb_text *rest)
{
    /* Set one by one, since clearing `open` would cost more than most values do. */
    struct parser parser;
    parser.values = values;
    parser.json = &values->json;
    parser.rest = *rest;
    parser.depth = 0;
    size_t start = values->json.length;
    if (values->failures >= MAX_FAILURES || !take_value(&parser)) {
        values->failures++;
        const char *tab = memchr(rest->data, '\t', rest->length), *end = rest->data + rest->length;
        parser.rest = profdb_text_between(tab ? tab : end, end);
        profdb_buffer_truncate(&values->json, start);
        put_text(&parser, profdb_text_between(rest->data, parser.rest.data));
    }
    *rest = parser.rest;
}

void profdb_xdebug_values_cleanup(struct profdb_xdebug_values *values)
{
    profdb_buffer_cleanup(&values->json);
    profdb_buffer_cleanup(&values->scratch);
}
