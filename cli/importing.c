/* Running an import for a person: its progress, its repairs and its summary. */
#include "cli.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

enum {
    FIRST_DRAW_MS = 250, /* a quick import shows no progress */
    REDRAW_MS = 100,
    BAR_CELLS = 20
};

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void draw_progress(const struct profdb_progress *progress)
{
    bool reading = progress->stage == PROFDB_STAGE_READING;
    char bar[BAR_CELLS * sizeof "█" + 16] = "", *end = bar;
    if (progress->total > 0 && progress->done <= progress->total) {
        double share = (double)progress->done / (double)progress->total;
        for (int cell = 0; cell < BAR_CELLS; cell++)
            end = stpcpy(end, cell + 1 <= share * BAR_CELLS ? "█" : "░");
        snprintf(end, 16, " %3d%%  ", (int)(share * 100));
    }
    const char *path = progress->path ? progress->path : "";
    profdb_cli_status("%s %s%.1f %s  %s", reading ? "Reading" : "Storing", bar,
                      (double)progress->done / 1e6, reading ? "MB" : "million",
                      strcmp(path, "-") ? basename(path) : "standard input");
}

static bool show_progress(void *context, const struct profdb_progress *progress)
{
    int64_t *next_draw_ms = context, now = now_ms();
    if (now >= *next_draw_ms) {
        draw_progress(progress);
        *next_draw_ms = now + REDRAW_MS;
    }
    return !profdb_cli_interrupted();
}

static void show_repair(void *context, const struct profdb_repair *repair)
{
    (void)context;
    profdb_cli_say("%s: %" PRId64 " x %s", repair->routine ? "note" : "warning", repair->count,
                   repair->what);
}

int profdb_cli_import(struct profdb_cli *cli, const char *const *paths, const char *name)
{
    int64_t next_draw_ms = now_ms() + FIRST_DRAW_MS, run;
    const char *given_name = profdb_cli_value(cli, "name");
    struct profdb_import_options options = {
        .size = sizeof options,
        .name = given_name ? given_name : name,
        .labels = profdb_cli_values(cli, "label"),
        .format = profdb_cli_value(cli, "input-format"),
        .executable = profdb_cli_value(cli, "exe"),
        .time_unit = profdb_cli_value(cli, "time-unit"),
        .strict = profdb_cli_value(cli, "strict"),
        .on_progress = show_progress,
        .on_repair = show_repair,
        .context = &next_draw_ms,
    };
    if (!cli->db)
        PROFDB_CLI_TRY(profdb_cli_open(cli, PROFDB_CREATE));
    PROFDB_CLI_TRY(profdb_import(cli->db, paths, &options, &run));
    profdb_cli_print("Imported run %" PRId64 " into %s", run, cli->arguments[0]);
    return PROFDB_EXIT_DONE;
}
