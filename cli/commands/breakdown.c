/* profdb breakdown: calls grouped by the value of an attribute. */
#include "cli.h"

static const struct profdb_option options[] = {
    {"buckets", "N", .help = "group numbers into at most this many ranges"},
    {0},
};

static int run(struct profdb_cli *cli)
{
    struct profdb_query query = profdb_cli_cut_query(cli, PROFDB_FLAT_CUT);
    query.key = cli->arguments[2];
    query.buckets = profdb_cli_count(cli, "buckets");
    /* Ranges come in their own order, and the last matters as much as the first. */
    if (query.buckets && *cli->cut_note)
        query.limit = 0;
    return profdb_cli_ask(cli, profdb_report_breakdown, query);
}

const struct profdb_command profdb_command_breakdown = {
    .name = "breakdown",
    .section = PROFDB_SECTION_ASK,
    .rank = 3,
    .summary = "the selected calls by the value of an attribute",
    .arguments = "DB SELECTOR [KEY]",
    .description =
        "Groups the selected calls by the value of KEY, with the exact minimum, mean, percentiles "
        "and maximum of their durations. Without KEY, lists the keys that the calls have.",
    .examples = "profdb breakdown app.pdb parse\n"
                "profdb breakdown app.pdb parse kind\n"
                "profdb breakdown app.pdb parse size --buckets 10\n",
    .least_arguments = 2,
    .most_arguments = 3,
    .shared = PROFDB_OPTIONS_SCOPE | PROFDB_OPTION_SORT | PROFDB_OPTION_MIN | PROFDB_OPTION_LIMIT |
              PROFDB_OPTIONS_OUTPUT,
    .options = options,
    .run = run,
};
