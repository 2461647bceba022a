/* Finds the frames of a folded stack, and the function of each, whichever producer spelt them.
 *
 *     const char *separator = profdb_folded_separator(stack);
 *     struct profdb_identity frame = profdb_folded_unpack(profdb_text_of("parse (app.py:12)"));
 */
#pragma once

#include "store/sink.h"

/* The semicolon that ends the first frame, or NULL. Producers do not escape the semicolons in
 * names, as in "[u8; 4]" and "put(Ljava/lang/String;)V". */
const char *profdb_folded_separator(struct profdb_text stack);

/* Splits off the file, if there is one. The line is where a sample fell, so it is not kept. */
struct profdb_identity profdb_folded_unpack(struct profdb_text packed);

/* The function of a frame as it is written. Different places within a function give the same. */
PROFDB_MUST_CHECK profdb_error *
profdb_folded_function(struct profdb_sink *sink, struct profdb_text written, uint32_t *function);
