/* Saying what a test leaves unchecked, and why. scripts/report-skips lists it after `make test`.
 *
 *     if (run_shell(fixture, "command -v uftrace").status != 0)
 *         skip_case(SKIP_MISSING, "uftrace is not installed");
 *
 * Use these instead of cmocka's skip() or an early return, which give no reason.
 */
#pragma once

#include <stdint.h>

enum skip_cause {
    SKIP_MISSING, /* installing a package would let it run, so CI fails on it */
    SKIP_BUILD,   /* this build's options rule it out, as a sanitizer may */
    SKIP_SLOW,    /* only `make test-thorough` runs it */
};

/* Ends the running case as skipped. */
void skip_case(enum skip_cause cause, const char *reason);

/* Notes that the running case goes on, but checks less than it could. It must use the fixture. */
void skip_part(enum skip_cause cause, const char *reason);

/* fixture_setup calls this as each case begins. */
void reset_skips(void);

/* Skips the case if the library was built without libdw, and so cannot name addresses. */
void require_libdw(void);

/* Likewise for the other optional libraries. */
void require_zstd(void);
void require_libarchive(void);

/* Skips the rest of the case unless `make test-thorough` runs it, which sets PROFDB_TEST_THOROUGH.
 */
void require_thorough(void);

/* Gives `all` under `make test-thorough`. Otherwise gives `sample`, and notes the part skipped. */
int64_t sample_unless_thorough(int64_t sample, int64_t all);
