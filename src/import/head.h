/* Looks into the first bytes of a file, to recognise its format. They may stop anywhere.
 *
 *     return profdb_head_has_key(head, "root_frame") ? PROFDB_MATCH_CERTAIN : PROFDB_MATCH_NO;
 */
#pragma once

#include "base/text.h"

/* Whether the head of a file is a JSON object with this key at its top level. */
bool profdb_head_has_key(struct profdb_text head, const char *key);

/* Takes the next line off the head of a file, whichever way its lines end. */
bool profdb_head_line(struct profdb_text *head, struct profdb_text *line);

/* Whether a folder has an entry of this name. */
bool profdb_folder_holds(const char *folder, const char *name);
