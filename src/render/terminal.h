/* Making text safe to show in a terminal, and measuring its width there.
 *
 *     profdb_terminal_append(&line, name);
 *     size_t columns = profdb_terminal_width(profdb_buffer_text(&line));
 *
 * Widths are those of the thread's LC_CTYPE. A character that it lacks takes one column.
 */
#pragma once

#include "base/buffer.h"

#define PROFDB_REPLACEMENT_CHARACTER 0xfffdU /* stands for a byte that is not UTF-8 */

/* Takes a character off `rest`, which must not be empty. */
uint32_t profdb_terminal_next(struct profdb_text *rest);

/* Whether a character can move the cursor, start an escape sequence or reorder its line. */
bool profdb_terminal_is_control(uint32_t character);

/* Appends text with such characters, and bytes that are not UTF-8, escaped as \n, \x1b or \u202e.
 */
void profdb_terminal_append(struct profdb_buffer *out, struct profdb_text text);

size_t profdb_terminal_width(struct profdb_text text);

/* The longest start, or end, of the text that fits in `width` columns. */
struct profdb_text profdb_terminal_head(struct profdb_text text, size_t width);
struct profdb_text profdb_terminal_tail(struct profdb_text text, size_t width);
