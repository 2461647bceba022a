/* profdb record: run a program that was built with the recorder, and import what it did. */
#include "cli.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define SUFFIX ".trace"

enum {
    MOST_STACKS_LISTED = 10
};

/* `held` signals are blocked, SIGCHLD among them. Gives an errno. */
static int wait_for(pid_t pid, const sigset_t *held, int *status)
{
    pid_t ended;
    while (!(ended = waitpid(pid, status, WNOHANG))) {
        siginfo_t info;
        int number = sigwaitinfo(held, &info);
        /* The terminal sends its keys to the program too. Other signals were meant for it. */
        if (number > 0 && number != SIGCHLD && (info.si_code != SI_KERNEL || number == SIGHUP))
            kill(pid, number);
    }
    int failure = ended < 0 ? errno : 0;
    /* One that came as the program ended must not stop the import. */
    while (sigtimedwait(held, NULL, &(struct timespec){0}) > 0)
        continue;
    return failure;
}

/* Runs the program, and outlives any signal that asks it to stop. Gives an errno. */
static int run_to_end(const char *const *words, int *status)
{
    static const int numbers[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGCHLD};
    sigset_t held, mask;
    sigemptyset(&held);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        sigaddset(&held, numbers[i]);
    sigprocmask(SIG_BLOCK, &held, &mask);
    signal(SIGCHLD, SIG_DFL); /* were it ignored, there would be no status to wait for */

    pid_t pid;
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int failure = posix_spawnp(&pid, words[0], NULL, &attributes, (char *const *)words, environ);
    posix_spawnattr_destroy(&attributes);
    if (!failure)
        failure = wait_for(pid, &held, status);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    return failure;
}

/* Makes an empty file beside the database, since the temporary folder may be in memory, and tells
 * the recorder of it. Gives its absolute path. */
static bool prepare_trace(const struct profdb_cli *cli, char path[PATH_MAX])
{
    char name[PATH_MAX + sizeof "-XXXXXX" SUFFIX];
    snprintf(name, sizeof name, "%s-XXXXXX" SUFFIX, cli->arguments[0]);
    int descriptor = mkstemps(name, sizeof SUFFIX - 1);
    if (descriptor < 0)
        return false;
    close(descriptor);
    char setting[1 + PATH_MAX];
    if (realpath(name, path) && snprintf(setting, sizeof setting, "+%s", path) > 0 &&
        setenv("PROFDB_TRACE", setting, true) == 0 &&
        (!profdb_cli_value(cli, "cpu") || setenv("PROFDB_TRACE_CPU", "1", true) == 0))
        return true;
    int saved = errno;
    unlink(name);
    errno = saved;
    return false;
}

/* The first page is only a header. */
static bool has_records(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_size > getpagesize();
}

static void explain_building(const char *program)
{
    profdb_cli_say("%s recorded nothing; build it with the recorder, in either way:", program);
    fputs("  every function:  cc -g -finstrument-functions app.c -lprofdb-trace\n"
          "  chosen ones:     cc -g -DPROFDB_TRACE app.c -lprofdb-trace\n"
          "                   with PROFDB_TRACE_FUNCTION() from <profdb/trace.h> in each\n"
          "  with -flto, put -Wl,--no-as-needed before -lprofdb-trace\n",
          stderr);
}

static void report_status(const char *program, int status)
{
    if (WIFSIGNALED(status))
        profdb_cli_say("%s was killed by signal %d (%s)", program, WTERMSIG(status),
                       strsignal(WTERMSIG(status)));
    else
        profdb_cli_say("%s exited with status %d", program, WEXITSTATUS(status));
}

