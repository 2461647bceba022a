/* Finds the one type that can hold all the values of a column.
 *
 *     unsigned seen = 0;
 *     for (each value)
 *         seen |= profdb_seen_type(value);
 *     column.type = profdb_type_holding(seen, PROFDB_TEXT);
 */
#pragma once

#include <profdb/result.h>

enum {
    PROFDB_SEEN_LARGE = 1 << (PROFDB_JSON + 1) /* an integer that a double would round */
};

static inline unsigned profdb_seen_type(struct profdb_value value)
{
    const int64_t exact = INT64_C(1) << 53;
    bool is_large =
        value.type == PROFDB_INTEGER && (value.integer > exact || value.integer < -exact);
    return value.type == PROFDB_NULL ? 0 : 1U << value.type | (is_large ? PROFDB_SEEN_LARGE : 0U);
}

/* `usual` is the answer if every value was null, and may be PROFDB_NULL. */
static inline enum profdb_type profdb_type_holding(unsigned seen, enum profdb_type usual)
{
    if (!seen)
        return usual == PROFDB_NULL ? PROFDB_TEXT : usual;
    if (seen == (1U << PROFDB_INTEGER | 1U << PROFDB_REAL))
        return PROFDB_REAL;
    seen &= ~(unsigned)PROFDB_SEEN_LARGE;
    return seen & (seen - 1) ? PROFDB_TEXT : (enum profdb_type)__builtin_ctz(seen);
}
