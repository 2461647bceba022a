/* Shortens C++ signatures to the names that people search for.
 *
 *     static std::string Shop::label(int)      Shop::label(int)
 *     Shop::label[abi:cxx11](int)              Shop::label(int)
 */
#pragma once

#include "base/buffer.h"

/* Appends a demangled name, or a __PRETTY_FUNCTION__, without its return type and ABI tags. */
void profdb_signature_append_name(struct profdb_buffer *name, struct profdb_text signature);

/* Where the last list in parentheses opens; the length of the name if it has none. */
size_t profdb_signature_find_parameters(struct profdb_text name);

/* Where the template arguments that end a name open; the length of the name if none do. */
size_t profdb_signature_find_arguments(struct profdb_text name);

/* Whether `bare` could be the __func__ of the function `name`: "label" for "Shop::label(int)". */
bool profdb_signature_has_name(struct profdb_text name, struct profdb_text bare);
