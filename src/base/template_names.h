/* The lists of template arguments and parameters in a C++ or Rust name. */
#pragma once

#include "base/buffer.h"

/* Whether a bracket that follows `before` opens a list. It does only straight after a name: not in
 * "<module>", "main.(*T).Run", "(anonymous namespace)" or "operator<<". */
bool profdb_name_opens_list(struct profdb_text before, char bracket);

/* Where the bracket at `start` closes; 0 if it never does. */
size_t profdb_name_list_end(struct profdb_text name, size_t start);

/* Gives "f(T)" for gcc's "f(T) [with T = int]" and clang's "f(T) [T = int]". */
struct profdb_text profdb_name_without_bindings(struct profdb_text name);

/* Rewrites "std::vector<int>::size" as "std::vector<>::size", and "f(T) [with T = int]" as "f(T)",
 * in place. */
void profdb_name_drop_template_arguments(struct profdb_buffer *name);
