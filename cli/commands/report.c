/* profdb report: a selection, as one interactive HTML file. */
#include "cli.h"

static int run(struct profdb_cli *cli)
{
    if (!profdb_cli_value(cli, "output"))
        return profdb_cli_misuse(cli, "say where to write the page, as in -o report.html");
    return profdb_cli_export(cli,
                             (struct profdb_export_options){.format = PROFDB_EXPORT_HTML,
                                                            .base = profdb_cli_value(cli, "base")});
}

const struct profdb_command profdb_command_report = {
    .name = "report",
    .section = PROFDB_SECTION_SHARE,
    .summary = "write an interactive page with a flame graph",
    .arguments = "DB [SELECTOR] -o FILE.html",
    .description =
        "Writes one HTML file that works offline: a flame graph, a flat table, and each "
        "function's subtree, callers, durations and parameters. With --base, it also shows what "
        "changed between two runs.\n\n"
        "The page stays under 5 MB, and says what it cut to do so. It holds names, paths and "
        "parameter values, so share it as you would the profile.",
    .examples = "profdb report app.pdb -o report.html\n"
                "profdb report app.pdb 'function=parse and size>1000' -o large.html\n"
                "profdb report app.pdb --base branch=main -o changes.html\n",
    .least_arguments = 1,
    .most_arguments = 2,
    .options =
        (const struct profdb_option[]){
            {"output", PROFDB_OPTION_TEXT, "FILE", "where to write the page; - is standard output",
             .letter = 'o'},
            {"base", PROFDB_OPTION_TEXT, "RUN",
             .help = "compare with this run: an id, a name or KEY=VALUE"},
            {0},
        },
    .run = run,
};
