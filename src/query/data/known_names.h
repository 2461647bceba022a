/* The short lists of what exists that error messages give: "a, b, c, ...". */
#pragma once

#include "base/intern.h"
#include "store/sql.h"

enum {
    PROFDB_MOST_KNOWN_NAMES = 12 /* choices in a message */
};

/* Adds a choice, unless it is there already or there are more than will be listed. */
profdb_error *profdb_known_names_add(struct profdb_intern *choices, struct profdb_text choice);

/* Adds the first column of a query's rows. `run` is its parameter, or PROFDB_UNKNOWN for none. */
profdb_error *profdb_known_names_query(struct profdb_intern *choices, profdb *db, const char *sql,
                                       int64_t run);

profdb_error *profdb_known_names_write(const struct profdb_intern *choices,
                                       struct profdb_buffer *list);
