/* profdb runs: what a database holds. */
#include "cli.h"

const struct profdb_command profdb_command_runs = {
    .name = "runs",
    .section = PROFDB_SECTION_MANAGE,
    .rank = 0,
    .summary = "list the runs in a database",
    .arguments = "DB",
    .description = "Lists the runs, oldest first. A run of kind 'calls' has every call, 'stacks' "
                   "has a cost for each stack, and 'graph' has one for each caller and callee. CSV "
                   "and JSON also give each run's source files.",
    .examples = "profdb runs app.pdb\n"
                "profdb runs app.pdb --run branch=main --format json\n",
    .least_arguments = 1,
    .most_arguments = 1,
    .groups = PROFDB_CLI_TABLE,
};
