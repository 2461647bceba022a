/* profdb top: the flat profile. */
#include "cli.h"

const struct profdb_command profdb_command_top = {
    .name = "top",
    .section = PROFDB_SECTION_ASK,
    .rank = 0,
    .summary = "each function's calls, self cost and total cost",
    .arguments = "DB [SELECTOR]",
    .description = "Lists each function in the selected calls and beneath them, by falling self "
                   "cost. Self is the cost in the function itself; total adds what it calls, and "
                   "counts recursion once. Outermost calls are those that are not recursive.",
    .examples = "profdb top app.pdb\n"
                "profdb top app.pdb parse --sort total\n"
                "profdb top app.pdb --by library --format json\n",
    .least_arguments = 1,
    .most_arguments = 2,
    .groups = PROFDB_CLI_TABLE,
    .cut = {PROFDB_FLAT_CUT},
};
