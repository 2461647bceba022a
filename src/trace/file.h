/* The trace file, which all threads and child processes share, and its chunks.
 *
 *     struct profdb_trace_chunk *chunk = profdb_trace_file_add_chunk(&size);
 *
 * Chunks are shared mappings, so what is written to them outlives a crash or SIGKILL. Their disk
 * space is reserved first, since a write to a mapping that the disk cannot hold raises SIGBUS.
 *
 * A descriptor stays open, for a program that runs out of them or drops its privileges. If the
 * program closes it, the file is opened by name. If that fails too, a chunk can still be mapped
 * through the header's mapping, though only within the file's length. So the temporary file of
 * `profdb record` starts with a long hole, which that command keeps ahead of the data.
 */
#pragma once

#include "trace/layout.h"

#include <stdbool.h>
#include <stddef.h>

/* Opens the file that PROFDB_TRACE names. False if there is nothing to record to. */
bool profdb_trace_file_open(void);

/* No other function may be called afterwards. */
void profdb_trace_file_close(void);

/* Maps `*size` zeroed bytes, rounded up to pages. NULL once the recording has stopped. */
struct profdb_trace_chunk *profdb_trace_file_add_chunk(size_t *size);

/* Gives an id that no other process or thread has. */
uint32_t profdb_trace_file_next_id(void);

/* Ends the recording in every process, for the reason that errno gives. */
void profdb_trace_file_stop(void);
