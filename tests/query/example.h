/* The worked example of docs/reports.md, in nanoseconds. */
#pragma once

#include "support/reports.h"

#define EXAMPLE_TEST(test) cmocka_unit_test_setup_teardown(test, example_setup, fixture_teardown)

static inline int example_setup(void **state)
{
    int status = fixture_setup(state);
    if (!status)
        import_file(*state, DATA_DIR "/query/example.json");
    return status;
}
