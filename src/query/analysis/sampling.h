/* What the reports that fit or test something share: a repeatable choice of calls, and medians. */
#pragma once

#include "base/array.h"

/* A number from 0 up to 1 that looks random, and is the same for a call every time. */
static inline double profdb_uniform_hash(int64_t id)
{
    uint64_t hash = (uint64_t)id * 0x9e3779b97f4a7c15U;
    hash = (hash ^ hash >> 30) * 0xbf58476d1ce4e5b9U;
    hash = (hash ^ hash >> 27) * 0x94d049bb133111ebU;
    return (double)((hash ^ hash >> 31) >> 11) * 0x1p-53;
}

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
