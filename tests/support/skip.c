#include "support/skip.h"

#include "support/fixture.h"

#include <stdlib.h>

/* A case that skips in a loop would bury the message of its failure, so repeats are left out. */
static const char *last_reason;

void reset_skips(void)
{
    last_reason = NULL;
}

void skip_part(enum skip_cause cause, const char *reason)
{
    static const char *const names[] = {
        [SKIP_MISSING] = "missing", [SKIP_BUILD] = "build", [SKIP_SLOW] = "slow"};
    if (reason != last_reason)
        print_message("SKIP %s: %s\n", names[cause], reason);
    last_reason = reason;
}

void skip_case(enum skip_cause cause, const char *reason)
{
    reset_skips();
    skip_part(cause, reason);
    skip();
}

void require_libdw(void)
{
#if defined LIBDW_TURNED_OFF
    skip_case(SKIP_BUILD, "PROFDB_LIBDW is off");
#elif !defined PROFDB_HAVE_LIBDW
    skip_case(SKIP_MISSING, "libdw-dev is not installed");
#endif
}

void require_zstd(void)
{
#if defined ZSTD_TURNED_OFF
    skip_case(SKIP_BUILD, "PROFDB_ZSTD is off");
#elif !defined PROFDB_HAVE_ZSTD
    skip_case(SKIP_MISSING, "libzstd-dev is not installed");
#endif
}

void require_libarchive(void)
{
#if defined LIBARCHIVE_TURNED_OFF
    skip_case(SKIP_BUILD, "PROFDB_LIBARCHIVE is off");
#elif !defined PROFDB_HAVE_LIBARCHIVE
    skip_case(SKIP_MISSING, "libarchive-dev is not installed");
#endif
}

static bool is_thorough(void)
{
    return getenv("PROFDB_TEST_THOROUGH") != NULL;
}

void require_thorough(void)
{
    if (!is_thorough())
        skip_case(SKIP_SLOW, "the rest is slow; `make test-thorough` runs it");
}

int64_t sample_unless_thorough(int64_t sample, int64_t all)
{
    if (is_thorough() || sample >= all)
        return all;
    skip_part(SKIP_SLOW, "only a sample was tried; `make test-thorough` tries all");
    return sample;
}
