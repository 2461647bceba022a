/* The short lists of what exists that error messages give: "a, b, c, ...". */
#pragma once

#include "base/intern.h"
#include "store/sql.h"

enum {
    PROFDB_LISTED = 12 /* choices in a message */
};

/* Adds a choice, unless it is there already or there are more than will be listed. */
PROFDB_MUST_CHECK profdb_error *profdb_listing_add(struct profdb_intern *choices,
                                                   struct profdb_text choice);

/* Adds the first column of a bound statement's rows. */
PROFDB_MUST_CHECK profdb_error *profdb_listing_add_rows(struct profdb_intern *choices, profdb *db,
                                                        sqlite3_stmt *stmt);

PROFDB_MUST_CHECK profdb_error *profdb_listing_write(const struct profdb_intern *choices,
                                                     struct profdb_buffer *list);
