/* Arrays of real numbers, and their medians. */
#pragma once

#include "base/array.h"

/* An array. */
struct profdb_reals {
    double *items;
    size_t count;
    size_t capacity;
};

static inline int profdb_compare_reals(const void *a, const void *b)
{
    return PROFDB_ORDER(*(const double *)a, *(const double *)b);
}

/* Gives the median, and empties the array. It is 0 if there are no numbers. */
static inline double profdb_take_median(struct profdb_reals *reals)
{
    PROFDB_SORT(reals, profdb_compare_reals);
    size_t count = reals->count;
    reals->count = 0;
    return count ? (reals->items[(count - 1) / 2] + reals->items[count / 2]) / 2 : 0;
}
