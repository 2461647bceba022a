/* The two sides of a diff that compares selections of the same runs, by their cost for each call.
 */
#pragma once

#include "query/compare/comparison.h"

struct profdb_selections {
    struct profdb_buffer selectors[PROFDB_SIDES];
    int64_t calls[PROFDB_SIDES]; /* that are outermost; PROFDB_UNKNOWN if the runs count none */
};

/* Fills two zeroed structs. It is an error if a side selects nothing. */
profdb_error *profdb_selections_resolve(profdb *db, const struct profdb_query *query,
                                        struct profdb_selections *selections,
                                        struct profdb_sides *sides);
void profdb_selections_cleanup(struct profdb_selections *selections);

/* Divides each side's figures by its calls, where those are known. */
profdb_error *profdb_selections_divide(const struct profdb_selections *selections,
                                       struct profdb_comparison *comparison);
