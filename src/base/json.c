#include "base/json.h"

#include "base/attrs.h"
#include "base/json_quotes.h"
#include "base/json_writer.h"
#include "base/limits.h"
#include "base/number.h"

enum {
    END = -1,
};

void profdb_json_fail(struct profdb_json *json, profdb_error *error)
{
    if (json->error)
        profdb_error_free(error);
    else
        json->error = error;
}

profdb_error *profdb_json_check(struct profdb_json *json)
{
    return PROFDB_MOVE(json->error);
}

void profdb_json_cleanup(struct profdb_json *json)
{
    profdb_error_free(json->error);
    profdb_buffer_cleanup(&json->scratch);
}

/* Skips white space, and gives the next byte without taking it. */
static inline int next_byte(struct profdb_json *json)
{
    struct profdb_input *input = json->input;
    if (json->error)
        return END;
    do {
        while (profdb_is_space(*input->at))
            input->at++;
    } while (input->at == input->end && profdb_input_refill(input, 1));
    return input->at < input->end ? (unsigned char)*input->at : END;
}

static void end_early(struct profdb_json *json)
{
    json->input->at = json->input->end;
    json->ended_early = true;
    json->error = PROFDB_BAD_INPUT("the JSON ends early");
}

void profdb_json_expected(struct profdb_json *json, const char *what)
{
    if (json->error)
        return;
    if (next_byte(json) == END) {
        end_early(json);
        return;
    }
    struct profdb_text rest = profdb_text_between(json->input->at, json->input->end);
    struct profdb_text found = profdb_text_word(&rest);
    found.length = MIN(found.length, 20);
    profdb_buffer_clear(&json->scratch);
    profdb_buffer_append_utf8(&json->scratch, found);
    json->error = PROFDB_BAD_INPUT("the JSON is damaged: expected %s, found %s", what,
                                   profdb_buffer_string(&json->scratch));
}

bool profdb_json_accept(struct profdb_json *json, char mark)
{
    bool found = next_byte(json) == mark;
    json->input->at += found;
    return found;
}

enum profdb_json_type profdb_json_peek(struct profdb_json *json)
{
    int byte = next_byte(json);
    switch (byte) {
    case END:
        return PROFDB_JSON_END;
    case '{':
        return PROFDB_JSON_OBJECT;
    case '[':
        return PROFDB_JSON_ARRAY;
    case '"':
        return PROFDB_JSON_STRING;
    default:
        return byte == '-' || profdb_is_digit((char)byte) ? PROFDB_JSON_NUMBER : PROFDB_JSON_WORD;
    }
}

enum string_part {
    WHOLE_STRING,
    END_OF_STRING, /* for a string that is skipped, and so may be of any length */
    NEXT_LINE,     /* stops on the n of \n, which the next call skips like an opening quote */
};

/* Takes the string that starts here, and gives that part of its inside. */
static inline struct profdb_text take_string(struct profdb_json *json, enum string_part part,
                                             bool *has_escapes)
{
    bool keep = part != END_OF_STRING;
    struct profdb_input *input = json->input;
    size_t offset = 1;
    for (;;) {
        const char *stop = profdb_scan_string(input->at + offset);
        offset = (size_t)(stop - input->at);
        if (keep && offset > PROFDB_MAX_LINE) {
            json->error = PROFDB_PAST_LIMIT("a JSON string is longer than the limit of %d MB",
                                            PROFDB_MAX_LINE >> 20);
            return (struct profdb_text){"", 0};
        }
        if (*stop == '"' || (part == NEXT_LINE && memcmp(stop, "\\n", 2) == 0)) {
            struct profdb_text inside = {input->at + 1, offset - 1};
            input->at = stop + 1;
            return inside;
        }
        size_t width = *stop == '\\' ? 2 : 1;
        *has_escapes |= width == 2;
        if (width <= (size_t)(input->end - stop)) {
            offset += width;
            continue;
        }
        if (!keep) {
            input->at = stop - 1;
            offset = 1;
        }
        if (!profdb_input_refill(input, offset + width)) {
            end_early(json);
            return (struct profdb_text){"", 0};
        }
    }
}

static struct profdb_text unescape(struct profdb_json *json, struct profdb_text inside)
{
    profdb_buffer_clear(&json->scratch);
    if (!profdb_attrs_unescape(&json->scratch, inside)) {
        /* An invalid escape shows that the writer escaped nothing, so the string is kept as it is.
         */
        json->stray_backslashes++;
        return inside;
    }
    profdb_json_fail(json, profdb_buffer_check(&json->scratch));
    return profdb_buffer_text(&json->scratch);
}

static struct profdb_text read_string(struct profdb_json *json)
{
    bool has_escapes = false;
    struct profdb_text inside = take_string(json, WHOLE_STRING, &has_escapes);
    return has_escapes ? unescape(json, inside) : inside;
}

struct profdb_text profdb_json_line(struct profdb_json *json, bool *more)
{
    bool has_escapes = false;
    struct profdb_text line = take_string(json, NEXT_LINE, &has_escapes);
    *more = !json->error && line.data[line.length] != '"';
    return has_escapes ? unescape(json, line) : line;
}

