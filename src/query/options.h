/* Checking a query's options against the one table of them, which is in options.c. */
#pragma once

#include "base/message.h"

#include <profdb/report.h>

/* Fails if the query has an option that the report does not take, or one that is out of range. */
profdb_error *profdb_options_check(const struct profdb_query *query, const char *report);

/* Fails if the query has any of the options named, as in "sort min". This is for a form of a report
 * that takes fewer than the table says; `form` names it in the message. */
profdb_error *profdb_options_refuse(const struct profdb_query *query, const char *names,
                                    const char *form);

/* The query's value of an option from profdb_option_at: a text, the `index`th text of a list, or ""
 * for a flag that is set. NULL past the last, and for counts and choices. Start from index 0. */
const char *profdb_options_text(const struct profdb_query *query,
                                const struct profdb_option *option, size_t index);

/* Appends a space and a word, quoted as a shell needs it. */
void profdb_options_append_word(struct profdb_buffer *command, struct profdb_text word);

/* Appends those of the query's options that the report takes, as a command line has them. */
void profdb_options_append(struct profdb_buffer *command, const struct profdb_query *query,
                           const char *report);

/* Writes the options for another process, which sets them in a query that has none. */
void profdb_options_put(const struct profdb_query *query, struct profdb_buffer *out);
profdb_error *profdb_options_take(struct profdb_query *query, struct profdb_message *message);
