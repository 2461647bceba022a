/* A pull parser for JSON of any size.
 *
 *     PROFDB_AUTO(json) struct profdb_json json = {.input = input};
 *     for (PROFDB_EACH_MEMBER(key, &json)) {
 *         if (profdb_text_is(key, "name"))
 *             name = profdb_json_scalar(&json);
 *         else
 *             profdb_json_skip(&json);
 *     }
 *     PROFDB_TRY(profdb_json_check(&json));
 *
 * The first failure is kept and ends every loop, so one check follows many reads. Texts last until
 * the next call. Some invalid JSON that real programs write is accepted: raw control characters,
 * NaN and Infinity, and backslashes that were never escaped. Strings are not checked for UTF-8.
 */
#pragma once

#include "base/buffer.h"
#include "base/input.h"
#include "base/scan.h"

enum profdb_json_type {
    PROFDB_JSON_END, /* of the input, or after a failure */
    PROFDB_JSON_OBJECT,
    PROFDB_JSON_ARRAY,
    PROFDB_JSON_STRING,
    PROFDB_JSON_NUMBER,
    PROFDB_JSON_WORD, /* true, false, null, or something that is not JSON */
};

struct profdb_json {
    struct profdb_input *input;
    profdb_error *error;
    bool ended_early;          /* the failure is only that the input stopped */
    bool just_opened;          /* no comma comes before the next member or element */
    int64_t stray_backslashes; /* strings whose backslashes were kept as they stood */
    int64_t invalid_utf8;      /* strings in which a copy escaped bytes as \xNN */

    /* Set this for a format that programs print without a JSON library, and report these counts. */
    bool repairs_punctuation;
    int64_t stray_quotes; /* strings whose quotes were kept as they stood */
    int64_t stray_commas;
    int64_t unopened_keys;  /* as in {tid": 0} */
    int64_t missing_values; /* as in {"a": , "b": [1,,2]}, where that is skipped or copied */

    struct profdb_buffer scratch;
};

/* The type of the next value, which stays unread. */
enum profdb_json_type profdb_json_peek(struct profdb_json *json);

/* Each enters a container. Then read one value after each true from the matching loop function. */
void profdb_json_object(struct profdb_json *json);
void profdb_json_array(struct profdb_json *json);
bool profdb_json_member(struct profdb_json *json, struct profdb_text *key);
bool profdb_json_element(struct profdb_json *json);
#define PROFDB_EACH_MEMBER(key, json)                                             \
    struct profdb_text key = (profdb_json_object(json), (struct profdb_text){0}); \
    profdb_json_member(json, &(key));

/* A string unescaped, or a number or word as written. null gives a text whose data is NULL. */
struct profdb_text profdb_json_scalar(struct profdb_json *json);

/* Likewise for a member's value, if its writer may not have escaped the quotes in it. It helps
 * to know the object's usual `keys`, which are given with their quotes and end in NULL; or pass
 * NULL. */
struct profdb_text profdb_json_free_text(struct profdb_json *json, const char *const *keys);

/* Reads a string of any length line by line. Call it where the next value is a string, and again
 * for as long as it sets `more`. */
struct profdb_text profdb_json_line(struct profdb_json *json, bool *more);

/* A number, quoted or not, times ten to the `power`. PROFDB_UNKNOWN for null; 0 on failure. */
int64_t profdb_json_scaled(struct profdb_json *json, int power);

/* The same for a scalar that has been read. */
int64_t profdb_json_scale(struct profdb_json *json, struct profdb_text text, int power);

void profdb_json_skip(struct profdb_json *json);

/* Appends the next value as compact, valid JSON, up to the limit on attributes. */
void profdb_json_copy(struct profdb_json *json, struct profdb_buffer *out);

/* Takes an error of the caller's own, or NULL, and keeps it as the parser's failure. */
void profdb_json_fail(struct profdb_json *json, profdb_error *error);

/* Gives the failure, once. */
profdb_error *profdb_json_check(struct profdb_json *json);

void profdb_json_cleanup(struct profdb_json *json);

/* Takes the next byte after white space if it is `mark`: for JSON that is not one whole value. */
bool profdb_json_accept(struct profdb_json *json, char mark);

/* Fails with "expected WHAT", quoting what stands there instead. */
void profdb_json_expected(struct profdb_json *json, const char *what);

/* Whether a decimal number is written as JSON requires: +1, 01, .5 and 1. are not. */
bool profdb_json_allows_number(struct profdb_text word);