static struct profdb_text read_free_text(struct profdb_json *json, bool in_array,
                                         const char *const *keys)
{
    if (next_byte(json) != '"' || !json->repairs_punctuation)
        return profdb_json_scalar(json);
    struct profdb_input *input = json->input;
    bool has_escapes = false;
    struct profdb_text inside = take_string(json, WHOLE_STRING, &has_escapes);
    if (json->error)
        return inside;
    input->at = inside.data; /* keeps it in the window while more is read */
    profdb_input_need(input, inside.length + PROFDB_JSON_LOOKAHEAD);
    inside.data = input->at;
    size_t length = profdb_json_find_closing_quote(inside, input->end, in_array, keys);
    input->at += length + 1;
    json->stray_quotes += length > inside.length;
    has_escapes |= length != inside.length;
    inside.length = length;
    return has_escapes ? unescape(json, inside) : inside;
}

struct profdb_text profdb_json_free_text(struct profdb_json *json, const char *const *keys)
{
    return read_free_text(json, false, keys);
}

static bool is_word_byte(char c)
{
    return profdb_is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '.' || c == '-' ||
           c == '+';
}

static bool is_literal(struct profdb_text word)
{
    return profdb_text_is(word, "null") || profdb_text_is(word, "true") ||
           profdb_text_is(word, "false");
}

static bool is_not_finite(struct profdb_text word)
{
    profdb_text_strip_prefix(&word, "-");
    return profdb_text_is_nocase(word, "nan") || profdb_text_is_nocase(word, "inf") ||
           profdb_text_is(word, "Infinity");
}

/* A number, true, false or null. */
static struct profdb_text read_word(struct profdb_json *json)
{
    struct profdb_input *input = json->input;
    size_t length = 0;
    do {
        while (is_word_byte(input->at[length]))
            length++;
    } while (input->at + length == input->end && length <= PROFDB_MAX_JSON_NUMBER &&
             profdb_input_refill(input, length + 1));
    struct profdb_text word = {input->at, length};
    if (length <= PROFDB_MAX_JSON_NUMBER && input->at + length == input->end) {
        end_early(json); /* no file that we read ends in a bare word */
    } else if (length > PROFDB_MAX_JSON_NUMBER ||
               !(profdb_number_is_decimal(word) || is_literal(word) || is_not_finite(word))) {
        profdb_json_expected(json, "a value");
    } else {
        input->at += length;
        return word;
    }
    return (struct profdb_text){"", 0};
}

struct profdb_text profdb_json_scalar(struct profdb_json *json)
{
    int byte = next_byte(json);
    if (byte == '"')
        return read_string(json);
    if (byte == END || byte == '{' || byte == '[') {
        profdb_json_expected(json, "a string or a number");
        return (struct profdb_text){"", 0};
    }
    struct profdb_text word = read_word(json);
    return byte == 'n' && profdb_text_is(word, "null") ? (struct profdb_text){0} : word;
}

int64_t profdb_json_scaled(struct profdb_json *json, int power)
{
    return profdb_json_scale(json, profdb_json_scalar(json), power);
}

int64_t profdb_json_scale(struct profdb_json *json, struct profdb_text text, int power)
{
    int64_t value = 0;
    if (!text.data)
        return PROFDB_UNKNOWN;
    if (json->error || profdb_number_scaled(text, power, &value))
        return value;
    json->error = profdb_number_is_decimal(text)
                      ? profdb_error_at(profdb_number_overflow(), "%.*s", PROFDB_SHOW(text))
                      : PROFDB_BAD_INPUT("expected a number, found \"%.*s\"", PROFDB_SHOW(text));
    return 0;
}

static void enter(struct profdb_json *json, char opener, const char *what)
{
    if (!profdb_json_accept(json, opener))
        profdb_json_expected(json, what);
    json->just_opened = true;
}

void profdb_json_object(struct profdb_json *json)
{
    enter(json, '{', "an object");
}

void profdb_json_array(struct profdb_json *json)
{
    enter(json, '[', "an array");
}

/* Says whether a member or element follows. In an array, a comma too many is skipped only next to
 * an object or the end. Elsewhere a value is missing, and the later ones must keep their places. */
static bool skip_stray_commas(struct profdb_json *json, char closer)
{
    profdb_input_need(json->input, PROFDB_JSON_LOOKAHEAD);
    const char *next = json->input->at + strspn(json->input->at, ", \t\r\n");
    if (closer == ']' && *next != '{' && *next != ']')
        return true;
    json->stray_commas++;
    json->input->at = next;
    return !profdb_json_accept(json, closer) && !json->error;
}

static inline bool has_more(struct profdb_json *json, char closer)
{
    bool first = json->just_opened;
    json->just_opened = false;
    if (profdb_json_accept(json, closer))
        return false;
    if (!first && !profdb_json_accept(json, ','))
        profdb_json_expected(json, closer == '}' ? "',' or '}'" : "',' or ']'");
    int next = next_byte(json);
    if ((next == ',' || next == closer) && json->repairs_punctuation)
        return skip_stray_commas(json, closer);
    return !json->error;
}

