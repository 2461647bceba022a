/* profdb backtrace: the stack of one call. */
#include "cli.h"

static int run(struct profdb_cli *cli)
{
    struct profdb_default_cut cut = {.limit = 200};
    return profdb_cli_ask(cli, profdb_report_backtrace, profdb_cli_cut_query(cli, cut));
}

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
    .shared = PROFDB_OPTIONS_SCOPE | PROFDB_OPTION_LIMIT | PROFDB_OPTIONS_OUTPUT,
    .run = run,
};
