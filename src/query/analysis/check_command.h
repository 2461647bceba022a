/* The command line with which another report shows the figures of a result's first row.
 *
 *     PROFDB_TRY(profdb_check_command(question, "top", (const char *[]){"parse", NULL}, false,
 * &out));
 */
#pragma once

#include "query/question/question.h"

/* Appends the report with its arguments, which end with NULL, and with those of the question's
 * options that choose and rewrite the calls. With `under`, its selector becomes that option. */
profdb_error *profdb_check_command(const struct profdb_question *question, const char *report,
                                   const char *const *arguments, bool under,
                                   struct profdb_buffer *command);
