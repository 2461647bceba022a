/* Finds the function that a frame of a folded stack stands for, whichever producer wrote it.
 *
 *     PROFDB_TRY(profdb_folded_function(sink, stack, profdb_text_of("parse (app.py:12)"), &id));
 *
 * A line or an offset is where a sample fell, so it is no part of the function.
 */
#pragma once

#include "store/sink.h"

/* Splits off the file, if there is one. */
struct profdb_identity profdb_folded_unpack(struct profdb_text packed);

/* `written` is a frame of `stack`, whose start may show which producer wrote it. */
profdb_error *profdb_folded_function(struct profdb_sink *sink, struct profdb_text stack,
                                     struct profdb_text written, uint32_t *function);
