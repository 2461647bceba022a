/* Showing a report: its default cut, its format, and what the terminal can take. */
#include "cli.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    USUAL_WIDTH = 80
};

/* The choices of --format are in the order of the enum. */
static enum profdb_layout chosen_layout(const struct profdb_cli *cli)
{
    int choice = profdb_cli_choice(cli, "format");
    return choice < 0 ? PROFDB_LAYOUT_TABLE : (enum profdb_layout)choice;
}

struct profdb_query profdb_cli_cut_query(struct profdb_cli *cli, struct profdb_default_cut cut)
{
    struct profdb_query query = profdb_cli_query(cli);
    if (chosen_layout(cli) != PROFDB_LAYOUT_TABLE || query.min || profdb_cli_value(cli, "depth") ||
        profdb_cli_value(cli, "limit"))
        return query;
    query.min = cut.min;
    query.depth = cut.depth;
    query.limit = cut.limit;
    if (cut.min)
        snprintf(cli->cut_note, sizeof cli->cut_note,
                 "cut below %s and at %" PRId64 " levels; --min 0.1%% shows more, --min 0 all",
                 cut.min, cut.depth);
    else
        snprintf(cli->cut_note, sizeof cli->cut_note, "cut to %" PRId64 "; --limit 0 shows all",
                 cut.limit);
    return query;
}

/* Output that goes through a pager is still read in the terminal that standard error is. */
static size_t table_width(void)
{
    const char *columns = getenv("COLUMNS");
    long width = columns ? strtol(columns, NULL, 10) : 0;
    if (width <= 0)
        width = profdb_cli_terminal_width(stdout);
    if (width <= 0)
        width = profdb_cli_terminal_width(stderr);
    return width > 0 ? (size_t)width : USUAL_WIDTH;
}

static bool wants_color(void)
{
    const char *refusal = getenv("NO_COLOR");
    return profdb_cli_has_escapes(stdout) && !(refusal && *refusal);
}

int profdb_cli_show(const struct profdb_cli *cli, profdb_result *result)
{
    const struct profdb_summary *summary = profdb_result_summary(result);
    bool wide = profdb_cli_value(cli, "wide") || !(cli->command->shared & PROFDB_OPTION_WIDE);
    struct profdb_render_options options = {
        .size = sizeof options,
        .layout = chosen_layout(cli),
        .width = wide ? 0 : table_width(),
        .color = wants_color(),
        .terminal = isatty(STDOUT_FILENO),
        .cut_note = *cli->cut_note ? cli->cut_note : NULL,
        .width_note = "fitted to the window; --wide shows every column and whole names",
    };
    profdb_error *err = profdb_render(result, &options, stdout);
    for (size_t i = 0; !err && options.layout == PROFDB_LAYOUT_CSV && i < summary->note_count; i++)
        profdb_cli_say("note: %s", summary->notes[i]);
    profdb_result_free(result);
    return err ? profdb_cli_fail(err) : PROFDB_EXIT_DONE;
}

int profdb_cli_ask(struct profdb_cli *cli, profdb_cli_question *report, struct profdb_query query)
{
    profdb_result *result;
    PROFDB_CLI_TRY(profdb_cli_open(cli, PROFDB_READ));
    PROFDB_CLI_TRY(report(cli->db, &query, &result));
    return profdb_cli_show(cli, result);
}
