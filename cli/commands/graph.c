/* profdb graph: each function between its callers and its callees. */
#include "cli.h"

const struct profdb_command profdb_command_graph = {
    .name = "graph",
    .section = PROFDB_SECTION_ASK,
    .rank = 6,
    .summary = "each function between its callers and callees, as gprof shows it",
    .arguments = "DB [SELECTOR]",
    .description = "Shows an entry for each function, with its direct callers above and its "
                   "callees below. A caller's row has the function's cost in the calls from there, "
                   "and a callee's row has the callee's cost in the calls from this function.\n\n"
                   "Calls of \"3/291\" are 3 of the 291 that the callee had from other functions. "
                   "\"1+40\" is 1 call from elsewhere and 40 from the function itself.",
    .examples = "profdb graph app.pdb\n"
                "profdb graph app.pdb parse --min 1%\n",
    .least_arguments = 1,
    .most_arguments = 2,
    .groups = PROFDB_CLI_TABLE,
    .cut = {.limit = 10},
};
