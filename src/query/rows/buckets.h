/* Numeric ranges with round bounds that cover the values of a question's key.
 *
 * They are of equal width, unless most values are far smaller than the largest, as sizes and
 * durations tend to be: then they widen, as in 1, 2, 5, 10. Bounds are decimal, and compared
 * exactly.
 */
#pragma once

#include "query/question/question.h"

/* Fills an empty table with the bounds, rising: at least two, unless no value is a number. Range i
 * holds the values from bound i up to, but not including, bound i + 1. */
profdb_error *profdb_buckets_choose(struct profdb_question *question, struct profdb_intern *bounds);

/* The range of a plain value; PROFDB_NONE if it is not a number. */
uint32_t profdb_buckets_find(const struct profdb_intern *bounds, struct profdb_text value);
