/* profdb history: a selection's cost, run by run. */
#include "cli.h"

static const struct profdb_option options[] = {
    {"limit", "N", "show the latest N runs; 0 shows all", .letter = 'n'},
    {0},
};

static int run(struct profdb_cli *cli)
{
    struct profdb_default_cut cut = {.limit = 50};
    return profdb_cli_ask(cli, profdb_report_history, profdb_cli_cut_query(cli, cut));
}

const struct profdb_command profdb_command_history = {
    .name = "history",
    .section = PROFDB_SECTION_COMPARE,
    .rank = 1,
    .summary = "the calls and cost of a selection, run by run",
    .arguments = "DB [SELECTOR]",
    .description =
        "Shows the selected calls' count and cost in each run, oldest first. Without a selector, "
        "shows each whole run. Runs that lack the latest run's metric are left out.",
    .examples = "profdb history app.pdb parse\n"
                "profdb history app.pdb parse --run branch=main --limit 100\n",
    .least_arguments = 1,
    .most_arguments = 2,
    .shared = PROFDB_OPTIONS_SCOPE | PROFDB_OPTIONS_OUTPUT,
    .options = options,
    .run = run,
};
