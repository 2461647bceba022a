/* profdb record: run a program with the recorder, or under perf, and import what it did. */
#include "cli.h"
#include "handover.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define SUFFIX ".trace"

enum {
    MOST_STACKS_LISTED = 10,
    POLL_MS = 20,
    /* A process that outlives the program gets this long to start recording, as after an exec. */
    GRACE_MS = 1000,
    LEAST_HOLE = 128 << 20,
    BYTES_IN_A_STAT_BLOCK = 512,
};

struct recording {
    char path[PATH_MAX];
    struct profdb_cli_handover handover;
    int descriptor;   /* of the trace, for programs that may not open it */
    bool sampled;     /* perf writes the file, and not the recorder */
    sigset_t held;    /* the signals that are blocked, SIGCHLD among them */
    bool interrupted; /* one of the others came */
    int status;       /* the program's */
};

/* A process that has no descriptor of the trace can write only within its length. So if the
 * recorder has begun the file with a hole, this keeps one ahead. Unlike ftruncate, it never
 * shortens it. */
static void keep_hole_ahead(const char *path)
{
    struct stat status;
    struct rlimit limit;
    if (stat(path, &status) || status.st_size < LEAST_HOLE || getrlimit(RLIMIT_FSIZE, &limit))
        return;
    off_t used = status.st_blocks * BYTES_IN_A_STAT_BLOCK, wanted = used + 2 * (off_t)LEAST_HOLE;
    if (used >= status.st_size || used + LEAST_HOLE < status.st_size ||
        (rlim_t)wanted >= limit.rlim_cur)
        return;
    int descriptor = open(path, O_WRONLY | O_CLOEXEC);
    posix_fallocate(descriptor, wanted, 1);
    close(descriptor);
}

/* Waits briefly, and gives any signal that asks to stop, or 0. */
static int wait_briefly(const struct recording *recording, siginfo_t *info)
{
    keep_hole_ahead(recording->path);
    profdb_cli_handover_serve(&recording->handover, recording->path);
    int number =
        sigtimedwait(&recording->held, info, &(struct timespec){.tv_nsec = POLL_MS * 1000000L});
    return number < 0 || number == SIGCHLD ? 0 : number;
}

/* Gives an errno. */
static int wait_for_program(struct recording *recording, pid_t pid)
{
    for (;;) {
        int status;
        pid_t ended = waitpid(-1, &status, WNOHANG);
        if (ended < 0)
            return errno;
        if (ended == pid) {
            recording->status = status;
            return 0;
        }
        siginfo_t info;
        int number = ended ? 0 : wait_briefly(recording, &info);
        if (!number)
            continue;
        recording->interrupted = true;
        /* The terminal sends its keys to the program too. Other signals were meant for it. */
        if (info.si_code != SI_KERNEL || number == SIGHUP)
            kill(pid, number);
    }
}

/* Orphans become this process's children, so none is missed. */
static bool has_descendants(void)
{
    pid_t ended;
    while ((ended = waitpid(-1, NULL, WNOHANG)) > 0)
        continue;
    return !ended;
}

/* Each process that records holds a lock on the trace. */
static bool is_being_recorded(const char *path)
{
    struct flock lock = {.l_type = F_WRLCK};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    bool locked = fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(descriptor);
    return locked;
}

/* After a signal that was meant to stop the program, the others get only the grace to follow it. */
static void wait_for_others(struct recording *recording, const char *program)
{
    bool said = false;
    for (int64_t until = profdb_cli_now_ms() + GRACE_MS;
         has_descendants() && profdb_cli_now_ms() < until;) {
        if (wait_briefly(recording, NULL))
            return;
        if (recording->interrupted || !is_being_recorded(recording->path))
            continue;
        until = profdb_cli_now_ms() + GRACE_MS;
        if (!said)
            profdb_cli_say("waiting for processes of %s that are still recording; press Ctrl-C to "
                           "import what there is",
                           program);
        said = true;
    }
}

static void report_status(const char *program, int status)
{
    if (WIFSIGNALED(status))
        profdb_cli_say("%s was killed by signal %d (%s)", program, WTERMSIG(status),
                       strsignal(WTERMSIG(status)));
    else
        profdb_cli_say("%s exited with status %d", program, WEXITSTATUS(status));
}

