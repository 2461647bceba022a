/* Keys: what a condition, a split or a breakdown asks of a call. */
#pragma once

#include "query/question/functions.h"

/* Where names and keys are looked up. */
struct profdb_vocabulary {
    const struct profdb_run_set *runs;
    const struct profdb_functions *functions; /* theirs */
};

enum profdb_key_kind {
    PROFDB_KEY_FUNCTION,
    PROFDB_KEY_FILE,
    PROFDB_KEY_LIBRARY,
    PROFDB_KEY_DURATION,
    PROFDB_KEY_ATTRIBUTE,
};

struct profdb_key {
    enum profdb_key_kind kind;
    struct profdb_buffer name; /* without any "$." */
    bool *holders;             /* for each function, whether any call of it can have the key */
    bool some_numeric;         /* of an attribute's values */
    bool some_text;
};

/* Fills a zeroed key. One that no call has is an error that lists those that exist. */
PROFDB_MUST_CHECK profdb_error *profdb_key_resolve(const struct profdb_vocabulary *vocabulary,
                                                   struct profdb_text text, struct profdb_key *key);
void profdb_key_cleanup(struct profdb_key *key);

static inline bool profdb_key_is_per_call(const struct profdb_key *key)
{
    return key->kind >= PROFDB_KEY_DURATION;
}

/* A function's name, file or library, as one of the table's texts. */
static inline uint32_t profdb_key_text(const struct profdb_stored_function *function,
                                       enum profdb_key_kind kind)
{
    if (kind == PROFDB_KEY_FUNCTION)
        return function->name;
    return kind == PROFDB_KEY_FILE ? function->file : function->library;
}

/* Appends the runs' attribute keys as "a, b, c": all, or those that are ever numbers. */
PROFDB_MUST_CHECK profdb_error *profdb_key_list(const struct profdb_vocabulary *vocabulary,
                                                bool only_numeric, struct profdb_buffer *list);

/* Appends those that are `name` within an object, as func_args.n is n. `functions` is NULL, or a
 * flag for each function whose keys count. */
PROFDB_MUST_CHECK profdb_error *profdb_key_list_nested(const struct profdb_vocabulary *vocabulary,
                                                       const char *name, const bool *functions,
                                                       struct profdb_buffer *list);

/* Whether some call has an attribute of this name, in any letter case. */
PROFDB_MUST_CHECK profdb_error *profdb_key_is_attribute(const struct profdb_vocabulary *vocabulary,
                                                        const char *name, bool *stored);

/* A call's value, in a form that is the same for equal values: empty if it has none, a quote and
 * the unescaped text for a string, and otherwise JSON. Check the buffer afterwards. */
void profdb_key_value(const struct profdb_key *key, const struct profdb_functions *functions,
                      uint32_t function, int64_t duration, struct profdb_text attrs,
                      struct profdb_buffer *value);

/* Such a value as people write it. */
static inline struct profdb_text profdb_key_plain(struct profdb_text value)
{
    bool quoted = value.length && value.data[0] == '"';
    return quoted ? (struct profdb_text){value.data + 1, value.length - 1} : value;
}
