/* Reading and merging attributes, which are JSON objects held whole in memory.
 *
 *     if (profdb_attrs_find(call->attrs, profdb_text_of("request.size"), &value)) ...
 *
 * These functions expect compact JSON, as base/json_writer.h writes it. They never pass the end of
 * a text, even of an invalid one.
 */
#pragma once

#include "base/buffer.h"

/* Takes the next member off an object's text. The key is still escaped, without its quotes; the
 * value is JSON. */
bool profdb_attrs_next(struct profdb_text *rest, struct profdb_text *key,
                       struct profdb_text *value);

/* Finds the JSON value of a key. "a.b" is the member of that name, or member b of object a. */
bool profdb_attrs_find(struct profdb_text attrs, struct profdb_text key, struct profdb_text *value);

/* A JSON value as plain text: a string unquoted and unescaped, anything else as it is. The result
 * points into `value` or `scratch`; check `scratch` afterwards. */
struct profdb_text profdb_attrs_plain(struct profdb_text value, struct profdb_buffer *scratch);

/* Appends the inside of a JSON string, unescaped. False, at once, on an escape that JSON lacks. */
bool profdb_attrs_unescape(struct profdb_buffer *out, struct profdb_text escaped);

/* Adds the members of `more` after those of the object that `json` holds from `offset` on, which
 * may be empty. Earlier members of the same keys are taken out. */
void profdb_attrs_merge_at(struct profdb_buffer *json, size_t offset, struct profdb_text more);

static inline void profdb_attrs_merge(struct profdb_buffer *json, struct profdb_text more)
{
    profdb_attrs_merge_at(json, 0, more);
}

/* The key that marks a call which a child inherited at a fork. The members before it are copied
 * from the parent's call, and those after it were set by the child. */
#define PROFDB_INHERITED_KEY "inherited"

/* Those members of such a call that the child set, in a form that profdb_attrs_find takes. */
struct profdb_text profdb_attrs_set_by_child(struct profdb_text attrs);

/* Visits each value that is not an object with members, under its dotted key, built in `key`. */
typedef profdb_error *profdb_attrs_visitor(void *context, struct profdb_text key,
                                           struct profdb_text value);
profdb_error *profdb_attrs_walk(struct profdb_text attrs, struct profdb_buffer *key,
                                profdb_attrs_visitor *visit, void *context);

/* The empty text in place of "{}". */
static inline struct profdb_text profdb_attrs_unless_empty(struct profdb_text object)
{
    return object.length > 2 ? object : (struct profdb_text){0};
}
