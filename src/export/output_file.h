/* Where an export goes: the caller's stream, or a file that appears whole or not at all.
 *
 *     PROFDB_TRY(profdb_output_file_open(&file, db, "flame.svg"));
 *     ... write to file.stream, and flush it ...
 *     return profdb_output_file_commit(&file);
 *
 * A file has no name until the commit, so a failure or a signal leaves nothing behind.
 */
#pragma once

#include "base/buffer.h"

#include <profdb/database.h>

#include <stdio.h>

struct profdb_output_file {
    FILE *stream;
    bool owns_stream;
    const char *name; /* for messages */
    char *target;     /* the path that the commit replaces; NULL when writing in place */
};

/* Each fills a zeroed struct, and refuses a file that would harm a database. */
profdb_error *profdb_output_file_open(struct profdb_output_file *output, profdb *db,
                                      const char *path);
profdb_error *profdb_output_file_borrow(struct profdb_output_file *output, profdb *db,
                                        FILE *stream);

profdb_error *profdb_output_file_commit(struct profdb_output_file *output);
void profdb_output_file_cleanup(struct profdb_output_file *output);
