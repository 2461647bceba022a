/* Writing a result as a table, CSV, JSON, markdown, HTML or a flame graph.
 *
 *     struct profdb_render_options options = {.size = sizeof options, .width = 80};
 *     err = profdb_render(result, &options, stdout);
 */
#ifndef PROFDB_RENDER_H
#define PROFDB_RENDER_H

#include "result.h"

#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

enum profdb_layout {
    PROFDB_LAYOUT_TABLE,    /* for people: scaled units, percentages, tree guides, notes beneath */
    PROFDB_LAYOUT_CSV,      /* a header and raw values; showing the notes is left to the caller */
    PROFDB_LAYOUT_JSON,     /* one object, with a line for each row */
    PROFDB_LAYOUT_MARKDOWN, /* the table in GitHub's markdown; `width` is that of a name */
    PROFDB_LAYOUT_HTML,     /* likewise, as an element for a page or a notebook */
    PROFDB_LAYOUT_SVG,      /* a flame graph, of a kept result of tree or callers */
};

struct profdb_render_options {
    size_t size; /* sizeof this struct, as the caller compiled it */
    enum profdb_layout layout;
    size_t width;           /* columns that a table should fit; 0 shortens and drops nothing */
    bool color;             /* a table may use ANSI colours */
    bool terminal;          /* CSV spells out control characters, as the others always do */
    const char *cut_note;   /* goes beneath a table that has an `others` row */
    const char *width_note; /* goes beneath a table that lost something to `width` */
    bool resolve_paths;     /* a table resolves ".." in a value that is a path */
    /* Unless it is 0, a kept result shows at most this many rows, with a note: the first or, of a
     * tree, the largest. */
    int64_t most_rows;
};

/* Writes the rows that are left in the result, in bounded memory, and flushes `out`. After a
 * failure, part of the output may have been written. */
PROFDB_API PROFDB_MUST_CHECK profdb_error *
profdb_render(profdb_result *result, const struct profdb_render_options *options, FILE *out);

/* Writes text on one line, with everything that could drive a terminal spelt out, as in "\x1b".
 * Names and error messages need this before they are shown. Check `out` for failure. */
PROFDB_API void profdb_render_text(const char *text, size_t length, FILE *out);

#ifdef __cplusplus
}
#endif
#endif
