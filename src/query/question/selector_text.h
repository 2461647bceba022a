/* Writes selectors, for the reports that ask further questions or suggest them.
 *
 *     PROFDB_TRY(profdb_selector_append_operand(&text, snapshot, "parse or lex"));
 *     profdb_buffer_puts(&text, " and kind=");
 *     profdb_selector_append_literal(&text, value);
 */
#pragma once

#include "query/data/snapshot.h"

/* Appends a key or a value, in quotes if it needs them. */
void profdb_selector_append_literal(struct profdb_buffer *out, struct profdb_text literal);

/* Appends a whole selector so that it means the same beside `and`, `or` or `not`. */
profdb_error *profdb_selector_append_operand(struct profdb_buffer *out,
                                             const struct profdb_snapshot *snapshot,
                                             const char *selector);

/* Appends the selector of one function: its name, unless that would select others too. */
profdb_error *profdb_selector_append_function(struct profdb_buffer *out,
                                              const struct profdb_snapshot *snapshot,
                                              uint32_t function);
