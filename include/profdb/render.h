/* Writing a result as a table, CSV or JSON.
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

/* Writes text on one line, with everything that could drive a terminal spelt out, as in "\x1b".
 * Names and error messages need this before they are shown. Check `out` for failure. */
PROFDB_API void profdb_render_text(const char *text, size_t length, FILE *out);

#ifdef __cplusplus
}
#endif
#endif
