/* profdb calls: single calls, slowest first. */
#include "cli.h"

const struct profdb_command profdb_command_calls = {
    .name = "calls",
    .section = PROFDB_SECTION_ASK,
    .rank = 4,
    .summary = "single calls, slowest first, with their attributes",
    .arguments = "DB [SELECTOR]",
    .description = "Lists the selected calls one by one, slowest first, with their attributes. "
                   "Give an id to 'profdb backtrace' to see where that call was made.",
    .examples = "profdb calls app.pdb parse\n"
                "profdb calls app.pdb 'duration>5ms' --format csv\n",
    .least_arguments = 1,
    .most_arguments = 2,
    .groups = PROFDB_CLI_TABLE,
    .cut = {PROFDB_FLAT_CUT},
};
