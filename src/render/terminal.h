/* Making text safe to show in a terminal, and measuring its width there.
 *
 *     profdb_terminal_append(&line, name);
 *     size_t columns = profdb_terminal_width(profdb_buffer_text(&line));
 *
 * Widths are those of the thread's LC_CTYPE. A character that it lacks takes one column.
 */
#pragma once

#include "base/buffer.h"
#include "base/characters.h"

/* Appends text with control characters, and bytes that are not UTF-8, escaped as \n, \x1b or
 * \u202e.
 */
void profdb_terminal_append(struct profdb_buffer *out, struct profdb_text text);

size_t profdb_terminal_width(struct profdb_text text);

/* The longest start, or end, of the text that fits in `width` columns. */
struct profdb_text profdb_terminal_head(struct profdb_text text, size_t width);
struct profdb_text profdb_terminal_tail(struct profdb_text text, size_t width);
