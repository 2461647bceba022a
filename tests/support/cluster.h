/* Takes a fleet through its rounds in one process, as Spark would in many. */
#pragma once

#include "base/buffer.h"

#include <profdb/profdb.h>

PROFDB_DEFINE_CLEANUP(fleet, profdb_fleet *, profdb_fleet_free)
PROFDB_DEFINE_CLEANUP(worker, profdb_worker *, profdb_worker_free)

struct cluster {
    const char *const *paths; /* ends with NULL */
    size_t workers;           /* that read files; 0 is one */
    size_t slots;             /* that add up their pieces; with 0, the fleet does that itself */
    bool skip;
    const struct profdb_keep_options *keep;
};

/* The pieces arrive in the reverse of the order in which they were made. */
profdb_error *run_fleet(const struct cluster *cluster, const char *report,
                        const struct profdb_query *query, profdb_fleet **fleet);

/* The same, for a caller that wants only the answer. */
profdb_error *ask_fleet(const struct cluster *cluster, const char *report,
                        const struct profdb_query *query, profdb_result **result);
