/* profdb explain: why some of the selected calls are slow. */
#include "cli.h"

const struct profdb_command profdb_command_explain = {
    .name = "explain",
    .section = PROFDB_SECTION_ASK,
    .rank = 7,
    .summary = "why some of the selected calls are slow",
    .arguments = "DB SELECTOR",
    .description = "Finds the conditions, on one or two keys, under which the selected calls cost "
                   "more. It tries their attributes, those of their callers, and their function, "
                   "thread and source. Calls that differ only by noise give no rows.",
    .examples = "profdb explain app.pdb handle\n"
                "profdb explain app.pdb handle --sum size\n",
    .least_arguments = 2,
    .most_arguments = 2,
    .groups = PROFDB_CLI_TABLE,
    .run = profdb_cli_report,
};
