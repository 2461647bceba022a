/* Reading the characters of UTF-8 text, and telling those that a terminal must not be sent. */
#pragma once

#include "base/text.h"

#define PROFDB_REPLACEMENT_CHARACTER 0xfffdU /* stands for a byte that is not UTF-8 */

/* Takes a character off `rest`, which must not be empty. */
uint32_t profdb_character_take(struct profdb_text *rest);

/* Whether a character can move the cursor, start an escape sequence or reorder its line. */
bool profdb_character_is_control(uint32_t character);
