/* profdb callers: the reverse tree, and the ancestor rollup. */
#include "cli.h"

const struct profdb_command profdb_command_callers = {
    .name = "callers",
    .section = PROFDB_SECTION_ASK,
    .rank = 2,
    .summary = "on whose behalf the selected calls ran",
    .arguments = "DB SELECTOR",
    .description = "Attributes each selected call to its own chain of callers. The roots are the "
                   "selected functions, and beneath each row stand its callers. Every figure is "
                   "the selected calls', not the caller's own.",
    .examples = "profdb callers app.pdb malloc\n"
                "profdb callers app.pdb 'function=malloc and size>4096' --flat\n",
    .least_arguments = 2,
    .most_arguments = 2,
    .groups = PROFDB_CLI_TABLE,
    .cut = {PROFDB_TREE_CUT},
};
