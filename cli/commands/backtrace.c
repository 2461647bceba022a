/* profdb backtrace: the stack of one call. */
#include "cli.h"

const struct profdb_command profdb_command_backtrace = {
    .name = "backtrace",
    .section = PROFDB_SECTION_ASK,
    .rank = 5,
    .summary = "one call's stack, with each frame's attributes",
    .arguments = "DB ID|SELECTOR",
    .description = "Shows the stack of one call, innermost first, with each frame's attributes. ID "
                   "is an id from 'profdb calls'. A selector means its slowest call.",
    .examples = "profdb backtrace app.pdb 1234\n"
                "profdb backtrace app.pdb 'function=parse and size>1000'\n",
    .least_arguments = 2,
    .most_arguments = 2,
    .groups = PROFDB_CLI_TABLE,
    .cut = {.limit = 200},
};
