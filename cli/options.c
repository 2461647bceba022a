/* The options of a command: its own, those that the library lists for the report of its name, and
 * the groups that commands share. */
#include "cli.h"

#include <string.h>

static const struct {
    unsigned group; /* 0 for every command */
    struct profdb_option option;
} shared[] = {
    {PROFDB_CLI_NEW_RUN, {"name", PROFDB_OPTION_TEXT, "NAME", .help = "name the run"}},
    {PROFDB_CLI_NEW_RUN,
     {"label", PROFDB_OPTION_LIST, "KEY=VALUE", .help = "label the run, to find it by later"}},
    {PROFDB_CLI_INPUT,
     {"input_format", PROFDB_OPTION_TEXT, "FORMAT",
      .help =
          "read as this format, whatever the content looks like; a wrong name lists the formats"}},
    {PROFDB_CLI_INPUT,
     {"exe", PROFDB_OPTION_TEXT, "PROGRAM",
      .help = "the profiled program, where the input has only addresses"}},
    {PROFDB_CLI_INPUT,
     {"time_unit", PROFDB_OPTION_CHOICE, "ns|us|ms|s",
      .help = "the unit of CSV times whose header gives none"}},
    {PROFDB_CLI_NEW_RUN,
     {"strict", PROFDB_OPTION_FLAG, .help = "refuse input instead of repairing it"}},
    {PROFDB_CLI_FORMAT,
     {"format", PROFDB_OPTION_CHOICE, "table|csv|json|markdown",
      .help = "CSV and JSON hold every row, as raw integers"}},
    {PROFDB_CLI_WIDE,
     {"wide", PROFDB_OPTION_FLAG, .help = "never shorten a table's names or drop its columns",
      .letter = 'w'}},
    {0, {"help", PROFDB_OPTION_FLAG, .help = "show this help", .letter = 'h'}},
};

static void add(struct profdb_cli_option *options, size_t *count,
                const struct profdb_option *option, bool of_query)
{
    if (option->is_argument || *count == PROFDB_CLI_MAX_OPTIONS)
        return;
    struct profdb_cli_option *added = &options[(*count)++];
    added->option = option;
    added->of_query = of_query;
    snprintf(added->word, sizeof added->word, "%s", option->word ? option->word : option->name);
    for (char *underscore; (underscore = strchr(added->word, '_'));)
        *underscore = '-';
}

void profdb_cli_list_options(const struct profdb_command *command,
                             struct profdb_cli_option *options)
{
    size_t count = 0;
    const struct profdb_option *option;
    for (option = command->options; option && option->name; option++)
        add(options, &count, option, false);
    for (size_t i = 0; (option = profdb_option_at(command->name, i)); i++)
        add(options, &count, option, true);
    for (size_t i = 0; i < sizeof shared / sizeof *shared; i++)
        if ((command->groups & shared[i].group) == shared[i].group)
            add(options, &count, &shared[i].option, false);
}

bool profdb_cli_is_option(const char *name, size_t length)
{
    for (const struct profdb_command *const *command = profdb_cli_commands; *command; command++) {
        struct profdb_cli_option options[PROFDB_CLI_MAX_OPTIONS + 1] = {0};
        profdb_cli_list_options(*command, options);
        for (const struct profdb_cli_option *each = options; each->option; each++)
            if (!strncmp(each->option->name, name, length) && !each->option->name[length])
                return true;
    }
    return false;
}
