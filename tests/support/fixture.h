/* What most tests need: a scratch folder with a database in it, and ways to fill and read that.
 *
 *     static void sums_samples(void **state)
 *     {
 *         import_text(*state, "main;f 2\nmain;f 3\n");
 *         assert_totals(*state, "samples", "f -/5/5, main -/0/5");
 *     }
 *     const struct CMUnitTest tests[] = {FIXTURE_TEST(sums_samples)};
 *
 * Strings that these functions return last until the test ends.
 */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <profdb/profdb.h>

#include "base/array.h"
#include "support/skip.h"

#define DATA_DIR SOURCE_DIR "/tests/data"
#define FIXTURE_TEST(test) cmocka_unit_test_setup_teardown(test, fixture_setup, fixture_teardown)

struct fixture {
    const char *folder;
    const char *path;                     /* of the database */
    profdb *db;                           /* open for writing */
    struct profdb_import_options options; /* used by every import */
    PROFDB_ARRAY(char *) strings;
};

int fixture_setup(void **state);
int fixture_teardown(void **state);

PROFDB_PRINTF(2, 3) const char *format_text(struct fixture *fixture, const char *format, ...);

/* Writes a file in the scratch folder, and gives its path. */
const char *write_file(struct fixture *fixture, const char *name, const void *bytes, size_t length);

profdb_error *try_import_file(struct fixture *fixture, const char *path);
profdb_error *try_import_text(struct fixture *fixture, const char *text);
void import_file(struct fixture *fixture, const char *path);
void import_text(struct fixture *fixture, const char *text);

/* The rows of a query on a connection of its own, as "a|b, c|-": NULL is "-". */
const char *query_text(struct fixture *fixture, const char *sql);

/* The latest run's flat profile, as "NAME CALLS/SELF/TOTAL, ..." in order of name. */
const char *totals_text(struct fixture *fixture, const char *metric);

/* The latest run's repairs, as "COUNT x WHAT, ...". */
const char *repairs_text(struct fixture *fixture);

#define assert_query(fixture, sql, rows) assert_string_equal(query_text(fixture, sql), rows)
#define assert_totals(fixture, metric, rows) assert_string_equal(totals_text(fixture, metric), rows)
#define assert_ok(error) check_error(error, PROFDB_OK, "", __FILE__, __LINE__)
#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)

/* Checks the code and a part of the message, and frees the error. */
#define assert_fails(error, code, part) check_error(error, code, part, __FILE__, __LINE__)

void check_error(profdb_error *error, enum profdb_code code, const char *part, const char *file,
                 int line);
void check_contains(const char *text, const char *part, const char *file, int line);
