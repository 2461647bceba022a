/* A flame graph as a still SVG picture, drawn from the top down. It has no script, so it shows
 * wherever an image does. Each frame's figures are its tooltip.
 */
#pragma once

#include "base/buffer.h"

#include <profdb/result.h>

/* Appends the picture of a kept result of `tree` or `callers`, with the result's notes beneath it.
 * It adds notes on what its colours mean to the result. The heading is `subject` and then the
 * total. */
profdb_error *profdb_flame_graph(profdb_result *tree, const char *subject,
                                 struct profdb_buffer *out);
