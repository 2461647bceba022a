/* profdb calls: single calls, slowest first. */
#include "cli.h"

static int run(struct profdb_cli *cli)
{
    return profdb_cli_ask(cli, profdb_report_calls, profdb_cli_cut_query(cli, PROFDB_FLAT_CUT));
}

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
    .shared = PROFDB_OPTIONS_SCOPE | PROFDB_OPTION_SORT | PROFDB_OPTION_MIN | PROFDB_OPTION_LIMIT |
              PROFDB_OPTIONS_OUTPUT,
    .run = run,
};