/* Runs the program, and outlives any signal that asks it to stop. Gives an errno. */
static int run_to_end(struct recording *recording, const char *program, const char *const *words)
{
    static const int numbers[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGCHLD};
    sigset_t mask;
    sigemptyset(&recording->held);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        sigaddset(&recording->held, numbers[i]);
    sigprocmask(SIG_BLOCK, &recording->held, &mask);
    signal(SIGCHLD, SIG_DFL); /* were it ignored, there would be no status to wait for */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    profdb_cli_handover_open(&recording->handover);

    pid_t pid;
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int failure = posix_spawnp(&pid, words[0], NULL, &attributes, (char *const *)words, environ);
    posix_spawnattr_destroy(&attributes);
    close(recording->descriptor);
    if (!failure)
        failure = wait_for_program(recording, pid);
    if (!failure) {
        report_status(program, recording->status);
        wait_for_others(recording, program);
    }
    close(recording->handover.listener);
    /* One that came as the program ended must not stop the import. */
    while (sigtimedwait(&recording->held, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &mask, NULL);
    return failure;
}

static bool tell_recorder(const struct profdb_cli *cli, const struct recording *recording)
{
    struct stat status;
    char setting[1 + PATH_MAX], temporary[48 + PATH_MAX];
    if (fstat(recording->descriptor, &status))
        return false;
    snprintf(setting, sizeof setting, "+%s", recording->path);
    snprintf(temporary, sizeof temporary, "%d:%ju:%s", recording->descriptor,
             (uintmax_t)status.st_ino, recording->path);
    return setenv("PROFDB_TRACE", setting, true) == 0 &&
           setenv("PROFDB_TRACE_TEMPORARY", temporary, true) == 0 &&
           (!profdb_cli_value(cli, "cpu") || setenv("PROFDB_TRACE_CPU", "1", true) == 0);
}

/* Makes an empty file beside the database, since the temporary folder may be in memory. */
static bool prepare_trace(const struct profdb_cli *cli, struct recording *recording)
{
    char name[PATH_MAX + sizeof "-XXXXXX" SUFFIX];
    snprintf(name, sizeof name, "%s-XXXXXX" SUFFIX, cli->arguments[0]);
    int descriptor = mkstemps(name, sizeof SUFFIX - 1);
    if (descriptor < 0)
        return false;
    /* A high number leaves the program's own descriptors the numbers that they would have had. */
    if (!recording->sampled)
        recording->descriptor = fcntl(descriptor, F_DUPFD, MIN(100, getdtablesize() - 1));
    close(descriptor);
    if (realpath(name, recording->path) && (recording->sampled || tell_recorder(cli, recording)))
        return true;
    int saved = errno;
    unlink(name);
    errno = saved;
    return false;
}

/* Reads a time such as "2.5us". */
static bool read_time(const char *text, int64_t *ns)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"ns", 1}, {"us", 1e3}, {"µs", 1e3}, {"ms", 1e6}, {"s", 1e9}};
    char *unit;
    double number = strtod(text, &unit);
    for (size_t i = 0; unit != text && i < sizeof units / sizeof *units; i++) {
        double value = number * units[i].ns;
        if (strcmp(unit + strspn(unit, " "), units[i].name) == 0 && value >= 0 && value < 1e18) {
            *ns = (int64_t)(value + 0.5);
            return true;
        }
    }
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
          "  with -flto, put -Wl,--no-as-needed before -lprofdb-trace\n"
          "or profile it as it is, with --sample\n",
          stderr);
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

static int import_trace(struct profdb_cli *cli, const struct recording *recording,
                        struct profdb_import_options options)
{
    const char *trace = recording->path, *program = cli->arguments[1];
    if (!recording->sampled)
        PROFDB_CLI_TRY(profdb_recording_end(trace));
    if (!recording->sampled && !has_records(trace)) {
        unlink(trace);
        explain_building(program);
        return PROFDB_EXIT_FAILED;
    }
    int status = recording->status;
    options.name = basename(program);
    options.exit_status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    bool is_filtered =
        (options.only && *options.only) || (options.skip && *options.skip) || options.min;
    int outcome = profdb_cli_import(cli, (const char *const[]){trace, NULL}, options);
    bool is_useless = recording->sampled && cli->input_was_bad && !profdb_cli_value(cli, "strict");
    if (outcome == PROFDB_EXIT_DONE || is_useless)
        unlink(trace);
    else
        profdb_cli_say("the recording is kept; %s with: profdb import %s %s",
                       is_filtered ? "import takes no filter, but stores every call" : "import it",
                       cli->arguments[0], trace);
    return outcome;
}

