/* profdb repeats: what a cache would save. */
#include "cli.h"

const struct profdb_command profdb_command_repeats = {
    .name = "repeats",
    .section = PROFDB_SECTION_ASK,
    .rank = 9,
    .summary = "what a cache would save",
    .arguments = "DB [SELECTOR]",
    .description = "For each function with attributes, at or beneath the selected calls: how many "
                   "calls had the same attributes as an earlier one, and what those calls cost.",
    .examples = "profdb repeats app.pdb\n"
                "profdb repeats app.pdb lookup --within handle\n",
    .least_arguments = 1,
    .most_arguments = 2,
    .groups = PROFDB_CLI_TABLE,
    .cut = {PROFDB_FLAT_CUT},
    .run = profdb_cli_report,
};
