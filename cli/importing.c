/* Running an import for a person: its progress, its repairs and its summary. */
#include "cli.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

enum {
    BAR_CELLS = 20
};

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
    (void)context;
    if (profdb_cli_progress_is_due())
        draw_progress(progress);
    return !profdb_cli_interrupted();
}

static void show_repair(void *context, const struct profdb_repair *repair)
{
    (void)context;
    profdb_cli_say("%s: %" PRId64 " x %s", repair->routine ? "note" : "warning", repair->count,
                   repair->what);
}

static void count_copy(void *context, int64_t run)
{
    (void)run;
    ++*(int64_t *)context;
}

static const char *spell_count(char *text, size_t size, int64_t count, const char *noun)
{
    char digits[24], grouped[32], *end = grouped;
    int length = snprintf(digits, sizeof digits, "%" PRId64, count);
    for (int i = 0; i <= length; i++) {
        if (i && i < length && (length - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits[i];
    }
    snprintf(text, size, "%s %s%s", grouped, noun, count == 1 ? "" : "s");
    return text;
}

static void describe_run(const profdb_result *runs, const struct profdb_row *run,
                         int64_t elapsed_ms)
{
    char calls[48], threads[48];
    const char *kind = profdb_result_value(runs, "kind").text;
    const char *metrics = profdb_result_value(runs, "metrics").text;
    profdb_cli_print(
        "Imported run %" PRId64 " (%s): %s in %s, measuring %s; took %.1f s", run->id, run->name,
        run->calls != PROFDB_UNKNOWN ? spell_count(calls, sizeof calls, run->calls, "call")
        : !strcmp(kind, "graph")     ? "a call graph"
                                     : kind,
        spell_count(threads, sizeof threads, profdb_result_value(runs, "threads").integer,
                    "thread"),
        metrics ? metrics : "nothing", (double)elapsed_ms / 1000);
}

/* The run is safely stored by now, so failing to read it back must not look like a failed import.
 */
static void print_summary(const struct profdb_cli *cli, int64_t run, int64_t elapsed_ms)
{
    char id[32];
    snprintf(id, sizeof id, "id:%" PRId64, run);
    profdb_result *runs = NULL;
    const struct profdb_row *row = NULL;
    profdb_error *err = profdb_report_runs(cli->db, id, &runs);
    if (!err)
        err = profdb_result_next(runs, &row);
    if (row)
        describe_run(runs, row, elapsed_ms);
    else
        profdb_cli_print("Imported run %" PRId64, run);
    profdb_error_free(err);
    profdb_result_free(runs);
}

int profdb_cli_import(struct profdb_cli *cli, const char *const *paths,
                      struct profdb_import_options options)
{
    int64_t start_ms = profdb_cli_now_ms(), run, copied = 0;
    const char *given_name = profdb_cli_value(cli, "name");
    options.size = sizeof options;
    options.name = given_name ? given_name : options.name;
    options.labels = profdb_cli_values(cli, "label");
    options.format = profdb_cli_value(cli, "input-format");
    options.executable = profdb_cli_value(cli, "exe");
    options.time_unit = profdb_cli_value(cli, "time-unit");
    options.strict = profdb_cli_value(cli, "strict");
    options.on_progress = show_progress;
    options.on_repair = show_repair;
    options.on_copy = count_copy;
    options.context = &copied;
    if (!cli->db)
        PROFDB_CLI_TRY(profdb_cli_open(cli, PROFDB_CREATE));
    profdb_error *err = profdb_import(cli->db, paths, &options, &run);
    cli->input_was_bad = profdb_error_code(err) == PROFDB_ERROR_INPUT;
    PROFDB_CLI_TRY(err);
    int64_t elapsed_ms = profdb_cli_now_ms() - start_ms;
    if (copied > 1)
        profdb_cli_print("Imported %" PRId64 " runs, as runs %" PRId64 " to %" PRId64
                         "; took %.1f s",
                         copied, run - copied + 1, run, (double)elapsed_ms / 1000);
    else
        print_summary(cli, run, elapsed_ms);
    return PROFDB_EXIT_DONE;
}
