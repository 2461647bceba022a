/* profdb history: a selection's cost, run by run. */
#include "cli.h"

const struct profdb_command profdb_command_history = {
    .name = "history",
    .section = PROFDB_SECTION_COMPARE,
    .rank = 1,
    .summary = "the calls and cost of a selection, run by run",
    .arguments = "DB [SELECTOR]",
    .description =
        "Shows the selected calls' count and cost in each run, oldest first. Without a selector, "
        "shows each whole run. Runs that lack the latest run's metric are left out, and --limit "
        "keeps the latest.",
    .examples = "profdb history app.pdb parse\n"
                "profdb history app.pdb parse --run branch=main --limit 100\n",
    .least_arguments = 1,
    .most_arguments = 2,
    .groups = PROFDB_CLI_TABLE,
    .cut = {.limit = 50},
};