static int cannot_run(const char *program, int failure)
{
    profdb_cli_say("cannot run %s: %s%s", program, strerror(failure),
                   !strchr(program, '/') && access(program, X_OK) == 0
                       ? "; put ./ before the name of a program in this folder"
                       : "");
    return PROFDB_EXIT_FAILED;
}

/* Gives an errno. */
static int run_program(struct recording *recording, const char *const *words)
{
    if (!recording->sampled)
        return run_to_end(recording, words[0], words);
    if (!profdb_cli_can_run(words[0]))
        return errno;
    const char **under_perf = profdb_cli_sampling_command(recording->path, words);
    int failure = under_perf ? run_to_end(recording, words[0], under_perf) : ENOMEM;
    free(under_perf);
    return failure;
}

static int run(struct profdb_cli *cli)
{
    const char *program = cli->arguments[1];
    const char *min = profdb_cli_value(cli, "min");
    struct profdb_import_options options = {.only = profdb_cli_values(cli, "only"),
                                            .skip = profdb_cli_values(cli, "skip")};
    if (min && !read_time(min, &options.min))
        return profdb_cli_misuse(cli, "--min takes a time with its unit, such as 10us, not '%s'",
                                 min);
    struct recording recording = {
        .handover.listener = -1, .descriptor = -1, .sampled = profdb_cli_value(cli, "sample")};
    if (recording.sampled && (min || profdb_cli_value(cli, "only") ||
                              profdb_cli_value(cli, "skip") || profdb_cli_value(cli, "cpu")))
        return profdb_cli_misuse(cli, "--cpu, --only, --skip and --min are for recorded calls, "
                                      "which --sample has none of");
    PROFDB_CLI_TRY(check_database(cli->arguments[0]));
    if (recording.sampled && !profdb_cli_can_sample())
        return PROFDB_EXIT_FAILED;
    if (!prepare_trace(cli, &recording)) {
        profdb_cli_say("cannot make a file beside %s: %s", cli->arguments[0], strerror(errno));
        return PROFDB_EXIT_FAILED;
    }
    int failure = run_program(&recording, cli->arguments + 1);
    if (failure) {
        unlink(recording.path);
        return cannot_run(program, failure);
    }
    int outcome = import_trace(cli, &recording, options);
    if (outcome != PROFDB_EXIT_DONE)
        return outcome;
    fflush(stdout);
    if (!recording.status)
        return PROFDB_EXIT_DONE;
    list_last_stacks(cli); /* whatever the status: a script may have run the program that died */
    return PROFDB_EXIT_FAILED;
}

const struct profdb_command profdb_command_record = {
    .name = "record",
    .section = PROFDB_SECTION_COLLECT,
    .summary = "run a program, and add its calls or samples to a database",
    .arguments = "DB -- PROGRAM [ARGUMENT...]",
    .description =
        "Runs PROGRAM, and adds its calls and those of its child processes to DB as one new run. "
        "Link the program with -lprofdb-trace. Compile it with -g -finstrument-functions to record "
        "every function, or with -DPROFDB_TRACE to use the macros of <profdb/trace.h>, or with "
        "both. With --sample, any program is profiled as it is, through perf, until it ends.\n\n"
        "It waits for processes that are still recording when PROGRAM ends, such as a daemon; "
        "Ctrl-C imports what there is. A program that crashes, or is stopped with Ctrl-C, is "
        "imported all the same, and the "
        "command that shows its last stack is printed. If the import fails, the recording is kept "
        "beside DB. The exit status is 1 if the program or the import failed.",
    .examples = "profdb record app.pdb -- ./app input.txt\n"
                "profdb record app.pdb --sample -- ./any-program\n"
                "profdb record app.pdb --cpu --name nightly -- make test\n"
                "profdb record app.pdb --skip 'std::*' --min 1us -- ./app\n",
    .least_arguments = 2,
    .runs_program = true,
    .groups = PROFDB_CLI_NEW_RUN,
    .options =
        (const struct profdb_option[]){
            {"sample", PROFDB_OPTION_FLAG,
             .help = "sample stacks with perf, which needs no rebuild"},
            {"cpu", PROFDB_OPTION_FLAG,
             .help = "also record each call's thread CPU time, which costs more"},
            {"only", PROFDB_OPTION_LIST, "GLOB", .help = "keep only the functions that match"},
            {"skip", PROFDB_OPTION_LIST, "GLOB", .help = "leave out the functions that match"},
            {"min", PROFDB_OPTION_TEXT, "TIME",
             .help = "leave out shorter calls that have no attributes"},
            {0}},
    .run = run,
};
