/* .NET's exporters add up times as floats, and then sort their events. So where one call follows
 * another, the end of the first may come just after the begin of the second.
 */
#pragma once

#include <stdbool.h>

#define PROFDB_REPAIR_TIED_END \
    "end less than a nanosecond after the next call's begin: put before it"

/* Whether an end that comes `gap` ns after a begin belongs before it, since no call is so short.
 * The limit leaves room for rounding in the gap of a call that lasts one nanosecond. */
static inline bool profdb_end_is_tied(double gap)
{
    return gap > 0 && gap < 0.95;
}
