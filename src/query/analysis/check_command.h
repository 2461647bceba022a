/* The command line with which another report shows the figures of a result's first row.
 *
 *     const char *arguments[] = {"parse", NULL};
 *     PROFDB_TRY(profdb_check_command(question, (struct profdb_check){"top", arguments}, &out));
 */
#pragma once

#include "query/question/question.h"

struct profdb_check {
    const char *report;
    const char *const *arguments; /* ends with NULL */
    const char *options;          /* NULL, or words that need no quotes */
    bool under;                   /* the question's selector becomes that option */
};

/* Appends it, with those of the question's options that choose and rewrite the calls. */
profdb_error *profdb_check_command(const struct profdb_question *question,
                                   struct profdb_check check, struct profdb_buffer *command);
