/* Making text fit a column. What is left out shows as "…".
 *
 *     std::vector<std::pair<int, int>>::push_back(std::pair<int, int> const&)
 *     std::vector<…>::push_back(std::pair<…> const&)
 *     std::vector<…>::push_back(…)
 *     …::push_back(…)
 *
 * The text must be safe for a terminal already. Each function says whether it left anything out.
 */
#pragma once

#include "base/buffer.h"

/* Drops template arguments, then parameters, then leading scopes or folders. */
bool profdb_shorten_name(struct profdb_buffer *out, struct profdb_text name, size_t width);

/* Drops the start of a path, and the middle of any other value. */
bool profdb_shorten_value(struct profdb_buffer *out, struct profdb_text value, size_t width);

/* The value in a split row's name, "NAME[KEY=VALUE]", if it is a path; else empty. */
struct profdb_text profdb_split_path(struct profdb_text name);

/* Drops the middle. */
bool profdb_shorten_text(struct profdb_buffer *out, struct profdb_text text, size_t width);
