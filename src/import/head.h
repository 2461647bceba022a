/* Looking into the head of a file, which may stop anywhere, to recognise its format. */
#pragma once

#include "base/text.h"

/* Whether the head of a file is a JSON object with this key at its top level. */
bool profdb_head_has_key(struct profdb_text head, const char *key);

/* Takes the next line off the head of a file, whichever way its lines end. */
bool profdb_head_line(struct profdb_text *head, struct profdb_text *line);
