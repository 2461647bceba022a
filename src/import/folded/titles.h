/* Tells a title or a message that ends in a number from a stack of one frame.
 *
 *     Profile of build 42        a title
 *     main;parse 3
 *     GC worker thread 5         a stack
 *
 * Only a phrase above the first stack or below the last is in question. Such lines are held until
 * the end of the file, and compared with the stacks. One that stays unclear is refused.
 */
#pragma once

#include "import/folded/stacks.h"
#include "import/format.h"

struct profdb_folded_held_line {
    size_t start, end;   /* of its text, in `held_text` */
    int64_t number;      /* in the file */
    int64_t empty_lines; /* above it */
};

/* Set `source` and `stacks`, and zero the rest. Count each empty line in `empty_lines`. */
struct profdb_folded_titles {
    const struct profdb_source *source;
    struct profdb_folded_stacks *stacks;
    int64_t empty_lines;
    int64_t empty_above_first, empty_above_last; /* its value at the first and the latest stack */
    PROFDB_ARRAY(struct profdb_folded_held_line) held;
    struct profdb_buffer held_text;
    size_t held_above;   /* how many of `held` are above the first stack */
    unsigned root_signs; /* the signs of a title that the stacks' outermost frames have too */
};

/* Adds the line to the stacks, or holds it. */
profdb_error *profdb_folded_titles_add(struct profdb_folded_titles *titles,
                                       const struct profdb_folded_line *line);

/* Adds, skips or refuses each line that is still held. */
profdb_error *profdb_folded_titles_finish(struct profdb_folded_titles *titles);
void profdb_folded_titles_cleanup(struct profdb_folded_titles *titles);
