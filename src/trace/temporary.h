/* The temporary trace of `profdb record`, for a program that may not open it by name.
 *
 *     if (descriptor < 0 && profdb_trace_is_temporary(name))
 *         descriptor = profdb_trace_obtain_temporary();
 *
 * Only its owner may open that file. So the command passes a descriptor down, and hands another
 * over a socket to a process that has closed it and knows the secret in the environment.
 * cli/handover.c is the other side.
 */
#pragma once

#include <stdbool.h>

bool profdb_trace_is_temporary(const char *name);

/* Gives a descriptor for the caller to close, or -1. It leaves errno as it was. */
int profdb_trace_obtain_temporary(void);
