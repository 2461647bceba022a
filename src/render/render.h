/* What the table, CSV and JSON layouts share, as they write a result a line at a time.
 *
 *     profdb_buffer_puts(&render->line, "...\n");
 *     PROFDB_TRY(profdb_render_write(render));
 */
#pragma once

#include "render/output.h"

#include <profdb/render.h>

struct profdb_render {
    profdb_result *result;
    const struct profdb_summary *summary;
    struct profdb_render_options options;
    struct profdb_output output;
    struct profdb_buffer line;
    struct profdb_buffer scratch;
};

/* Writes the line and clears it. Fails too if either buffer ran out of memory. */
profdb_error *profdb_render_write(struct profdb_render *render);

/* Each reads a row before it writes, so that a question that fails at once prints nothing. */
profdb_error *profdb_render_table(struct profdb_render *render);
profdb_error *profdb_render_csv(struct profdb_render *render);
profdb_error *profdb_render_json(struct profdb_render *render);

/* Appends a value as JSON. The buffer must be empty, or end in a key or a comma. */
void profdb_render_value(struct profdb_buffer *json, const struct profdb_value *value);

/* Opens a row's JSON object, with a member for each column but `omitted`, which may be NULL. */
void profdb_render_open_row(struct profdb_buffer *json, const struct profdb_summary *summary,
                            const struct profdb_row *row, const char *omitted);

/* Ends a result's JSON object with its member "notes". */
void profdb_render_end_with_notes(struct profdb_buffer *json, const struct profdb_summary *summary);
