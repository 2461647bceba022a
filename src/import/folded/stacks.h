/* Adds up the counts of a folded file's stacks, and gives them to the sink at the end.
 *
 *     PROFDB_AUTO(folded_stacks) struct profdb_folded_stacks stacks = {.sink = sink};
 *     PROFDB_TRY(profdb_folded_stacks_add(&stacks, &line));
 *     PROFDB_TRY(profdb_folded_stacks_finish(&stacks));
 *
 * The sums wait here because a fraction on any later line changes the unit of them all.
 */
#pragma once

#include "import/folded/frames.h"
#include "import/folded/syntax.h"

struct profdb_folded_sum {
    int64_t count;
    uint32_t path, line;
};

struct profdb_folded_stacks {
    struct profdb_sink *sink;
    PROFDB_ARRAY(struct profdb_folded_sum) sums;
    struct profdb_map sum_of;    /* from a path and a line to an index in `sums` */
    int power;                   /* of ten, by which counts are multiplied */
    struct profdb_intern frames; /* as written, so that each is parsed once */
    PROFDB_ARRAY(struct profdb_folded_frame) parsed; /* each of `frames` */
};

profdb_error *profdb_folded_stacks_add(struct profdb_folded_stacks *stacks,
                                       const struct profdb_folded_line *line);
profdb_error *profdb_folded_stacks_finish(struct profdb_folded_stacks *stacks);
void profdb_folded_stacks_cleanup(struct profdb_folded_stacks *stacks);
