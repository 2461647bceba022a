/* How many decimal places the numbers of an attribute need in one run, so that they can be added up
 * as integers.
 *
 * It reads only the templates and headers of packs. An integer that a template leaves out needs no
 * places, but may be so large that a sum has no room for them.
 */
#pragma once

#include "store/database.h"

struct profdb_decimal_places {
    int count;       /* 0, 3, 6 or 9 */
    bool rounded;    /* some number has more */
    bool no_numbers; /* no call has a number for the key */
};

/* The run is of kind `calls`. The key may be in any letter case. */
profdb_error *profdb_decimal_places_find(profdb *db, int64_t run, const char *key,
                                         struct profdb_decimal_places *places);
