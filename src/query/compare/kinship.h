/* Recognising a function in another run, where its line or its build folder may have moved.
 *
 *     PROFDB_TRY(profdb_kinship_add(&kinship, row, &member));     for each row of a run
 *     PROFDB_TRY(profdb_kinship_match(&kinship));
 *     ... kinship.members.items[member].kin is the same in every run ...
 *     profdb_kinship_next_run(&kinship);
 *
 * Two functions of one run are never taken for one.
 */
#pragma once

#include "base/intern.h"

#include <profdb/result.h>

/* A function as one run has it. The texts are in the kinship's `texts`; "" is not recorded. */
struct profdb_known {
    int64_t line;
    uint32_t name, file, library;
    uint32_t plain_name; /* without the " (column N)" of a JavaScript function */
    uint32_t kin;        /* its index in `known`, once it is matched */
};

struct profdb_kinship {
    bool of_paths; /* the rows are files or libraries: `file` is the path, `name` its last part */
    struct profdb_intern texts;
    PROFDB_ARRAY(struct profdb_known) known;   /* each as the latest run with it had it */
    PROFDB_ARRAY(struct profdb_known) members; /* of the current run */
    struct profdb_intern member_keys;
};

PROFDB_MUST_CHECK profdb_error *profdb_kinship_add(struct profdb_kinship *kinship,
                                                   const struct profdb_row *row, uint32_t *member);
PROFDB_MUST_CHECK profdb_error *profdb_kinship_match(struct profdb_kinship *kinship);
void profdb_kinship_next_run(struct profdb_kinship *kinship);
void profdb_kinship_cleanup(struct profdb_kinship *kinship);

/* NULL if it is empty. */
static inline const char *profdb_kinship_text(const struct profdb_kinship *kinship, uint32_t id)
{
    struct profdb_text text = profdb_intern_text(&kinship->texts, id);
    return text.length ? text.data : NULL;
}
