/* Files without a name, which vanish with their process however that ends. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <sys/types.h>

/* TMPDIR, or else /var/tmp, since /tmp may be RAM. */
const char *profdb_temporary_folder(void);

/* Gives a descriptor for reading and writing, which the caller closes. `mode` is as for open(), and
 * matters only if the file is later given a name. */
profdb_error *profdb_temporary_file(const char *folder, mode_t mode, int *descriptor);

/* Writes all of the bytes at the descriptor's position. */
profdb_error *profdb_temporary_file_write(int descriptor, struct profdb_text bytes);

/* Closes a descriptor, unless it is negative, and leaves -1 in its place. */
void profdb_descriptor_cleanup(int *descriptor);
