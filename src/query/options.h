/* Checking a query's options against the one table of them, which is in options.c. */
#pragma once

#include "base/error.h"

#include <profdb/report.h>

/* Fails if the query has an option that the report does not take, or one that is out of range. */
profdb_error *profdb_options_check(const struct profdb_query *query, const char *report);

/* Fails if the query has any of the options named, as in "sort min". This is for a form of a report
 * that takes fewer than the table says; `form` names it in the message. */
profdb_error *profdb_options_refuse(const struct profdb_query *query, const char *names,
                                    const char *form);

/* The query's value of an option from profdb_option_at: a text, the `index`th text of a list, or ""
 * for a flag that is set. NULL past the last, and for counts and choices. Start from index 0. */
const char *profdb_options_text(const struct profdb_query *query,
                                const struct profdb_option *option, size_t index);
