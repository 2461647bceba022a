/* Finding functions by their name, file or library, as people write those.
 *
 * `found` has a flag for each function. Each function below sets every flag, and says whether any
 * is true.
 */
#pragma once

#include "query/question/key.h"

/* By the whole text; failing that, by a name without its parameter list, "#ID", or the last
 * components of a path, which a line may follow. The empty text finds functions that have no file,
 * or no library. */
bool profdb_names_find(const struct profdb_snapshot *snapshot, enum profdb_key_kind kind,
                       struct profdb_text name, bool *found);

/* As a function, or else a file, or else a library. */
bool profdb_names_find_any(const struct profdb_snapshot *snapshot, struct profdb_text name,
                           bool *found);

/* By a pattern, for the whole text or a path's last components. */
bool profdb_names_glob(const struct profdb_snapshot *snapshot, enum profdb_key_kind kind,
                       const char *pattern, bool *found);

/* The error for a name that none of the kinds from `first` to `last` has, with near names. */
profdb_error *profdb_names_unknown(const struct profdb_snapshot *snapshot,
                                   enum profdb_key_kind first, enum profdb_key_kind last,
                                   struct profdb_text name);
