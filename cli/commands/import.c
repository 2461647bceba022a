/* profdb import: trace and profile files become a run. */
#include "cli.h"

static int run(struct profdb_cli *cli)
{
    return profdb_cli_import(cli, cli->arguments + 1, (struct profdb_import_options){0});
}

const struct profdb_command profdb_command_import = {
    .name = "import",
    .section = PROFDB_SECTION_COLLECT,
    .summary = "add trace or profile files to a database, as one run",
    .arguments = "DB FILE...",
    .description =
        "Adds the files to DB as one new run, and makes DB if there is none. Formats are "
        "recognised by content, gzip and zstd are transparent, and - is standard input.\n\n"
        "An import is all or nothing: after an error or Ctrl-C, DB is as it was. Each kind of "
        "repair, such as closing the calls that a crash left open, is printed once and kept with "
        "the run.",
    .examples = "profdb import app.pdb trace.json\n"
                "profdb import app.pdb uftrace.data --name nightly --label branch=main\n"
                "profdb import app.pdb perf.data\n"
                "uftrace dump --chrome | profdb import app.pdb -\n",
    .least_arguments = 2,
    .groups = PROFDB_CLI_NEW_RUN | PROFDB_CLI_INPUT,
    .run = run,
};
