/* Finds the symbol or other range of code that holds an address.
 *
 *     const struct profdb_symbol *symbol = PROFDB_RANGE_AT(&functions, address);
 *
 * The array's items have a `start` and an `end`, and are sorted by start. Only the last that starts
 * at or before the address is considered. If it does not hold the address, the result is NULL.
 */
#pragma once

#include "base/array.h"

#define PROFDB_RANGE_AT(array, address)                                                          \
    ({                                                                                           \
        size_t low_ = 0;                                                                         \
        for (size_t high_ = (array)->count; low_ < high_;) {                                     \
            size_t middle_ = low_ + (high_ - low_) / 2;                                          \
            if ((array)->items[middle_].start <= (address))                                      \
                low_ = middle_ + 1;                                                              \
            else                                                                                 \
                high_ = middle_;                                                                 \
        }                                                                                        \
        low_ > 0 && (address) < (array)->items[low_ - 1].end ? &(array)->items[low_ - 1] : NULL; \
    })
