/* Finds where a string ends if its writer did not escape the quotes or backslashes in it, as in
 *
 *     "name": "{"mode": "fast", "bits": "8"}(12): build", "pid": 52
 *
 * A string of valid JSON always ends at its first quote. So does one that seems to be damaged in
 * some other way, which the parser then refuses.
 */
#pragma once

#include "base/text.h"

enum {
    PROFDB_JSON_LOOKAHEAD = 4096 /* how many bytes past the first quote are searched */
};

/* Gives the length of the string's inside, of which `start` is the part before the first quote.
 * The input goes on to `end`, and zeros follow it. `keys` are as for profdb_json_free_text. */
size_t profdb_json_find_closing_quote(struct profdb_text start, const char *end, bool in_array,
                                      const char *const *keys);
