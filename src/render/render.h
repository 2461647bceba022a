/* What the three layouts share: a result on its way to a stream, a line at a time.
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
PROFDB_MUST_CHECK profdb_error *profdb_render_write(struct profdb_render *render);

/* Each reads a row before it writes, so that a question that fails at once prints nothing. */
PROFDB_MUST_CHECK profdb_error *profdb_render_table(struct profdb_render *render);
PROFDB_MUST_CHECK profdb_error *profdb_render_csv(struct profdb_render *render);
PROFDB_MUST_CHECK profdb_error *profdb_render_json(struct profdb_render *render);

/* Appends a value as JSON. */
void profdb_render_value(struct profdb_buffer *json, const struct profdb_value *value);