/* The importer marks the innermost call of each thread that died. */
static void list_last_stacks(const struct profdb_cli *cli)
{
    struct profdb_query query = {
        .size = sizeof query, .selector = "unfinished=true", .limit = MOST_STACKS_LISTED};
    profdb_result *result = NULL;
    const struct profdb_row *row;
    profdb_error *err = profdb_report_calls(cli->db, &query, &result);
    while (!err && !(err = profdb_result_next(result, &row)) && row) {
        if (row->others)
            profdb_cli_say("for every thread: profdb calls %s unfinished=true", cli->arguments[0]);
        else
            profdb_cli_say(
                "a thread stopped in %s; see its stack with: profdb backtrace %s %" PRId64,
                row->name, cli->arguments[0], row->id);
    }
    profdb_result_free(result);
    profdb_error_free(err); /* no call was open; or else the run is stored all the same */
}

/* A bad database should be refused before a long run, and a new one made only after it. */
static profdb_error *check_database(const char *path)
{
    struct stat status;
    if (stat(path, &status) || (S_ISREG(status.st_mode) && !status.st_size))
        return NULL;
    profdb *db = NULL;
    struct profdb_open_options options = {.size = sizeof options, .mode = PROFDB_WRITE};
    profdb_error *err = profdb_open(path, &options, &db);
    profdb_close(db);
    return err;
}

static int import_trace(struct profdb_cli *cli, const char *trace, const char *program, int status)
{
    if (!has_records(trace)) {
        unlink(trace);
        explain_building(program);
        return PROFDB_EXIT_FAILED;
    }
    int outcome =
        profdb_cli_import(cli, (const char *const[]){trace, NULL}, basename(program),
                          WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
    if (outcome == PROFDB_EXIT_DONE)
        unlink(trace);
    else
        profdb_cli_say("the recording is kept; import it with: profdb import %s %s",
                       cli->arguments[0], trace);
    return outcome;
}

static int run(struct profdb_cli *cli)
{
    const char *program = cli->arguments[1];
    PROFDB_CLI_TRY(check_database(cli->arguments[0]));
    char trace[PATH_MAX];
    if (!prepare_trace(cli, trace)) {
        profdb_cli_say("cannot make a file beside %s: %s", cli->arguments[0], strerror(errno));
        return PROFDB_EXIT_FAILED;
    }
    int status = 0, failure = run_to_end(cli->arguments + 1, &status);
    if (failure) {
        unlink(trace);
        profdb_cli_say("cannot run %s: %s%s", program, strerror(failure),
                       !strchr(program, '/') && access(program, X_OK) == 0
                           ? "; put ./ before the name of a program in this folder"
                           : "");
        return PROFDB_EXIT_FAILED;
    }
    report_status(program, status);
    int outcome = import_trace(cli, trace, program, status);
    if (outcome != PROFDB_EXIT_DONE)
        return outcome;
    fflush(stdout);
    if (!status)
        return PROFDB_EXIT_DONE;
    list_last_stacks(cli); /* whatever the status: a script may have run the program that died */
    return PROFDB_EXIT_FAILED;
}

const struct profdb_command profdb_command_record = {
    .name = "record",
    .section = PROFDB_SECTION_COLLECT,
    .summary = "run a C or C++ program, and add its calls to a database",
    .arguments = "DB -- PROGRAM [ARGUMENT...]",
    .description =
        "Runs PROGRAM, and adds its calls and those of its child processes to DB as one new run. "
        "Link the program with -lprofdb-trace. Compile it with -g -finstrument-functions to record "
        "every function, or with -DPROFDB_TRACE to use the macros of <profdb/trace.h>, or with "
        "both.\n\n"
        "A program that crashes, or is stopped with Ctrl-C, is imported all the same, and the "
        "command that shows its last stack is printed. If the import fails, the recording is kept "
        "beside DB. The exit status is 1 if the program or the import failed.",
    .examples = "profdb record app.pdb -- ./app input.txt\n"
                "profdb record app.pdb --cpu --name nightly -- make test\n",
    .least_arguments = 2,
    .runs_program = true,
    .groups = PROFDB_CLI_NEW_RUN,
    .options =
        (const struct profdb_option[]){
            {"cpu", PROFDB_OPTION_FLAG,
             .help = "also record each call's thread CPU time, which costs more"},
            {0}},
    .run = run,
};
