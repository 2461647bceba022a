/* Counts what an import had to repair, by kind.
 *
 *     PROFDB_TRY(profdb_repairs_add(repairs, "call that outlasts its caller: clipped", count));
 *
 * A description is shown as "3 x WHAT". It names the fault, and after a colon what was done.
 */
#pragma once

#include "base/intern.h"

#include <profdb/import.h>

/* The descriptions that several files use. */
#define PROFDB_REPAIR_CUT_SHORT "file that ends early: kept what is whole"
#define PROFDB_REPAIR_NOT_UTF8 "text that is not UTF-8: kept its bytes as \\xNN"
#define PROFDB_REPAIR_LEFT_OPEN "call still open at the end: closed at its thread's last time"
#define PROFDB_REPAIR_NO_END "call with no end of its own: closed with its caller"

struct profdb_repairs {
    bool strict;
    struct profdb_intern descriptions;
    PROFDB_ARRAY(struct profdb_repair)
    all; /* by description; `what` is set when the run is stored */
};

/* Fails if `strict` is set. A count of 0 does nothing. */
profdb_error *profdb_repairs_add(struct profdb_repairs *repairs, const char *what, int64_t count);

/* Counts without regard to `strict`. `routine` marks valid input that is always left out. */
profdb_error *profdb_repairs_count(struct profdb_repairs *repairs, const char *what, int64_t count,
                                   bool routine);
