/* Writing text to a stream so that a slow reader cannot keep the database locked.
 *
 *     PROFDB_AUTO(output) struct profdb_output output = {0};
 *     profdb_output_open(&output, stdout, "the output", db);
 *     profdb_buffer_puts(&output.text, line);
 *     PROFDB_TRY(profdb_output_flush_if_full(&output));
 *     ... end the read transaction ...
 *     return profdb_output_finish(&output);
 *
 * What a pager has not yet read waits in memory, up to a few megabytes. Past that the output waits
 * for the pager, but only until someone wants to change the database. The rest then goes to a
 * temporary file, so that the read transaction can end. Writing and waiting can be cancelled.
 */
#pragma once

#include "base/buffer.h"
#include "base/task.h"

#include <profdb/database.h>

#include <stdio.h>

enum {
    PROFDB_OUTPUT_BLOCK = 64 * 1024
};

struct profdb_output {
    struct profdb_buffer text; /* append to this */
    bool terminal;             /* set it to have control characters, but for line ends, escaped */
    FILE *stream;
    const char *name; /* for messages */

    struct profdb_task *task;     /* NULL without a database */
    profdb *locked;               /* NULL if no lock is held, or the stream never waits */
    struct profdb_buffer pending; /* not yet taken by the reader, from byte `sent` on */
    size_t sent;
    FILE *overflow; /* all that follows `pending` */
};

/* Fills a zeroed output. `db` is NULL unless it stays locked while the text is made. */
void profdb_output_open(struct profdb_output *output, FILE *stream, const char *name, profdb *db);
void profdb_output_cleanup(struct profdb_output *output);

/* Writes or queues all of `text`, and empties it. */
profdb_error *profdb_output_flush(struct profdb_output *output);

/* The same, once there is enough of it. Call it after each row. */
static inline profdb_error *profdb_output_flush_if_full(struct profdb_output *output)
{
    return output->text.length < PROFDB_OUTPUT_BLOCK ? profdb_buffer_check(&output->text)
                                                     : profdb_output_flush(output);
}

/* Writes all that is left, waiting for the reader. Release the lock first. */
profdb_error *profdb_output_finish(struct profdb_output *output);
