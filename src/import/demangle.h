/* Turns C++ symbols into names that people read: "_ZN4shop5parseEi" is "shop::parse(int)".
 *
 * Any symbol is safe to give. The time, the stack and the length of the name are all bounded.
 */
#pragma once

#include "base/buffer.h"

enum profdb_demangle_style {
    PROFDB_DEMANGLE_NAME,      /* shop::parse<int> */
    PROFDB_DEMANGLE_SIGNATURE, /* bool shop::parse<int>(char const*) */
};

/* Replaces what `name` holds. A symbol that is not a mangled name, or whose name is past the limits
 * of size, is copied as it is. One that takes too long is an error. */
profdb_error *profdb_demangle(struct profdb_text symbol, enum profdb_demangle_style style,
                              struct profdb_buffer *name);
