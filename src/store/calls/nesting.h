/* Decides which call of a thread is inside which, and hands them to the numbering in pre-order.
 * docs/trace-events.md gives the rules, under "Nesting" and "Overlaps". */
#pragma once

#include "store/calls/events.h"
#include "store/calls/numbering.h"

/* Takes every event, thread by thread. */
profdb_error *profdb_nesting_run(struct profdb_events *events, struct profdb_numbering *numbering);
