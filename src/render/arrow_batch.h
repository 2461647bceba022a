/* Copies filled columns into a batch that its consumer owns: a struct array, with a child for each.
 *
 * Fresh memory takes the kernel longer to give than a column takes to fill, and Arrow's buffers
 * never change. So a buffer that is the same as a recent one is shared with it, as happens where a
 * column has one value, or is null, or repeats another.
 */
#pragma once

#include "base/array.h"
#include "render/arrow_column.h"

#include <profdb/arrow.h>

/* An array, with the latest buffer for each part of each column. A zeroed one is empty. */
struct profdb_arrow_recent {
    struct profdb_arrow_buffer **items;
    size_t count;
    size_t capacity;
};

void profdb_arrow_recent_cleanup(struct profdb_arrow_recent *recent);

/* The batch is written only on success. A child may be moved out of it, and released later. */
profdb_error *profdb_arrow_batch(struct profdb_arrow_recent *recent,
                                 const struct profdb_arrow_column *columns, size_t count,
                                 size_t rows, struct ArrowArray *batch);
