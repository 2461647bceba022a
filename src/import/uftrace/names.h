/* Function names as uftrace prints them: demangled, without types.
 *
 *     _ZN4shop5TableIiPKcE6insertEiS2_  ->  shop::Table::insert
 *     _ZZ4mainENKUliE_clEi              ->  main::$_0::operator()
 *
 * The exact spelling matters, because uftrace matched the patterns of -A and -R against it, and
 * they decide how many bytes follow a record.
 */
#pragma once

#include "base/buffer.h"

/* Replaces the text of `name`. */
profdb_error *profdb_uftrace_name(struct profdb_text linkage, struct profdb_buffer *name);
