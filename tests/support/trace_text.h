/* Trace event JSON written with single quotes, and the calls that it became. */
#pragma once

#include "support/fixture.h"

/* The text with each ' made a ". */
const char *double_quoted(struct fixture *fixture, const char *text);

static inline void import_trace(struct fixture *fixture, const char *text)
{
    import_text(fixture, double_quoted(fixture, text));
}

#define try_import_trace(fixture, text) try_import_text(fixture, double_quoted(fixture, text))

/* The latest run's calls in order of id, in microseconds from its origin. A dot marks each level,
 * and a lane other than the thread's own follows an @: "main 0-9, .f 1-3, g 2-12@1". */
const char *calls_text(struct fixture *fixture);

#define assert_calls(fixture, calls) assert_string_equal(calls_text(fixture), calls)
