/* Building the programs in programs/ with the recorder, and reading what they recorded.
 *
 *     require_libdw(); // hooks record addresses, which only libdw can name
 *     build(fixture, &compilers[0], HOOKS, "jumps.c");
 *     assert_status(record(fixture, "./app simple"), 0);
 *     assert_calls(fixture, "main, .parse, ..fail");
 */
#pragma once

#include "recorder_toolchain.h"
#include "support/command.h"

#define HOOKS "-g -finstrument-functions"
#define MACROS "-g -DPROFDB_TRACE"
#define STATIC_RECORDER " -l:libprofdb-trace.a -Wl,--as-needed"
#define BOTH HOOKS " -DPROFDB_TRACE"

/* LeakSanitizer needs descriptors and privileges as a program ends. */
#define NO_LEAK_CHECK "ASAN_OPTIONS=detect_leaks=0 "

#define LATEST_RUN "run = (SELECT max(id) FROM run)"

struct compiler {
    const char *c;
    const char *cpp;
};

extern const struct compiler compilers[];

/* The folder of a recorder built for aarch64, if PROFDB_TEST_AARCH64 names one; else NULL. The
 * programs are then built for that processor, and "app" is a script that runs one under qemu. */
const char *emulated_recorder(void);

/* How many compilers this build can try. Leaving out gcc or clang is noted as a skip. */
size_t count_compilers(void);

/* Makes "app" in the scratch folder, unless `flags` has an -o. */
void build(struct fixture *fixture, const struct compiler *compiler, const char *flags,
           const char *source);

/* Builds with each compiler, without and with optimisation, and runs `check` on each result. */
void with_each_build(struct fixture *fixture, const char *flags, const char *source,
                     void (*check)(struct fixture *fixture));

/* Runs `profdb record` on a shell command line. */
struct outcome record(struct fixture *fixture, const char *command);

/* The latest run's calls in order, without parameter lists, and with a dot for each level. */
const char *calls_text(struct fixture *fixture);

#define assert_calls(fixture, calls) assert_string_equal(calls_text(fixture), calls)

/* Records a command that succeeds, and needs no repair. */
#define assert_records(fixture, command, calls)         \
    do {                                                \
        assert_status(record(fixture, command), 0);     \
        assert_calls(fixture, calls);                   \
        assert_string_equal(repairs_text(fixture), ""); \
    } while (0)
