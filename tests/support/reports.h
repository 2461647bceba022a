/* Reports as one line of text.
 *
 *     assert_report(fixture, tree, "f 2/22/70, f>g 2/14/28", .selector = "f");
 *     assert_columns(fixture, calls, "name duration", "f 40, f 30", .selector = "f", .limit = 2);
 *
 * A row of a tree is named by its whole path, joined by > or, in `callers`, by <. Null is "-".
 */
#pragma once

#include "base/buffer.h"
#include "support/fixture.h"

typedef profdb_error *report_function(profdb *db, const struct profdb_query *query,
                                      profdb_result **result);

#define QUERY(...) (&(struct profdb_query){.size = sizeof(struct profdb_query), __VA_ARGS__})
#define SELECTORS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The named columns of each row. They are separated as in `columns`, by spaces or slashes. */
const char *columns_text(struct fixture *fixture, report_function *report,
                         const struct profdb_query *query, const char *columns);

/* Appends the same for the rows of a result. */
void write_columns(profdb_result *result, const char *columns, struct profdb_buffer *text);

/* Rows as "NAME CALLS/SELF/TOTAL". */
const char *report_text(struct fixture *fixture, report_function *report,
                        const struct profdb_query *query);

/* The summary as "TOTAL; NOTE; NOTE". */
const char *summary_text(struct fixture *fixture, report_function *report,
                         const struct profdb_query *query);

/* The failure of a report, or of reading its rows. */
profdb_error *try_report(struct fixture *fixture, report_function *report,
                         const struct profdb_query *query);

/* For texts that can be megabytes long: a failure shows only the place where they differ. */
void assert_same_text(const char *question, const char *got, const char *expected);

#define assert_report(fixture, report, rows, ...) \
    assert_string_equal(report_text(fixture, profdb_report_##report, QUERY(__VA_ARGS__)), rows)

#define assert_columns(fixture, report, columns, rows, ...) \
    assert_string_equal(                                    \
        columns_text(fixture, profdb_report_##report, QUERY(__VA_ARGS__), columns), rows)

#define assert_refused(fixture, report, code, part, ...) \
    assert_fails(try_report(fixture, profdb_report_##report, QUERY(__VA_ARGS__)), code, part)
