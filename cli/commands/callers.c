/* profdb callers: the reverse tree, and the ancestor rollup. */
#include "cli.h"

static const struct profdb_option options[] = {
    {"flat", .help = "list each ancestor once, instead of the tree"},
    {0},
};

static int run(struct profdb_cli *cli)
{
    bool flat = profdb_cli_value(cli, "flat");
    struct profdb_query query = profdb_cli_cut_query(cli, flat ? PROFDB_FLAT_CUT : PROFDB_TREE_CUT);
    query.flat = flat;
    return profdb_cli_ask(cli, profdb_report_callers, query);
}

const struct profdb_command profdb_command_callers = {
    .name = "callers",
    .section = PROFDB_SECTION_ASK,
    .rank = 2,
    .summary = "on whose behalf the selected calls ran",
    .arguments = "DB SELECTOR",
    .description = "Charges each selected call to its own chain of callers. The roots are the "
                   "selected functions, and beneath each row stand its callers. Every figure is "
                   "the selected calls', not the caller's own.",
    .examples = "profdb callers app.pdb malloc\n"
                "profdb callers app.pdb 'function=malloc and size>4096' --flat\n",
    .least_arguments = 2,
    .most_arguments = 2,
    .shared =
        PROFDB_OPTIONS_TREE | PROFDB_OPTION_SORT | PROFDB_OPTION_LIMIT | PROFDB_OPTIONS_OUTPUT,
    .options = options,
    .run = run,
};
