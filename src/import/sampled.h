/* What the readers of `stacks` runs share.
 *
 *     PROFDB_TRY(profdb_sampled_start(sink, &sample));
 *     PROFDB_TRY(profdb_sampled_metric(sink, "wall", "ns", &sample.metric));
 *     PROFDB_TRY(profdb_sampled_add(sink, &sample));
 */
#pragma once

#include "import/format.h"

#define PROFDB_ROUTINE_EMPTY_STACK "sample with an empty stack: left out"

/* The last word of a line, and what comes before it. Names hold spaces, so fields are read from
 * the right. */
struct profdb_text profdb_last_word(struct profdb_text text, struct profdb_text *before);

/* "parse+0x40", and the kernel's "parse+0x40/0x90", are places within "parse". */
struct profdb_text profdb_without_offset(struct profdb_text symbol);

/* A function from a sampler of native or JIT-compiled code, without what differs from run to run:
 * an address in place of a name, V8's mark of a compiler tier, and a process id in the library. */
PROFDB_MUST_CHECK profdb_error *profdb_sampled_function(struct profdb_sink *sink,
                                                        const struct profdb_identity *frame,
                                                        uint32_t *function);

/* A sample on the one thread of a file that names none, with no count of calls. */
PROFDB_MUST_CHECK profdb_error *profdb_sampled_start(struct profdb_sink *sink,
                                                     struct profdb_sample *sample);

PROFDB_MUST_CHECK profdb_error *profdb_sampled_metric(struct profdb_sink *sink, const char *name,
                                                      const char *unit, uint32_t *metric);

/* A Python function, named "Class.name" if it has a class. A line below 1 was not recorded. */
PROFDB_MUST_CHECK profdb_error *profdb_sampled_method(struct profdb_sink *sink,
                                                      struct profdb_text class,
                                                      const struct profdb_identity *frame,
                                                      uint32_t *function);

/* With -c, pyinstrument drops the program's own frame, so its "[self]" can be a root. This is the
 * function that such a root stands for. */
static inline struct profdb_identity profdb_pyinstrument_command(void)
{
    return (struct profdb_identity){
        .name = profdb_text_of("<module>"), .file = profdb_text_of("<string>"), .line = 1};
}

/* For a reader that holds a stack itself: fails if one of this depth may not grow. */
PROFDB_MUST_CHECK profdb_error *profdb_sampled_check_depth(size_t depth);

/* Adds a sample, or counts it as left out if its path is PROFDB_NONE. */
PROFDB_MUST_CHECK profdb_error *profdb_sampled_add(struct profdb_sink *sink,
                                                   const struct profdb_sample *sample);

/* Ends a JSON reader. A file that ends early is counted, and nothing may follow a whole one. */
PROFDB_MUST_CHECK profdb_error *profdb_sampled_finish_json(const struct profdb_source *source,
                                                           struct profdb_json *json);

/* Costs are integers, so weights without a unit are kept in thousandths, millionths or billionths
 * where they have fractions. This gives the power of ten that a weight needs, at least `power`. */
int profdb_sampled_fraction_power(struct profdb_text weight, int power);

/* A tree node's own cost, from totals that were printed to within `rounding`. Raises `*total` to
 * its children's if it is less, and counts that. */
PROFDB_MUST_CHECK profdb_error *profdb_sampled_self(struct profdb_sink *sink, int64_t *total,
                                                    int64_t children, int64_t rounding,
                                                    int64_t *self);
