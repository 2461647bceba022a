/* Opening the database, waiting for other processes, and being interrupted. */
#include "cli.h"

#include <signal.h>

enum {
    SILENT_WAIT_MS = 300
};

static volatile sig_atomic_t caught;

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

profdb_error *profdb_cli_open(struct profdb_cli *cli, enum profdb_mode mode)
{
    if (mode != PROFDB_READ)
        catch_interrupts();
    struct profdb_open_options options = {
        .size = sizeof options, .mode = mode, .on_wait = keep_waiting, .context = cli};
    return profdb_open(cli->arguments[0], &options, &cli->db);
}
