/* Splits a line of folded stacks into its frames and its count.
 *
 *     if (profdb_folded_parse(profdb_text_of("main;parse 3"), &line))
 *         while (line.stack.length)
 *             frame = profdb_folded_take_frame(&line);
 *
 * Producers do not escape the semicolons in names, as in "[u8; 4]" and "put(Ljava/lang/String;)V",
 * so not every semicolon is a separator. All texts point into the line.
 */
#pragma once

#include "store/sink.h"

struct profdb_folded_line {
    struct profdb_text stack; /* may be empty */
    struct profdb_text count; /* the last word */
    bool spaced;              /* it was typed as "main; parse", so every semicolon separates */
};

/* False if the last word is not a number. */
bool profdb_folded_parse(struct profdb_text text, struct profdb_folded_line *line);

/* Takes the outermost frame off the line's stack. */
struct profdb_text profdb_folded_take_frame(struct profdb_folded_line *line);

/* The semicolon that ends the first frame of a stack that is not spaced, or NULL. */
const char *profdb_folded_separator(struct profdb_text stack);

/* "#run;step 3" is no comment, since JavaScript's private methods start with '#'. */
bool profdb_folded_is_comment(struct profdb_text text);
