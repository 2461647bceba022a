/* Writing a name in HTML, SVG or Graphviz: on one line, shortened, and with markup escaped.
 *
 *     profdb_markup_append(&out, PROFDB_MARKUP_XML, profdb_text_of("a<b"), 80);      a&#60;b
 */
#pragma once

#include "base/buffer.h"

enum profdb_markup {
    PROFDB_MARKUP_XML,
    PROFDB_MARKUP_DOT, /* inside a quoted string, where Graphviz reads entities too */
};

/* Text wider than `columns`, which must not be 0, is cut and ends in an ellipsis. */
void profdb_markup_append(struct profdb_buffer *out, enum profdb_markup language,
                          struct profdb_text text, size_t columns);
