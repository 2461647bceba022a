/* Stores the calls of a new run: a worker nests the events while this thread inserts the rows. */
#pragma once

#include "store/calls/events.h"
#include "store/run/costs.h"

/* Gets the events ready, and declares their metrics. It needs no lock on the database. */
profdb_error *profdb_calls_prepare(struct profdb_events *events);

/* Writes the calls and their index, and adds each lane's sums to `costs`. */
profdb_error *profdb_calls_store(struct profdb_events *events, struct profdb_costs *costs,
                                 struct profdb_path_rows *paths);
