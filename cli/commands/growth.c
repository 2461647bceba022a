/* profdb growth: what will not scale as a parameter grows. */
#include "cli.h"

static int run(struct profdb_cli *cli)
{
    cli->query.key = cli->arguments[2];
    return profdb_cli_report(cli);
}

const struct profdb_command profdb_command_growth = {
    .name = "growth",
    .section = PROFDB_SECTION_ASK,
    .rank = 8,
    .summary = "what will not scale as a parameter grows",
    .arguments = "DB SELECTOR KEY",
    .description = "Fits each function's self cost, in each selected call, to a power of KEY: an "
                   "exponent of 1 is linear, and 2 quadratic. The function that would cost most at "
                   "ten times the largest value comes first.",
    .examples = "profdb growth app.pdb parse size\n"
                "profdb growth app.pdb handle request.items --by library\n",
    .least_arguments = 3,
    .most_arguments = 3,
    .groups = PROFDB_CLI_TABLE,
    .cut = {PROFDB_FLAT_CUT},
    .run = run,
};
