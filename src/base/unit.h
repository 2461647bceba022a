/* The units of costs: what each measures, and reading a cost as people write it.
 *
 *     profdb_unit_parse_cost(profdb_text_of("64kB"), "bytes", &cost);
 */
#pragma once

#include "base/number.h"

/* What a unit measures, which decides how its costs are read and shown. */
enum profdb_scale {
    PROFDB_SCALE_COUNT, /* "count", a fraction of one such as "thousandths", or any other word */
    PROFDB_SCALE_TIME,  /* "ns" */
    PROFDB_SCALE_BYTES, /* "bytes" */
};

enum profdb_scale profdb_unit_scale(struct profdb_text unit);

/* Costs are integers, so counts that have fractions are kept in a smaller unit. The first gives the
 * unit for a power of ten of 0, 3, 6 or 9, and the second the power of a unit, or -1 for others. */
const char *profdb_unit_of_counts(int power);
int profdb_unit_fraction_digits(struct profdb_text unit);

/* How many of unit `to` make one of unit `from`: 1000 from "count" to "thousandths". It is 0 where
 * that is no whole number, or the units measure different things. */
int64_t profdb_unit_factor(struct profdb_text from, struct profdb_text to);

/* A time such as "1.5ms" in nanoseconds, which a bare number also is. */
bool profdb_unit_parse_time(struct profdb_text text, int64_t *nanoseconds);

/* A time, a size or a count, as the unit's scale has it. A count means the same whether or not the
 * unit is a fraction of one. */
bool profdb_unit_parse_cost(struct profdb_text text, const char *unit, int64_t *cost);
