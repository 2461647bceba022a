/* The options that commands share, and the query that they spell. */
#include "cli.h"

static const struct {
    unsigned group; /* 0 for every command */
    struct profdb_option option;
} shared[] = {
    {PROFDB_OPTION_NEW_RUN, {"name", "NAME", .help = "name the run"}},
    {PROFDB_OPTION_NEW_RUN,
     {"label", "KEY=VALUE", "label the run, to find it by later", .repeated = true}},
    {PROFDB_OPTION_INPUT,
     {"input-format", "FORMAT", .help = "read as this format, whatever the content looks like"}},
    {PROFDB_OPTION_INPUT,
     {"exe", "PROGRAM", .help = "the profiled program, where the input has only addresses"}},
    {PROFDB_OPTION_INPUT,
     {"time-unit", "ns|us|ms|s", .help = "the unit of CSV times whose header gives none"}},
    {PROFDB_OPTION_NEW_RUN, {"strict", .help = "refuse input instead of repairing it"}},

    {PROFDB_OPTION_BY, {"by", "function|file|library", .help = "what a row stands for"}},
    {PROFDB_OPTION_FILTERS,
     {"under", "SELECTOR", "select only calls at or beneath a match", .repeated = true}},
    {PROFDB_OPTION_FILTERS,
     {"exclude", "SELECTOR", "drop matching calls and all beneath them", .repeated = true}},
    {PROFDB_OPTION_FILTERS,
     {"hide", "SELECTOR", "drop matching frames; their cost goes to the caller", .repeated = true}},
    {PROFDB_OPTION_FOLD,
     {"fold-recursion", .help = "merge a recursive call into the outer call's row"}},
    {PROFDB_OPTION_SPLIT, {"split", "KEY", .help = "a row for each value of this attribute"}},
    {PROFDB_OPTION_RUN, {"run", "RUN", .help = "an id, a name, a label (KEY=VALUE) or 'all'"}},
    {PROFDB_OPTION_THREAD, {"thread", "THREAD", .help = "a thread's name or id, or 'async'"}},
    {PROFDB_OPTION_METRIC,
     {"metric", "METRIC", .help = "what to measure, instead of the run's first metric"}},
    {PROFDB_OPTION_WINDOW,
     {"from", "TIME", .help = "start this long after the first event, such as 1.5s"}},
    {PROFDB_OPTION_WINDOW, {"to", "TIME", .help = "end this long after the first event"}},
    {PROFDB_OPTION_SORT, {"sort", "total|self|calls", .help = "the order of rows, largest first"}},
    {PROFDB_OPTION_MIN, {"min", "COST", .help = "cut rows below this, such as 1% or 5ms"}},
    {PROFDB_OPTION_DEPTH, {"depth", "N", .help = "show this many levels"}},
    {PROFDB_OPTION_LIMIT, {"limit", "N", "show this many rows; 0 shows all", .letter = 'n'}},
    {PROFDB_OPTION_FORMAT,
     {"format", "table|csv|json", .help = "CSV and JSON hold every row, as raw integers"}},
    {PROFDB_OPTION_WIDE,
     {"wide", .help = "never shorten a table's names or drop its columns", .letter = 'w'}},
    {0, {"help", .help = "show this help", .letter = 'h'}},
};

const struct profdb_option *profdb_cli_option_at(const struct profdb_command *command, size_t index)
{
    for (const struct profdb_option *own = command->options; own && own->name; own++)
        if (!index--)
            return own;
    for (size_t i = 0; i < sizeof shared / sizeof *shared; i++)
        if ((command->shared & shared[i].group) == shared[i].group && !index--)
            return &shared[i].option;
    return NULL;
}

struct profdb_query profdb_cli_query(const struct profdb_cli *cli)
{
    /* The choices of --by and --sort are in the order of their enums. */
    int by = profdb_cli_choice(cli, "by");
    return (struct profdb_query){
        .size = sizeof(struct profdb_query),
        .selector = cli->arguments[1],
        .run = profdb_cli_value(cli, "run"),
        .thread = profdb_cli_value(cli, "thread"),
        .metric = profdb_cli_value(cli, "metric"),
        .from = profdb_cli_value(cli, "from"),
        .to = profdb_cli_value(cli, "to"),
        .under = profdb_cli_values(cli, "under"),
        .exclude = profdb_cli_values(cli, "exclude"),
        .hide = profdb_cli_values(cli, "hide"),
        .split = profdb_cli_value(cli, "split"),
        .by = by < 0 ? PROFDB_BY_FUNCTION : (enum profdb_level)by,
        .fold_recursion = profdb_cli_value(cli, "fold-recursion"),
        .sort = (enum profdb_sort)(PROFDB_SORT_TOTAL + profdb_cli_choice(cli, "sort")),
        .min = profdb_cli_value(cli, "min"),
        .depth = profdb_cli_count(cli, "depth"),
        .limit = profdb_cli_count(cli, "limit"),
    };
}
