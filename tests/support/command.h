/* Running the profdb command, or any other program, in a test's scratch folder.
 *
 *     struct outcome top = PROFDB_COMMAND(fixture, "top", fixture->path, "--format", "csv");
 *     assert_status(top, 0);
 *     assert_contains(top.out, "main,");
 */
#pragma once

#include "support/fixture.h"

#include <sys/types.h>
#include <unistd.h>

#define PROFDB_PROGRAM (BUILD_DIR "/profdb")
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define PROFDB_COMMAND(fixture, ...) run_program(fixture, WORDS(PROFDB_PROGRAM, __VA_ARGS__))
#define assert_status(outcome, status) check_status(outcome, status, __FILE__, __LINE__)

/* Polls, as the other process takes what time it takes. */
#define wait_until(condition)                      \
    for (int tries_ = 0; !(condition); tries_++) { \
        assert_in_range(tries_, 0, 6000);          \
        usleep(10000);                             \
    }

struct outcome {
    int status;      /* the exit status, or 128 plus the signal that killed it */
    const char *out; /* these two last until the test ends */
    const char *err;
};

struct process {
    pid_t pid;
    int input; /* the pipe to its standard input */
    int out;   /* files that hold what it has written */
    int err;
};

/* `words` ends with NULL; the first is looked up in PATH. Standard input is empty. */
struct outcome run_program(struct fixture *fixture, const char *const *words);

/* Runs a bash script, in which `profdb` is the command under test. */
struct outcome run_shell(struct fixture *fixture, const char *script);

/* The two halves of run_program, for tests that act in between. Finishing closes `input`. */
struct process start_program(struct fixture *fixture, const char *const *words);
struct outcome finish_program(struct fixture *fixture, struct process process);

/* All that has been written so far to a process's `out` or `err`. */
const char *captured_text(struct fixture *fixture, int file);

/* On a mismatch, fails with what the program wrote to standard error. */
void check_status(struct outcome outcome, int status, const char *file, int line);
