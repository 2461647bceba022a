/* profdb tree: the merged subtree. */
#include "cli.h"

const struct profdb_command profdb_command_tree = {
    .name = "tree",
    .section = PROFDB_SECTION_ASK,
    .rank = 1,
    .summary = "what the selected calls did, merged into one tree",
    .arguments = "DB [SELECTOR]",
    .description =
        "Treats the selected calls as the whole program: wherever they were made, they and all "
        "beneath them merge into one tree. A node's total is its self plus its children's totals.",
    .examples = "profdb tree app.pdb\n"
                "profdb tree app.pdb 'function=parse and size>1000'\n"
                "profdb tree app.pdb eval --fold-recursion --min 5ms\n",
    .least_arguments = 1,
    .most_arguments = 2,
    .groups = PROFDB_CLI_TABLE,
    .cut = {PROFDB_TREE_CUT},
};
