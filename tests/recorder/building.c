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

void build(struct fixture *fixture, const struct compiler *compiler, const char *flags,
           const char *source)
{
    const char *command = format_text(
        fixture,
        "%s -Wall -Wextra -Wconversion -Wshadow -Werror -D_GNU_SOURCE -pthread " SANITIZE
        " -I'%s/include' '%s/tests/recorder/programs/%s' %s %s -L'%s' -Wl,-rpath,'%s' "
        "-lprofdb-trace",
        strstr(source, ".cpp") ? compiler->cpp : compiler->c, SOURCE_DIR, SOURCE_DIR, source,
        strstr(flags, "-o ") ? "" : "-o app", flags, BUILD_DIR, BUILD_DIR);
    assert_status(run_shell(fixture, command), 0);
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
