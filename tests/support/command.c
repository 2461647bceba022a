#include "support/command.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

struct process start_program(struct fixture *fixture, const char *const *words)
{
    int input[2];
    assert_int_equal(pipe2(input, O_CLOEXEC), 0);
    struct process process = {.input = input[1],
                              .out = memfd_create("out", MFD_CLOEXEC),
                              .err = memfd_create("err", MFD_CLOEXEC)};
    assert_true(process.out >= 0 && process.err >= 0);
    process.pid = fork();
    assert_true(process.pid >= 0);
    if (!process.pid) {
        /* The surroundings of whoever runs the tests must not change the output. */
        unsetenv("COLUMNS");
        unsetenv("NO_COLOR");
        signal(SIGINT, SIG_DFL);
        if (dup2(input[0], STDIN_FILENO) >= 0 && dup2(process.out, STDOUT_FILENO) >= 0 &&
            dup2(process.err, STDERR_FILENO) >= 0 && !chdir(fixture->folder))
            execvp(words[0], (char *const *)words);
        perror(words[0]);
        _exit(127);
    }
    close(input[0]);
    return process;
}

const char *captured_text(struct fixture *fixture, int file)
{
    struct stat status;
    assert_int_equal(fstat(file, &status), 0);
    char *text = calloc((size_t)status.st_size + 1, 1);
    assert_non_null(text);
    assert_ok(PROFDB_PUSH(&fixture->strings, text));
    assert_int_equal(pread(file, text, (size_t)status.st_size, 0), status.st_size);
    return text;
}

struct outcome finish_program(struct fixture *fixture, struct process process)
{
    int status;
    close(process.input);
    assert_int_equal(waitpid(process.pid, &status, 0), process.pid);
    struct outcome outcome = {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                              captured_text(fixture, process.out),
                              captured_text(fixture, process.err)};
    close(process.out);
    close(process.err);
    return outcome;
}

struct outcome run_program(struct fixture *fixture, const char *const *words)
{
    return finish_program(fixture, start_program(fixture, words));
}

struct outcome run_shell(struct fixture *fixture, const char *script)
{
    return run_program(
        fixture, WORDS("bash", "-c", format_text(fixture, "PATH=$0:$PATH\n%s", script), BUILD_DIR));
}

void check_status(struct outcome outcome, int status, const char *file, int line)
{
    if (outcome.status == status)
        return;
    print_error("exit status %d, not %d, after:\n%s", outcome.status, status, outcome.err);
    _fail(file, line);
}
