/* The runs that a diff compares. No run is compared with itself by accident, and a gate is never
 * given a run that is incomplete. */
#pragma once

#include "base/intern.h"
#include "query/data/run_set.h"

#include <profdb/report.h>

enum profdb_side {
    PROFDB_OLD,
    PROFDB_NEW,
    PROFDB_SIDES
};

struct profdb_sides {
    struct profdb_run_set runs[PROFDB_SIDES];
    struct profdb_intern notes; /* which runs those are, and which were left out */
};

/* Fills a zeroed struct, with at least one run on each side. */
profdb_error *profdb_sides_resolve(profdb *db, const struct profdb_query *query,
                                   struct profdb_sides *sides);
void profdb_sides_cleanup(struct profdb_sides *sides);
