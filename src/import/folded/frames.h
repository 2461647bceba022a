/* Finds the function that a frame of a folded stack stands for, whichever producer wrote it.
 *
 *     PROFDB_TRY(profdb_folded_frame(sink, stack, profdb_text_of("parse (app.py:12)"), &frame));
 *
 * A line or an offset is where a sample fell, so it is no part of the function.
 */
#pragma once

#include "store/sink.h"

struct profdb_folded_frame {
    uint32_t function;
    int64_t line; /* 0 if the frame has none */
};

/* Splits off the file and the line, if there are any. */
struct profdb_identity profdb_folded_unpack(struct profdb_text packed);

/* `written` is a frame of `stack`, whose start may show which producer wrote it. */
profdb_error *profdb_folded_frame(struct profdb_sink *sink, struct profdb_text stack,
                                  struct profdb_text written, struct profdb_folded_frame *found);