bool profdb_json_element(struct profdb_json *json)
{
    return has_more(json, ']');
}

static struct profdb_text read_unopened_key(struct profdb_json *json)
{
    struct profdb_input *input = json->input;
    profdb_input_need(input, PROFDB_JSON_LOOKAHEAD);
    struct profdb_text key = {input->at, 0};
    while (is_word_byte(key.data[key.length]) || key.data[key.length] == '_')
        key.length++;
    if (!json->repairs_punctuation || !key.length || memcmp(key.data + key.length, "\":", 2) != 0) {
        profdb_json_expected(json, "a key in quotes");
        return (struct profdb_text){"", 0};
    }
    input->at += key.length + 1;
    json->unopened_keys++;
    return key;
}

bool profdb_json_member(struct profdb_json *json, struct profdb_text *key)
{
    if (!has_more(json, '}'))
        return false;
    *key = next_byte(json) == '"' ? read_string(json) : read_unopened_key(json);
    if (*json->input->at != ':' && key->data != json->scratch.data) {
        /* Looking further for the colon may move the window. */
        profdb_buffer_set(&json->scratch, *key);
        profdb_json_fail(json, profdb_buffer_check(&json->scratch));
        *key = profdb_buffer_text(&json->scratch);
    }
    if (!profdb_json_accept(json, ':'))
        profdb_json_expected(json, "':'");
    return !json->error;
}

bool profdb_json_allows_number(struct profdb_text word)
{
    profdb_text_strip_prefix(&word, "-");
    if (!word.length || !profdb_is_digit(word.data[0]) ||
        (word.length > 1 && word.data[0] == '0' && profdb_is_digit(word.data[1])))
        return false;
    const char *point = memchr(word.data, '.', word.length);
    return !point || (point + 1 < word.data + word.length && profdb_is_digit(point[1]));
}

static void emit(struct profdb_buffer *out, char mark)
{
    if (out)
        profdb_buffer_put(out, mark);
}

static void emit_string(struct profdb_json *json, struct profdb_buffer *out,
                        struct profdb_text string)
{
    /* What is too long anyway is cut, as escapes could make it six times longer. */
    string.length = MIN(string.length, PROFDB_MAX_ATTRS);
    if (out)
        json->invalid_utf8 += profdb_json_quote(out, string);
}

/* `closer` is the bracket that closes the container around the value, or 0 outside any. */
static void copy_or_skip_scalar(struct profdb_json *json, struct profdb_buffer *out, char closer)
{
    bool has_escapes = false;
    int byte = next_byte(json);
    if (byte == END) {
        profdb_json_expected(json, "a value");
    } else if (byte == '"' && !out) {
        take_string(json, END_OF_STRING, &has_escapes);
    } else if (byte == '"') {
        emit_string(json, out,
                    closer ? read_free_text(json, closer == ']', NULL) : read_string(json));
    } else if (closer && json->repairs_punctuation && (byte == ',' || byte == closer)) {
        json->missing_values++;
        if (out)
            profdb_buffer_puts(out, "null");
    } else {
        struct profdb_text word = read_word(json);
        if (out && (profdb_json_allows_number(word) || is_literal(word)))
            profdb_buffer_append(out, word);
        else
            emit_string(json, out, word);
    }
}

/* Reads one value, copying it if there is an `out`, which may grow to `limit`. */
static void copy_or_skip(struct profdb_json *json, struct profdb_buffer *out, size_t limit,
                         int nesting, char closer)
{
    int opener = next_byte(json);
    if (opener != '{' && opener != '[') {
        copy_or_skip_scalar(json, out, closer);
    } else if (nesting == PROFDB_MAX_JSON_NESTING) {
        json->error = PROFDB_PAST_LIMIT("the JSON is nested deeper than the limit of %d levels",
                                        PROFDB_MAX_JSON_NESTING);
    } else {
        struct profdb_text key;
        enter(json, (char)opener, "a value");
        emit(out, (char)opener);
        for (bool first = true;
             opener == '{' ? profdb_json_member(json, &key) : profdb_json_element(json);
             first = false) {
            if (!first)
                emit(out, ',');
            if (opener == '{') {
                emit_string(json, out, key);
                emit(out, ':');
            }
            copy_or_skip(json, out, limit, nesting + 1, opener == '{' ? '}' : ']');
        }
        emit(out, opener == '{' ? '}' : ']');
    }
    if (out && out->length > limit && !json->error)
        json->error = profdb_attrs_too_long();
}

void profdb_json_skip(struct profdb_json *json)
{
    copy_or_skip(json, NULL, 0, 0, 0);
}

void profdb_json_copy(struct profdb_json *json, struct profdb_buffer *out)
{
    copy_or_skip(json, out, out->length + PROFDB_MAX_ATTRS, 0, 0);
    profdb_json_fail(json, profdb_buffer_check(out));
}
