/* The short lists of what exists that error messages give: "a, b, c, ...". */
#pragma once

#include "base/intern.h"
#include "store/sql.h"

enum {
    PROFDB_MOST_CHOICES = 12 /* choices in a message */
};

/* Adds a choice, unless it is there already or there are more than will be listed. */
PROFDB_MUST_CHECK profdb_error *profdb_choice_list_add(struct profdb_intern *choices,
                                                       struct profdb_text choice);

/* Adds the first column of a query's rows. `run` is its parameter, or PROFDB_UNKNOWN for none. */
PROFDB_MUST_CHECK profdb_error *profdb_choice_list_query(struct profdb_intern *choices, profdb *db,
                                                         const char *sql, int64_t run);

PROFDB_MUST_CHECK profdb_error *profdb_choice_list_write(const struct profdb_intern *choices,
                                                         struct profdb_buffer *list);
