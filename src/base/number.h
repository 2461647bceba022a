/* Exact numbers from decimal text, whatever the locale, and checked sums of costs.
 *
 *     profdb_number_scaled(profdb_text_of("1750000000000000.130"), 3, &nanoseconds);
 *
 * Each parser takes the whole text, and writes nothing unless all of it is a number that fits.
 */
#pragma once

#include "base/buffer.h"

#include <profdb/database.h>

/* An optional sign, then digits. Never gives PROFDB_UNKNOWN. */
bool profdb_number_integer(struct profdb_text text, int64_t *value);

/* Hexadecimal digits, with or without "0x". */
bool profdb_number_hex(struct profdb_text text, uint64_t *value);

/* Whether it is a decimal number of any size: -12, .5, 4.4e-05. */
bool profdb_number_is_decimal(struct profdb_text text);

/* A decimal number times ten to the `power`, rounded half away from zero. Never PROFDB_UNKNOWN. */
bool profdb_number_scaled(struct profdb_text text, int power, int64_t *value);

/* Orders two decimal numbers exactly, whatever their size. Both must be decimal. */
int profdb_number_compare(struct profdb_text a, struct profdb_text b);

/* The nearest double to a decimal number, if that is finite. */
bool profdb_number_real(struct profdb_text text, double *value);

/* Appends decimal digits, several times faster than printf. */
void profdb_number_append_integer(struct profdb_buffer *buffer, int64_t value);

/* Appends a finite double in the fewest digits that read back the same. */
void profdb_number_append_real(struct profdb_buffer *buffer, double value);

/* The power of ten from a unit such as "ms", "us" or "seconds" to nanoseconds. */
bool profdb_number_time_unit(struct profdb_text unit, int *power);

static inline int64_t profdb_number_or_zero(int64_t number)
{
    return number == PROFDB_UNKNOWN ? 0 : number;
}

/* Multiplies a cost, unless it is PROFDB_UNKNOWN. */
profdb_error *profdb_number_multiply(int64_t *cost, int64_t factor);

PROFDB_NEVER_NULL profdb_error *profdb_number_overflow(void);

/* Adds to a sum. PROFDB_UNKNOWN adds nothing, so a sum is unknown only while all its terms are. */
static inline profdb_error *profdb_number_add(int64_t *sum, int64_t term)
{
    if (*sum == PROFDB_UNKNOWN)
        *sum = term;
    else if (term != PROFDB_UNKNOWN &&
             (__builtin_add_overflow(*sum, term, sum) || *sum == PROFDB_UNKNOWN))
        return profdb_number_overflow();
    return NULL;
}
