/* The functions and attribute keys of all the files of a fleet.
 *
 * What a selector means depends on what exists: `parse` is every overload only if no function has
 * just that name. So each file looks names up here too, and reads a question as one file with all
 * their runs would.
 */
#pragma once

#include "base/identity.h"
#include "base/message.h"

struct profdb_key_values {
    bool some_numeric, some_text;
};

/* A zeroed vocabulary is empty. */
struct profdb_vocabulary {
    struct profdb_function_table functions;
    struct profdb_intern keys;
    PROFDB_ARRAY(struct profdb_key_values) values; /* for each key */
};

void profdb_vocabulary_cleanup(struct profdb_vocabulary *vocabulary);

profdb_error *profdb_vocabulary_add_key(struct profdb_vocabulary *vocabulary,
                                        struct profdb_text key, struct profdb_key_values values);

/* Writes it in order of name, so that its numbering does not depend on which file came first. */
profdb_error *profdb_vocabulary_put(const struct profdb_vocabulary *vocabulary,
                                    struct profdb_buffer *out);

/* Adds one that was written. */
profdb_error *profdb_vocabulary_take(struct profdb_vocabulary *vocabulary,
                                     struct profdb_message *message);
