/* Tells a file's runs from those of another file that has taken its place, whose ids may be the
 * same. */
#pragma once

#include "store/sql.h"

/* Mixes what `runs` reports of a run into `*fingerprint`, which starts at 0. */
profdb_error *profdb_fingerprint_add_run(profdb *db, int64_t run, int64_t *fingerprint);
