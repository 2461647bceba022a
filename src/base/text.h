/* A text is a pointer and a length into bytes that it does not own. These compare and split texts.
 *
 *     struct profdb_text field;
 *     while (profdb_text_field(&line, '\t', &field))
 *         printf("%.*s\n", PROFDB_SHOW(field));
 *
 * A text need not end in NUL. A zeroed one is empty, and stands for "not recorded".
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct profdb_text {
    const char *data;
    size_t length;
};

/* Arguments for "%.*s" in a message, which then quotes at most 80 bytes. */
#define PROFDB_SHOW(text) \
    (int)((text).length < 80 ? (text).length : 80), (text).data ? (text).data : ""

/* The bytes of a variable, to hash or to copy. To be hashed, it must have no padding. */
#define PROFDB_BYTES(variable) ((struct profdb_text){(const char *)&(variable), sizeof(variable)})

/* NULL gives the empty text. */
static inline struct profdb_text profdb_text_of(const char *string)
{
    return (struct profdb_text){string, string ? strlen(string) : 0};
}

static inline struct profdb_text profdb_text_between(const char *start, const char *end)
{
    return (struct profdb_text){start, (size_t)(end - start)};
}

static inline bool profdb_text_equal(struct profdb_text a, struct profdb_text b)
{
    return a.length == b.length && (!a.length || memcmp(a.data, b.data, a.length) == 0);
}

static inline bool profdb_text_is(struct profdb_text text, const char *string)
{
    return profdb_text_equal(text, (struct profdb_text){string, strlen(string)});
}

static inline bool profdb_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool profdb_is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline bool profdb_is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

/* Takes `length` bytes, which it must have, off the front of `rest`. */
static inline struct profdb_text profdb_text_take(struct profdb_text *rest, size_t length)
{
    *rest = (struct profdb_text){rest->data + length, rest->length - length};
    return (struct profdb_text){rest->data - length, length};
}

/* Takes the decimal digits, if any, off the front of `rest`. */
static inline struct profdb_text profdb_text_take_digits(struct profdb_text *rest)
{
    size_t length = 0;
    while (length < rest->length && profdb_is_digit(rest->data[length]))
        length++;
    return length ? profdb_text_take(rest, length) : (struct profdb_text){rest->data, 0};
}

/* Ignores the case of ASCII letters. */
bool profdb_text_is_nocase(struct profdb_text text, const char *string);
int profdb_text_compare(struct profdb_text a, struct profdb_text b);
bool profdb_text_starts(struct profdb_text text, const char *prefix);
bool profdb_text_ends(struct profdb_text text, const char *suffix);
bool profdb_text_contains(struct profdb_text text, const char *part);
struct profdb_text profdb_text_trim(struct profdb_text text);

/* Each removes the prefix or suffix if it is there, and says whether it was. */
bool profdb_text_strip_prefix(struct profdb_text *text, const char *prefix);
bool profdb_text_strip_suffix(struct profdb_text *text, const char *suffix);

/* Each cuts around the first, or last, separator. Without one, nothing is written. */
bool profdb_text_split(struct profdb_text text, const char *separator, struct profdb_text *before,
                       struct profdb_text *after);
bool profdb_text_split_last(struct profdb_text text, const char *separator,
                            struct profdb_text *before, struct profdb_text *after);

/* Takes the next field, which may be empty, off `rest`. False once the last has been taken. */
bool profdb_text_field(struct profdb_text *rest, char separator, struct profdb_text *field);

/* Takes the next run of bytes that are not white space off `rest`. Empty at the end. */
struct profdb_text profdb_text_word(struct profdb_text *rest);

/* Bytes in the UTF-8 character that `text` starts with: 0 if it is invalid, or NUL. */
size_t profdb_text_character(struct profdb_text text);

/* Whether all of it is UTF-8, with no NUL. */
bool profdb_text_is_utf8(struct profdb_text text);

uint64_t profdb_text_hash(struct profdb_text text);
