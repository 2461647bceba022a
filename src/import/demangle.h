/* C++ symbols as people write them: "_ZN4shop5parseEi" is "shop::parse(int)". */
#ifndef PROFDB_IMPORT_DEMANGLE_H
#define PROFDB_IMPORT_DEMANGLE_H

#include "base/buffer.h"

/* Replaces what `name` holds. A symbol that is not a mangled name, or that stands for one past
 * PROFDB_MAX_NAME, is copied as it is. */
PROFDB_MUST_CHECK profdb_error *profdb_demangle(struct profdb_text symbol,
                                                struct profdb_buffer *name);

#endif
