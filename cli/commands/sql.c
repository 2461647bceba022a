/* profdb sql: one query that only reads. */
#include "cli.h"

static int run(struct profdb_cli *cli)
{
    profdb_result *result;
    profdb_cli_keep_option_names();
    PROFDB_CLI_TRY(profdb_cli_open(cli, PROFDB_READ));
    PROFDB_CLI_TRY(profdb_report_sql(cli->db, cli->arguments[1], &result));
    return profdb_cli_show(cli, result);
}

const struct profdb_command profdb_command_sql = {
    .name = "sql",
    .section = PROFDB_SECTION_ASK,
    .rank = 10,
    .summary = "run a read-only SQL query",
    .arguments = "DB QUERY",
    .description = "Runs one SQL statement that only reads. The reports are there as table-valued "
                   "functions, such as profdb_top and profdb_tree. To see the tables and views, "
                   "with a comment on every column: SELECT sql FROM sqlite_schema.",
    .examples = "profdb sql app.pdb 'SELECT function, self FROM totals ORDER BY 2 DESC LIMIT 5'\n"
                "profdb sql app.pdb \"SELECT * FROM profdb_tree('parse') WHERE depth < 3\"\n",
    .least_arguments = 2,
    .most_arguments = 2,
    .groups = PROFDB_CLI_FORMAT,
    .run = run,
};
