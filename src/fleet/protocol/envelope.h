/* What surrounds each request and piece, so that one which is cut short, changed or from another
 * version is refused.
 */
#pragma once

#include "base/message.h"

#include <profdb/fleet.h>

/* Empties the buffer, and starts a message in it. */
void profdb_envelope_begin(struct profdb_buffer *out);

/* Ends the message. */
profdb_error *profdb_envelope_end(struct profdb_buffer *out);

/* Gives what was written between those two. */
profdb_error *profdb_envelope_open(struct profdb_bytes bytes, struct profdb_message *message);
