/* One text cell of a CSV file, which a spreadsheet shows as text and never runs.
 *
 *     profdb_csv_cell(&line, profdb_text_of("=a,b"));     appends "'=a,b"
 */
#pragma once

#include "base/buffer.h"

/* Text that starts with one of = + - @ ' tab CR gains a leading '. Empty text is quoted, to tell
 * it from NULL. Write numbers directly instead. */
void profdb_csv_cell(struct profdb_buffer *line, struct profdb_text text);
