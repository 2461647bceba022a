/* Files without a name, which vanish with their process however that ends. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* Gives a descriptor for reading and writing, which the caller closes. `mode` is as for open(), and
 * matters only if the file is later given a name. */
profdb_error *profdb_temporary_file(const char *folder, mode_t mode, int *descriptor);
