/* Where an export goes: a stream, or a file that appears whole or not at all.
 *
 *     PROFDB_TRY(profdb_output_open_file(&output, db, "flame.svg"));
 *     profdb_buffer_puts(&output.text, line);
 *     PROFDB_TRY(profdb_output_drain(&output));
 *     return profdb_output_commit(&output);
 *
 * A file has no name until the commit, so a failure or a signal leaves nothing behind.
 */
#ifndef PROFDB_RENDER_EXPORT_OUTPUT_H
#define PROFDB_RENDER_EXPORT_OUTPUT_H

#include "base/buffer.h"

#include <profdb/database.h>

#include <stdio.h>

enum {
    PROFDB_OUTPUT_BLOCK = 64 * 1024
};

struct profdb_output {
    struct profdb_buffer text; /* not yet written */
    FILE *stream;
    bool owns_stream;
    bool terminal;    /* so control characters, but for line ends, are spelt out */
    const char *name; /* for messages */
    char *target;     /* the path that the commit replaces; NULL when writing in place */
};

/* Each fills a zeroed output, and refuses one that would harm a database. */
PROFDB_MUST_CHECK profdb_error *profdb_output_open_file(struct profdb_output *output, profdb *db,
                                                        const char *path);
PROFDB_MUST_CHECK profdb_error *profdb_output_open_stream(struct profdb_output *output, profdb *db,
                                                          FILE *stream);

/* Writes `text` out. */
PROFDB_MUST_CHECK profdb_error *profdb_output_flush(struct profdb_output *output);

/* The same, once there is enough of it. Call it after each row. */
PROFDB_MUST_CHECK static inline profdb_error *profdb_output_drain(struct profdb_output *output)
{
    return output->text.length < PROFDB_OUTPUT_BLOCK ? profdb_buffer_check(&output->text)
                                                     : profdb_output_flush(output);
}

PROFDB_MUST_CHECK profdb_error *profdb_output_commit(struct profdb_output *output);
void profdb_output_cleanup(struct profdb_output *output);

#endif
