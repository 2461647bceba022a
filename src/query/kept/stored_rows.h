/* Keeps the rows of any result as bytes, in memory or else in a temporary file.
 *
 *     PROFDB_TRY(profdb_stored_rows_keep(result, true, &kept));
 */
#pragma once

#include "base/message.h"
#include "query/result.h"

/* As profdb_result_keep, with no attributes. Only with `numbered` does a tree gain columns. */
profdb_error *profdb_stored_rows_keep(profdb_result *result, bool numbered, profdb_result **kept);

/* Writes and reads one value. A text that is read points into the message. */
void profdb_value_put(struct profdb_buffer *out, struct profdb_value value);
struct profdb_value profdb_value_take(struct profdb_message *message);
