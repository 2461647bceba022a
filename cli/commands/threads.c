/* profdb threads: the threads of a run. */
#include "cli.h"

const struct profdb_command profdb_command_threads = {
    .name = "threads",
    .section = PROFDB_SECTION_MANAGE,
    .summary = "list a run's threads",
    .arguments = "DB",
    .description = "Lists the names and ids that --thread takes, each with its number of calls.",
    .examples = "profdb threads app.pdb\n"
                "profdb threads app.pdb --run 3\n",
    .least_arguments = 1,
    .most_arguments = 1,
    .groups = PROFDB_CLI_TABLE,
};
