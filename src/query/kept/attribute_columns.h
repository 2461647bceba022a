/* Gives attributes of single calls columns of their own, each of one type.
 *
 *     PROFDB_TRY(profdb_attribute_columns_choose(&columns, options));
 *     PROFDB_TRY(profdb_attribute_columns_note(&columns, kept, task));
 *     PROFDB_TRY(profdb_attribute_columns_add(&columns, kept, &wider));
 *
 * The types come from the values, so the rows are read once before any is given.
 */
#pragma once

#include "base/message.h"
#include "query/result.h"

/* A zeroed struct has no columns. */
struct profdb_attribute_columns {
    struct profdb_intern keys;
    PROFDB_ARRAY(unsigned) seen; /* for each key, as in seen_types.h */
    size_t named;                /* how many of the first keys were asked for by name */
    bool all;                    /* every key that is met is added */
};

void profdb_attribute_columns_cleanup(struct profdb_attribute_columns *columns);

profdb_error *profdb_attribute_columns_choose(struct profdb_attribute_columns *columns,
                                              const struct profdb_keep_options *options);

static inline bool profdb_attribute_columns_wanted(const struct profdb_attribute_columns *columns)
{
    return columns->all || columns->named;
}

/* Notes the keys and types in a kept result. `task` may be NULL. */
profdb_error *profdb_attribute_columns_note(struct profdb_attribute_columns *columns,
                                            const profdb_result *kept, struct profdb_task *task);

/* The first named key that no noted call has, or NULL. Its column would hide a misspelling. */
const char *profdb_attribute_columns_absent(const struct profdb_attribute_columns *columns);

/* The error for such a key, which lists the `known` ones. */
profdb_error *profdb_attribute_absent_error(const char *key, const struct profdb_intern *known);

/* Writes them for another process, which adds them to those that it has. */
void profdb_attribute_columns_put(const struct profdb_attribute_columns *columns,
                                  struct profdb_buffer *out);
profdb_error *profdb_attribute_columns_take(struct profdb_attribute_columns *columns,
                                            struct profdb_message *message);

/* Makes a kept result with more columns: the named keys, and then the others in order of name. */
profdb_error *profdb_attribute_columns_add(const struct profdb_attribute_columns *columns,
                                           const profdb_result *kept, profdb_result **wider);
