/* Makes a function's identity out of a frame, as a profiler prints it.
 *
 *     struct profdb_identity frame = profdb_frame_unpack(profdb_text_of("parse (app.py:12)"));
 *
 * An identity must be the same in every run, so it holds no address, offset or process id. The
 * texts that these functions give point into those that they are given.
 */
#pragma once

#include "store/sink.h"

/* The last word of a line, and what comes before it. Names hold spaces, so the fields after a name
 * are read from the right. */
struct profdb_text profdb_last_word(struct profdb_text text, struct profdb_text *before);

/* Splits "BEFORE(INSIDE)" at the parenthesis that matches the last. */
bool profdb_frame_split_parentheses(struct profdb_text text, struct profdb_text *before,
                                    struct profdb_text *inside);

/* Takes ":NUMBER" off the end of the text, if it is there. */
bool profdb_frame_take_line(struct profdb_text *text, int64_t *line);

/* "parse+0x40", and the kernel's "parse+0x40/0x90", are places within "parse". */
struct profdb_text profdb_frame_without_offset(struct profdb_text symbol);

/* So is "parse+64", but "c++11" and "a + 1" are names. */
struct profdb_text profdb_frame_without_any_offset(struct profdb_text symbol);

/* Splits the file and line out of "parse (app.py:12)", "app.py(12): parse" or "app.py:12(parse)".
 * Any other text is all name. */
struct profdb_identity profdb_frame_unpack(struct profdb_text packed);

/* Splits "NAME(FILE:LINE:COLUMN)", and leaves out the column. */
bool profdb_frame_unpack_sampled(struct profdb_text packed, struct profdb_identity *frame);

/* Adds a function of native or JIT-compiled code, without what differs from run to run: an address
 * in place of a name, V8's mark of a compiler tier, and a process id in the library. */
profdb_error *profdb_frame_add_native(struct profdb_sink *sink, const struct profdb_identity *frame,
                                      uint32_t *function);

/* Adds a JavaScript function. Its name may be empty, and may get the column, which counts from 1.
 */
profdb_error *profdb_frame_add_script(struct profdb_sink *sink, struct profdb_identity frame,
                                      int64_t column, uint32_t *function);

/* Adds a Python function, named "Class.name" if it has a class. A line below 1 was not recorded. */
profdb_error *profdb_frame_add_python(struct profdb_sink *sink, struct profdb_text class,
                                      struct profdb_identity frame, uint32_t *function);

/* The "<module>" of a program given with -c. pyinstrument drops that frame, so a "[self]" at the
 * root stands for it. */
struct profdb_identity profdb_frame_of_python_command(void);
