/* Names as they stand in pictures: on one line, shortened to fit, and never taken for markup. */
#pragma once

#include "base/buffer.h"

enum profdb_markup {
    PROFDB_MARKUP_XML,
    PROFDB_MARKUP_DOT, /* inside a quoted string, where Graphviz reads entities too */
};

/* Text wider than `columns`, which must not be 0, is cut and ends in an ellipsis. */
void profdb_markup_append(struct profdb_buffer *out, enum profdb_markup language,
                          struct profdb_text text, size_t columns);
