/* Adds the samples of a run of kind `stacks`, with the checks that all their readers need.
 *
 *     PROFDB_TRY(profdb_sampled_start(sink, "wall", "ns", &sample));
 *     PROFDB_TRY(profdb_sink_path(sink, PROFDB_NONE, function, &sample.path));
 *     sample.self = nanoseconds;
 *     PROFDB_TRY(profdb_sampled_add(sink, &sample));
 */
#pragma once

#include "import/format.h"

#define PROFDB_ROUTINE_EMPTY_STACK "sample with an empty stack: left out"

/* Prepares a sample on the one thread of a file that names none, with no count of calls. `metric`
 * is NULL if the reader declares its metrics itself. */
profdb_error *profdb_sampled_start(struct profdb_sink *sink, const char *metric, const char *unit,
                                   struct profdb_sample *sample);

profdb_error *profdb_sampled_metric(struct profdb_sink *sink, const char *name, const char *unit,
                                    uint32_t *metric);

/* For a reader that holds a stack itself: fails if one of this depth may not grow. */
profdb_error *profdb_sampled_check_depth(size_t depth);

/* Adds a sample, or counts it as left out if its path is PROFDB_NONE. */
profdb_error *profdb_sampled_add(struct profdb_sink *sink, const struct profdb_sample *sample);

/* Ends a JSON reader. A file that ends early is counted, and nothing may follow a whole one. */
profdb_error *profdb_sampled_finish_json(const struct profdb_source *source,
                                         struct profdb_json *json);

/* The error for an id that the file's table of frames, strings or the like does not hold. */
PROFDB_NEVER_NULL profdb_error *profdb_sampled_undefined(const char *what, uint64_t id, bool cut);

/* Costs are integers, so weights without a unit are kept in thousandths, millionths or billionths
 * where they have fractions. This gives the power of ten that a weight needs, at least `power`. */
int profdb_sampled_fraction_power(struct profdb_text weight, int power);

/* A tree node's own cost, from totals that were printed to within `rounding`. Raises `*total` to
 * its children's if it is less, and counts that. */
profdb_error *profdb_sampled_self(struct profdb_sink *sink, int64_t *total, int64_t children,
                                  int64_t rounding, int64_t *self);
