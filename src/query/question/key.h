/* Keys: what a condition, a split or a breakdown asks of a call.
 *
 *     PROFDB_TRY(profdb_key_resolve(snapshot, profdb_text_of("size"), &key));
 *     struct profdb_key_value size = profdb_key_read(&key, frame);
 *
 * profdb_key_read is the only place that knows where a key's value comes from.
 */
#pragma once

#include "query/data/lane_values.h"
#include "query/data/snapshot.h"
#include "query/question/frame.h"

enum profdb_key_kind {
    PROFDB_KEY_FUNCTION,
    PROFDB_KEY_FILE,
    PROFDB_KEY_LIBRARY,
    PROFDB_KEY_THREAD,
    PROFDB_KEY_SOURCE,
    PROFDB_KEY_DURATION,
    PROFDB_KEY_SELF,
    PROFDB_KEY_CPU,
    PROFDB_KEY_START,
    PROFDB_KEY_ID,
    PROFDB_KEY_ATTRIBUTE,
};

/* Whether the name is that of a key which is no attribute. */
bool profdb_key_is_built_in(struct profdb_text name);

/* A value that an open frame passes on to those beneath it. */
struct profdb_inherited_value {
    uint32_t depth;
    size_t offset; /* of its JSON */
    int64_t call;  /* the id of that frame, if it is a single call */
};

/* What reading an attribute changes. */
struct profdb_key_state {
    /* Where it was found in a template, which saves searching that again for the next call. */
    uint64_t template_id;
    bool found;
    struct profdb_text value;

    PROFDB_ARRAY(struct profdb_inherited_value) inherited; /* innermost last */
    struct profdb_buffer inherited_json;
};

struct profdb_key {
    enum profdb_key_kind kind;
    const struct profdb_function_table *functions;
    struct profdb_buffer name; /* as it was written, but without any "$." */
    bool *holders;             /* for each function, whether any call of it can have the key */
    bool *own_holders; /* for `^KEY`, the holders of the attribute itself; NULL for other keys */
    bool some_numeric; /* some value reads as a number */
    bool some_text;    /* some value does not */
    bool merges_templates;           /* the canonical form of a text has no template arguments */
    struct profdb_key_state *state;  /* of an attribute */
    struct profdb_lane_values lanes; /* of a thread or a source */
};

/* Fills a zeroed key. One that no call has is an error that lists those that exist. */
profdb_error *profdb_key_resolve(const struct profdb_snapshot *snapshot, struct profdb_text text,
                                 struct profdb_key *key);
void profdb_key_cleanup(struct profdb_key *key);

static inline bool profdb_key_is_per_call(const struct profdb_key *key)
{
    return key->kind >= PROFDB_KEY_THREAD;
}

static inline bool profdb_key_is_time(const struct profdb_key *key)
{
    return key->kind >= PROFDB_KEY_DURATION && key->kind <= PROFDB_KEY_START;
}

/* The name of the attribute that it reads. */
static inline struct profdb_text profdb_key_attribute(const struct profdb_key *key)
{
    size_t mark = key->own_holders != NULL;
    return (struct profdb_text){key->name.data + mark, key->name.length - mark};
}

/* A function's name, file or library, as one of the table's texts. */
static inline uint32_t profdb_key_text(const struct profdb_function_entry *function,
                                       enum profdb_key_kind kind)
{
    if (kind == PROFDB_KEY_FUNCTION)
        return function->name;
    return kind == PROFDB_KEY_FILE ? function->file : function->library;
}

/* Appends the runs' attribute keys as "a, b, c": all, or those that are ever numbers. */
profdb_error *profdb_key_list(const struct profdb_snapshot *snapshot, bool only_numeric,
                              struct profdb_buffer *list);

/* Appends those that are `name` within an object, as func_args.n is n. `functions` is NULL, or a
 * flag for each function whose keys count. */
profdb_error *profdb_key_list_nested(const struct profdb_snapshot *snapshot, const char *name,
                                     const bool *functions, struct profdb_buffer *list);

/* Sets the flag of each function that has any attribute. */
profdb_error *profdb_key_find_all_holders(const struct profdb_snapshot *snapshot, bool *holders);

/* Adds the attribute keys of some functions to a table, spelt so that they resolve to themselves
 * or, if `inherited`, to their `^KEY`. The most common come first, until the table has `most`. If
 * any is left out, `*cut` is set, unless it is NULL. */
profdb_error *profdb_key_spellings(const struct profdb_snapshot *snapshot, const bool *functions,
                                   bool inherited, size_t most, struct profdb_intern *spellings,
                                   bool *cut);

/* Whether some call has an attribute of this name, in any letter case. */
profdb_error *profdb_key_is_attribute(const struct profdb_snapshot *snapshot, const char *name,
                                      bool *stored);

struct profdb_key_value {
    enum profdb_type
        type; /* PROFDB_NULL if absent; else _INTEGER, _TEXT, or _JSON as it is stored */
    int64_t integer;
    struct profdb_text text;
    struct profdb_text alias; /* of a thread or a source */
};

/* Tells an inherited key of the frame that a walk has reached. Every frame that has the attribute
 * must be told, in pre-order, and any other before the key is read on it. */
profdb_error *profdb_key_enter(const struct profdb_key *key, const struct profdb_frame *frame);

/* The id of the call from which `^KEY` has its present value; PROFDB_UNKNOWN if there is none. */
static inline int64_t profdb_key_inherited_from(const struct profdb_key *key)
{
    return key->state->inherited.count ? PROFDB_LAST(&key->state->inherited).call : PROFDB_UNKNOWN;
}

/* The value lasts as long as the frame. */
struct profdb_key_value profdb_key_read(const struct profdb_key *key,
                                        const struct profdb_frame *frame);

/* Says whether the value is stored as a plain integer, and gives it. Its canonical form is then
 * its decimal digits. This is much faster than making that form. */
bool profdb_key_integer(const struct profdb_key *key, const struct profdb_frame *frame,
                        int64_t *integer);

/* The value as a number; NaN if it does not read as one. */
double profdb_key_real(const struct profdb_key *key, const struct profdb_frame *frame);

/* An attribute's value times ten to the `places`; 0 if it is absent, or does not read as a number.
 */
profdb_error *profdb_key_scaled(const struct profdb_key *key, const struct profdb_frame *frame,
                                int places, int64_t *scaled);

/* Replaces the buffer's bytes with a frame's value, in a form that is the same for equal values:
 * empty if it has none, a quote and the unescaped text for a string, and otherwise JSON. */
profdb_error *profdb_key_canonical(const struct profdb_key *key, const struct profdb_frame *frame,
                                   struct profdb_buffer *canonical);

/* Appends a JSON value in that form. */
void profdb_key_append_canonical(struct profdb_buffer *value, struct profdb_text json);

/* Appends JSON with each number in it spelt as in that form. A condition compares an array as text,
 * so that form itself leaves arrays as they are. */
void profdb_key_append_respelt(struct profdb_buffer *value, struct profdb_text json);

/* Such a value as people write it. */
static inline struct profdb_text profdb_key_plain(struct profdb_text value)
{
    bool quoted = value.length && value.data[0] == '"';
    return quoted ? (struct profdb_text){value.data + 1, value.length - 1} : value;
}
