/* Compiling and recording the test programs. */
#include "recorder/building.h"

#include <string.h>

const struct compiler compilers[] = {COMPILERS};

size_t count_compilers(void)
{
    if (SANITIZE[0])
        skip_part(SKIP_BUILD, "a sanitized recorder links only with the compiler that built it");
    else if (PROFDB_COUNT(compilers) < 2)
        skip_part(SKIP_MISSING, "g++ and clang are not both installed");
    return PROFDB_COUNT(compilers);
}

const char *emulated_recorder(void)
{
    return getenv("PROFDB_TEST_AARCH64");
}

static const char *compiler_command(struct fixture *fixture, const char *name)
{
    if (!emulated_recorder())
        return name;
    return format_text(
        fixture, strstr(name, "clang") ? "%s --target=aarch64-linux-gnu" : "aarch64-linux-gnu-%s",
        name);
}

static void wrap_in_emulator(struct fixture *fixture)
{
    assert_status(run_shell(fixture,
                            "mkdir -p aarch64 && mv app aarch64 && printf '%s\\n' '#!/bin/sh' "
                            "\"exec qemu-aarch64 -L /usr/aarch64-linux-gnu -0 '$PWD/app' \""
                            "\"'$PWD/aarch64/app' \"'\"$@\"' > app && chmod +x app"),
                  0);
}

void build(struct fixture *fixture, const struct compiler *compiler, const char *flags,
           const char *source)
{
    const char *recorder = emulated_recorder() ? emulated_recorder() : BUILD_DIR;
    const char *command = format_text(
        fixture,
        "%s -Wall -Wextra -Wconversion -Wshadow -Werror -D_GNU_SOURCE -pthread " SANITIZE
        " -I'%s/include' '%s/tests/recorder/programs/%s' %s %s -L'%s' -Wl,-rpath,'%s' "
        "-lprofdb-trace",
        compiler_command(fixture, strstr(source, ".cpp") ? compiler->cpp : compiler->c), SOURCE_DIR,
        SOURCE_DIR, source, strstr(flags, "-o ") ? "" : "-o app", flags, recorder, recorder);
    assert_status(run_shell(fixture, command), 0);
    if (emulated_recorder() && !strstr(flags, "-o "))
        wrap_in_emulator(fixture);
}

void with_each_build(struct fixture *fixture, const char *flags, const char *source,
                     void (*check)(struct fixture *fixture))
{
    for (size_t i = 0; i < count_compilers(); i++) {
        for (int level = 0; level <= 2; level += 2) {
            print_message("%s -O%d\n", compilers[i].c, level);
            build(fixture, &compilers[i], format_text(fixture, "-O%d %s", level, flags), source);
            check(fixture);
        }
    }
}

struct outcome record(struct fixture *fixture, const char *command)
{
    return run_shell(fixture,
                     format_text(fixture, "profdb record '%s' -- %s", fixture->path, command));
}

const char *calls_text(struct fixture *fixture)
{
    return query_text(fixture, "SELECT substr('..........', 1, depth) || "
                               "substr(function, 1, instr(function || '(', '(') - 1) "
                               "FROM calls WHERE " LATEST_RUN " ORDER BY id");
}
