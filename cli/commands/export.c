/* profdb export: a selection, in another tool's format. */
#include "cli.h"

static int run(struct profdb_cli *cli)
{
    int format = profdb_cli_choice(cli, "as");
    if (format < 0)
        return profdb_cli_misuse(cli, "say which format to write, as in --as svg");
    return profdb_cli_export(
        cli, (struct profdb_export_options){.format = (enum profdb_export_format)format});
}

const struct profdb_command profdb_command_export = {
    .name = "export",
    .section = PROFDB_SECTION_SHARE,
    .rank = 1,
    .summary = "write a selection for another tool, or as a picture",
    .arguments = "DB [SELECTOR] --as FORMAT [-o FILE]",
    .description =
        "Writes the selected calls, and all beneath them, as if they were the whole program.\n\n"
        "callgrind is for KCachegrind and pprof for pprof; both hold every metric. folded is for "
        "flame graph tools. chrome is for timeline viewers and csv for data frames; both hold "
        "single calls with their attributes. dot is a call graph for Graphviz, svg a flame graph, "
        "and json the nested tree.",
    .examples = "profdb export app.pdb --as callgrind -o callgrind.out.app\n"
                "profdb export app.pdb parse --as svg -o parse.svg\n"
                "profdb export app.pdb --as chrome --from 2s --to 2.1s -o piece.json\n"
                "profdb export app.pdb --as dot --min 1% | dot -Tpng -o graph.png\n",
    .least_arguments = 1,
    .most_arguments = 2,
    .options =
        (const struct profdb_option[]){
            /* In the order of enum profdb_export_format. */
            {"as", PROFDB_OPTION_CHOICE, "json|callgrind|folded|pprof|chrome|csv|dot|svg",
             .help = "the format"},
            {"output", PROFDB_OPTION_TEXT, "FILE", "where to write, instead of standard output",
             .letter = 'o'},
            {0},
        },
    .run = run,
};
