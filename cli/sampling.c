/* How `record --sample` has perf profile a program that was not built for it. */
#include "cli.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define PARANOID "/proc/sys/kernel/perf_event_paranoid"

/* A timer needs no hardware counters, which virtual machines lack. Copying the stack lets perf
 * unwind programs that have no frame pointers. The odd rate avoids keeping step with a program. */
#define PERF_RECORD                                                                       \
    "perf", "record", "--quiet", "--no-buildid-cache", "--event=cpu-clock", "--freq=499", \
        "--call-graph=dwarf,16384", "--output"

/* Gives an errno. */
static int run_quietly(const char *const *words, int *status)
{
    pid_t pid;
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        posix_spawn_file_actions_addopen(&files, descriptor, "/dev/null", O_RDWR, 0);
    int failure = posix_spawnp(&pid, words[0], &files, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&files);
    while (!failure && waitpid(pid, status, 0) < 0 && errno == EINTR)
        continue;
    return failure;
}

static long paranoid_level(void)
{
    char text[16] = "";
    FILE *file = fopen(PARANOID, "re");
    if (!file)
        return 0;
    long level = fgets(text, sizeof text, file) ? strtol(text, NULL, 10) : 0;
    fclose(file);
    return level;
}

static bool is_program(const char *path)
{
    struct stat status;
    if (access(path, X_OK) || stat(path, &status))
        return false;
    errno = EACCES;
    return S_ISREG(status.st_mode);
}

bool profdb_cli_can_run(const char *program)
{
    if (strchr(program, '/'))
        return is_program(program);
    for (const char *folder = getenv("PATH"); folder; folder = strchr(folder, ':')) {
        char path[PATH_MAX];
        folder += *folder == ':';
        int length = (int)strcspn(folder, ":");
        snprintf(path, sizeof path, "%.*s%s%s", length, folder, length ? "/" : "", program);
        if (is_program(path))
            return true;
    }
    errno = ENOENT;
    return false;
}

bool profdb_cli_can_sample(void)
{
    int status = 0;
    int failure =
        run_quietly((const char *const[]){PERF_RECORD, "/dev/null", "--", "true", NULL}, &status);
    if (failure)
        profdb_cli_say("--sample needs perf, which cannot be run: %s; on Debian, install "
                       "linux-perf, and on Ubuntu, linux-tools-generic",
                       strerror(failure));
    else if (status && paranoid_level() > 2)
        profdb_cli_say(
            "the kernel forbids sampling, as kernel.perf_event_paranoid is %ld; allow it "
            "for your own programs with: sudo sysctl kernel.perf_event_paranoid=2",
            paranoid_level());
    else if (status)
        profdb_cli_say("perf cannot sample here; `perf record -e cpu-clock true` says why. A "
                       "container needs CAP_PERFMON, as with: docker run --cap-add PERFMON");
    return !failure && !status;
}

const char **profdb_cli_sampling_command(const char *path, const char *const *program)
{
    const char *start[] = {PERF_RECORD, path, "--"};
    size_t count = 1;
    while (program[count - 1])
        count++;
    const char **words = malloc(sizeof start + count * sizeof *words);
    if (words) {
        memcpy(words, start, sizeof start);
        memcpy(words + sizeof start / sizeof *start, program, count * sizeof *words);
    }
    return words;
}
