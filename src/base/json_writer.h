/* Writing compact JSON into a buffer.
 *
 *     profdb_json_put_string(&json, "name", row->name);      {"name":"f"
 *     profdb_json_put_array(&json, "costs");                 ,"costs":[
 *     profdb_json_put_integer(&json, NULL, row->self);       12
 *     profdb_json_end_array(&json);                          ]
 *     profdb_json_end_object(&json);                         }
 *
 * A `key` is a name of our own, which needs no escape. It is NULL for an array's element, and
 * after profdb_json_put_key. A key at the start of a buffer opens the outermost object.
 *
 * The buffer's last byte says whether a comma is due, and there is no other state. So truncating
 * the buffer takes back what was written. A writer that empties the buffer as it goes starts each
 * element with profdb_json_put_line.
 */
#pragma once

#include "base/number.h"

/* Appends a JSON string and no comma. Bytes that are not UTF-8 become \xNN text; says if any did.
 */
bool profdb_json_quote(struct profdb_buffer *json, struct profdb_text text);

/* Writes what comes before a value: a comma if one is due, and the key. */
static inline void profdb_json_start_value(struct profdb_buffer *json, const char *key)
{
    int last = json->length ? json->data[json->length - 1] : '\0';
    if (last && last != '{' && last != '[' && last != ':' && last != ',' && last != '\n')
        profdb_buffer_put(json, ',');
    if (key) {
        if (!last)
            profdb_buffer_put(json, '{');
        profdb_buffer_put(json, '"');
        profdb_buffer_write(json, key, strlen(key));
        profdb_buffer_write(json, "\":", 2);
    }
}

/* Starts a member whose key may be any text. These two answer as profdb_json_quote does. */
bool profdb_json_put_key(struct profdb_buffer *json, struct profdb_text key);
bool profdb_json_put_text(struct profdb_buffer *json, const char *key, struct profdb_text text);

/* NULL is null. */
void profdb_json_put_string(struct profdb_buffer *json, const char *key, const char *string);

/* PROFDB_UNKNOWN is null. */
void profdb_json_put_integer(struct profdb_buffer *json, const char *key, int64_t integer);

/* What is not finite is written as a string, such as "NaN". */
void profdb_json_put_real(struct profdb_buffer *json, const char *key, double real);

void profdb_json_put_boolean(struct profdb_buffer *json, const char *key, bool boolean);

/* Copies text that is JSON already: a value, or several elements or members. */
static inline void profdb_json_put_raw(struct profdb_buffer *json, const char *key,
                                       struct profdb_text raw)
{
    profdb_json_start_value(json, key);
    profdb_buffer_append(json, raw);
}

static inline void profdb_json_put_object(struct profdb_buffer *json, const char *key)
{
    profdb_json_put_raw(json, key, (struct profdb_text){"{", 1});
}

static inline void profdb_json_put_array(struct profdb_buffer *json, const char *key)
{
    profdb_json_put_raw(json, key, (struct profdb_text){"[", 1});
}

/* An empty buffer stays empty, which is how a call with no attributes is given. */
static inline void profdb_json_end_object(struct profdb_buffer *json)
{
    if (json->length)
        profdb_buffer_put(json, '}');
}

static inline void profdb_json_end_array(struct profdb_buffer *json)
{
    profdb_buffer_put(json, ']');
}

/* Starts a new line for an array's next element. */
static inline void profdb_json_put_line(struct profdb_buffer *json, bool is_first)
{
    if (!is_first)
        profdb_buffer_put(json, ',');
    profdb_buffer_put(json, '\n');
}
