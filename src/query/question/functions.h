/* The functions of some runs, numbered from 0 so that arrays can be indexed by them.
 *
 *     PROFDB_TRY(profdb_functions_index(functions, stored_id, &function));
 *     puts(profdb_functions_text(functions, functions->all.items[function].name));
 */
#pragma once

#include "base/identity.h"
#include "query/question/run_set.h"

struct profdb_stored_function {
    int64_t id;                   /* in table `function` */
    int64_t line;                 /* PROFDB_UNKNOWN if not recorded */
    uint32_t name, file, library; /* in `texts` */
};

struct profdb_functions {
    profdb *db;
    PROFDB_ARRAY(struct profdb_stored_function) all;
    struct profdb_intern texts;
    struct profdb_map by_id;
};

/* Fills a zeroed table. */
PROFDB_MUST_CHECK profdb_error *profdb_functions_load(profdb *db, const struct profdb_run_set *runs,
                                                      struct profdb_functions *functions);
void profdb_functions_cleanup(struct profdb_functions *functions);

/* An id that the runs do not have means that the file is damaged. */
PROFDB_MUST_CHECK profdb_error *profdb_functions_index(const struct profdb_functions *functions,
                                                       int64_t id, uint32_t *function);

/* NULL for PROFDB_NO_TEXT. */
static inline const char *profdb_functions_text(const struct profdb_functions *functions,
                                                uint32_t text)
{
    return text == PROFDB_NO_TEXT ? NULL : profdb_intern_text(&functions->texts, text).data;
}
