#include "base/text.h"

#include <sys/param.h>

static int lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool profdb_text_is_nocase(struct profdb_text text, const char *string)
{
    if (text.length != strlen(string))
        return false;
    for (size_t i = 0; i < text.length; i++)
        if (lower(text.data[i]) != lower(string[i]))
            return false;
    return true;
}

int profdb_text_compare(struct profdb_text a, struct profdb_text b)
{
    size_t shared = MIN(a.length, b.length);
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.length > b.length) - (a.length < b.length);
}

bool profdb_text_starts(struct profdb_text text, const char *prefix)
{
    size_t length = strlen(prefix);
    return text.length >= length && profdb_text_is((struct profdb_text){text.data, length}, prefix);
}

bool profdb_text_ends(struct profdb_text text, const char *suffix)
{
    size_t length = strlen(suffix);
    return !length ||
           (text.length >= length && !memcmp(text.data + text.length - length, suffix, length));
}

bool profdb_text_contains(struct profdb_text text, const char *part)
{
    return text.length && memmem(text.data, text.length, part, strlen(part));
}

struct profdb_text profdb_text_trim(struct profdb_text text)
{
    for (; text.length && profdb_is_space(*text.data); text.length--)
        text.data++;
    while (text.length && profdb_is_space(text.data[text.length - 1]))
        text.length--;
    return text;
}

bool profdb_text_strip_prefix(struct profdb_text *text, const char *prefix)
{
    if (!profdb_text_starts(*text, prefix))
        return false;
    text->data += strlen(prefix);
    text->length -= strlen(prefix);
    return true;
}

bool profdb_text_strip_suffix(struct profdb_text *text, const char *suffix)
{
    if (!profdb_text_ends(*text, suffix))
        return false;
    text->length -= strlen(suffix);
    return true;
}

static bool cut_around(struct profdb_text text, const char *found, size_t length,
                       struct profdb_text *before, struct profdb_text *after)
{
    if (!found)
        return false;
    *before = profdb_text_between(text.data, found);
    *after = profdb_text_between(found + length, text.data + text.length);
    return true;
}

bool profdb_text_split(struct profdb_text text, const char *separator, struct profdb_text *before,
                       struct profdb_text *after)
{
    size_t length = strlen(separator);
    return text.length && cut_around(text, memmem(text.data, text.length, separator, length),
                                     length, before, after);
}

bool profdb_text_split_last(struct profdb_text text, const char *separator,
                            struct profdb_text *before, struct profdb_text *after)
{
    size_t length = strlen(separator);
    for (size_t end = text.length; end >= length && end; end--)
        if (text.data[end - length] == *separator &&
            !memcmp(text.data + end - length, separator, length))
            return cut_around(text, text.data + end - length, length, before, after);
    return false;
}

bool profdb_text_field(struct profdb_text *rest, char separator, struct profdb_text *field)
{
    if (!rest->data)
        return false;
    if (!cut_around(*rest, memchr(rest->data, separator, rest->length), 1, field, rest)) {
        *field = *rest;
        *rest = (struct profdb_text){0};
    }
    return true;
}

struct profdb_text profdb_text_word(struct profdb_text *rest)
{
    for (; rest->length && profdb_is_space(*rest->data); rest->length--)
        rest->data++;
    struct profdb_text word = {rest->data, 0};
    for (; rest->length && !profdb_is_space(*rest->data); rest->length--, word.length++)
        rest->data++;
    return word;
}

size_t profdb_text_character(struct profdb_text text)
{
    const unsigned char *bytes = (const unsigned char *)text.data;
    if (!text.length || bytes[0] < 0x80)
        return text.length && bytes[0];
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4 || length > text.length)
        return 0;
    uint32_t point = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (bytes[i] & 0x3fU);
    }
    bool overlong = point < (length == 4 ? 0x10000U : length == 3 ? 0x800U : 0x80U);
    bool surrogate = point >= 0xd800 && point <= 0xdfff;
    return overlong || surrogate || point > 0x10ffff ? 0 : length;
}

bool profdb_text_is_utf8(struct profdb_text text)
{
    for (size_t at = 0, length; at < text.length; at += length) {
        length = profdb_text_character((struct profdb_text){text.data + at, text.length - at});
        if (!length)
            return false;
    }
    return true;
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 32;
}

uint64_t profdb_text_hash(struct profdb_text text)
{
    uint64_t hash = text.length, word = 0;
    if (text.length < sizeof word) {
        for (size_t i = 0; i < text.length; i++)
            word = word << 8 | (unsigned char)text.data[i];
    } else {
        for (size_t at = 0; at + sizeof word < text.length; at += sizeof word) {
            memcpy(&word, text.data + at, sizeof word);
            hash = mix(hash, word);
        }
        memcpy(&word, text.data + text.length - sizeof word, sizeof word);
    }
    return mix(mix(hash, word), 0);
}
