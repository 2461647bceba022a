/* Sorts the rows of a breakdown by their values, in bounded memory.
 *
 * Numbers come first, in rising order, then texts by their bytes, then what is absent. Combinations
 * go by their first value, then their second. Values that agree in their first kilobyte keep their
 * order.
 */
#pragma once

#include "base/spool.h"
#include "store/handle.h"

/* The spool's payloads are rows as profdb_row_encode writes them, with PROFDB_STATISTICS numbers.
 * It is replaced by one that gives them in order. */
profdb_error *profdb_value_order_sort(profdb *db, bool of_combinations, struct profdb_spool **rows);
