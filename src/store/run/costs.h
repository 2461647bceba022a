/* What each stack of a new run cost: samples from a reader, or the sums of each lane's calls.
 *
 * Samples are spooled, and sorting brings together those that add up to one row of table `cost`.
 */
#pragma once

#include "store/run/event.h"
#include "store/run/keys.h"
#include "store/run/paths.h"

struct profdb_costs {
    struct profdb_paths paths;
    struct profdb_keys keys;
    struct profdb_spool *samples;
    int64_t sample_count;
};

profdb_error *profdb_costs_init(struct profdb_costs *costs, const char *folder);
profdb_error *profdb_costs_add(struct profdb_costs *costs, const struct profdb_sample *sample);

/* Writes the paths that remain, their closure, the costs, the flat profiles and the keys. */
profdb_error *profdb_costs_store(struct profdb_costs *costs, struct profdb_path_rows *rows);
void profdb_costs_cleanup(struct profdb_costs *costs);
