/* Opening the database, waiting for other processes, showing progress, and being interrupted. */
#include "cli.h"

#include <signal.h>
#include <time.h>

enum {
    SILENT_WAIT_MS = 300,
    MANY_CALLS = 1000000,
    FIRST_DRAW_MS = 250,
    REDRAW_MS = 100
};

static volatile sig_atomic_t caught;
static int64_t next_draw_ms;

static void note_signal(int number)
{
    caught = number;
}

/* From now on SIGINT, SIGTERM and SIGHUP are only noted, so that work can be undone; the process
 * dies of the signal once the command has returned. The same signal again kills at once. */
static void catch_interrupts(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    /* No SA_RESTART: a read from a silent pipe must come back, to be cancelled. */
    struct sigaction noting = {.sa_handler = note_signal, .sa_flags = (int)SA_RESETHAND}, before;
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (!sigaction(numbers[i], NULL, &before) && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &noting, NULL);
}

int profdb_cli_interrupted(void)
{
    return caught;
}

void profdb_cli_accept_interrupt(void)
{
    caught = 0;
}

static bool keep_waiting(void *context, int64_t waited_ms)
{
    static bool explained;
    const struct profdb_cli *cli = context;
    if (waited_ms >= SILENT_WAIT_MS && !explained) {
        profdb_cli_say("waiting for %s, which another process is using; Ctrl-C gives up",
                       cli->arguments[0]);
        explained = true;
    }
    return !caught;
}

int64_t profdb_cli_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

bool profdb_cli_progress_is_due(void)
{
    int64_t now = profdb_cli_now_ms();
    if (!next_draw_ms)
        next_draw_ms = now + FIRST_DRAW_MS;
    if (now < next_draw_ms)
        return false;
    next_draw_ms = now + REDRAW_MS;
    return true;
}

void profdb_cli_end_progress(void)
{
    profdb_cli_clear_status();
    next_draw_ms = INT64_MAX;
}

/* A question has a total only if it reads single calls, which format 1 must pack each time. */
static void suggest_upgrade(struct profdb_cli *cli, const struct profdb_progress *progress)
{
    if (cli->suggested_upgrade || progress->stage != PROFDB_STAGE_ANSWERING ||
        progress->total < MANY_CALLS || profdb_file_format(cli->db) > 1)
        return;
    cli->suggested_upgrade = true;
    profdb_cli_say("note: questions about single calls are slow in a file of format 1; run `profdb "
                   "upgrade %s` once to make them fast",
                   cli->arguments[0]);
}

bool profdb_cli_progress(void *context, const struct profdb_progress *progress)
{
    struct profdb_cli *cli = context;
    suggest_upgrade(cli, progress);
    if (!profdb_cli_progress_is_due())
        return !caught;
    if (progress->total)
        profdb_cli_status("%s: %d%%", cli->command->name,
                          (int)(100 * (double)progress->done / (double)progress->total));
    else
        profdb_cli_status("%s: working", cli->command->name);
    return !caught;
}

profdb_error *profdb_cli_open(struct profdb_cli *cli, enum profdb_mode mode)
{
    catch_interrupts();
    struct profdb_open_options options = {.size = sizeof options,
                                          .mode = mode,
                                          .on_wait = keep_waiting,
                                          .context = cli,
                                          .on_progress = profdb_cli_progress};
    return profdb_open(cli->arguments[0], &options, &cli->db);
}
