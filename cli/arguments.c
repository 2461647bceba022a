/* Reading a command's options and arguments, and refusing what it cannot take. */
#include "cli.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    ARGUMENT = 1,      /* getopt's code for a word that is no option */
    FIRST_OPTION = 256 /* the code of a long option is this plus its index */
};

struct grammar {
    struct option words[PROFDB_CLI_MAX_OPTIONS + 1];
    char letters[2 * PROFDB_CLI_MAX_OPTIONS + 3];
};

static int find_choice(const char *choices, const char *value)
{
    for (int index = 0;; index++) {
        size_t length = strcspn(choices, "|");
        if (length == strlen(value) && !strncasecmp(choices, value, length))
            return index;
        if (!choices[length])
            return -1;
        choices += length + 1;
    }
}

static int take_option(struct profdb_cli *cli, struct profdb_cli_option *given, const char *value)
{
    const struct profdb_option *option = given->option;
    if (option->type == PROFDB_OPTION_FLAG)
        value = "true";
    else if (given->count && option->type != PROFDB_OPTION_LIST)
        return profdb_cli_misuse(cli, "--%s was given twice; keep one", given->word);
    else if (option->type == PROFDB_OPTION_CHOICE && find_choice(option->value, value) < 0)
        return profdb_cli_misuse(cli, "--%s takes %s, not '%s'", given->word, option->value, value);
    if (given->of_query)
        PROFDB_CLI_TRY(profdb_query_set(&cli->query, option->name, value));

    const char **values = reallocarray(given->values, given->count + 2, sizeof *values);
    if (!values) {
        profdb_cli_say("out of memory");
        return PROFDB_EXIT_FAILED;
    }
    values[given->count++] = value;
    values[given->count] = NULL;
    given->values = values;
    return PROFDB_EXIT_DONE;
}

static void describe_options(struct profdb_cli *cli, struct grammar *grammar)
{
    /* "-" hands over arguments in their order, and ":" keeps getopt from printing. */
    char *letter = stpcpy(grammar->letters, "-:");
    profdb_cli_list_options(cli->command, cli->options);
    for (int i = 0; cli->options[i].option; i++) {
        const struct profdb_option *option = cli->options[i].option;
        grammar->words[i] =
            (struct option){cli->options[i].word, option->value ? required_argument : no_argument,
                            NULL, FIRST_OPTION + i};
        if (option->letter)
            *letter++ = option->letter;
        if (option->letter && option->value)
            *letter++ = ':';
    }
}

static struct profdb_cli_option *find_code(struct profdb_cli *cli, int code)
{
    for (struct profdb_cli_option *given = cli->options; code && given->option; given++)
        if (code == given->option->letter || code == FIRST_OPTION + (given - cli->options))
            return given;
    return NULL;
}

static int refuse_option(struct profdb_cli *cli, const char *word)
{
    const struct profdb_cli_option *given = find_code(cli, optopt);
    if (given && given->option->value)
        return profdb_cli_misuse(cli, "%s needs a value, as in --%s %s", word, given->word,
                                 given->option->value);
    if (given)
        return profdb_cli_misuse(cli, "--%s takes no value", given->word);
    return profdb_cli_misuse(cli, "%s has no option %s%s", cli->command->name, word,
                             optopt ? "; put -- before an argument that starts with a dash" : "");
}

static int check_argument_count(const struct profdb_cli *cli)
{
    const struct profdb_command *command = cli->command;
    if (cli->argument_count < command->least_arguments)
        return profdb_cli_misuse(cli, cli->argument_count ? "too few arguments"
                                                          : "name the database, such as app.pdb");
    if (command->most_arguments && cli->argument_count > command->most_arguments)
        return profdb_cli_misuse(cli, "'%s' is one argument too many; quote one that has spaces",
                                 cli->arguments[command->most_arguments]);
    return PROFDB_EXIT_DONE;
}

int profdb_cli_parse(struct profdb_cli *cli, int argc, char **argv)
{
    cli->arguments = calloc((size_t)argc + 1, sizeof *cli->arguments);
    cli->query.size = sizeof cli->query;
    if (!cli->arguments) {
        profdb_cli_say("out of memory");
        return PROFDB_EXIT_FAILED;
    }
    struct grammar grammar = {0};
    describe_options(cli, &grammar);

    while (!(cli->command->runs_program && cli->argument_count == 2)) {
        const char *word = argv[optind];
        int code = getopt_long(argc, argv, grammar.letters, grammar.words, NULL);
        if (code == -1)
            break;
        if (code == ARGUMENT) {
            cli->arguments[cli->argument_count++] = optarg;
            continue;
        }
        struct profdb_cli_option *given = find_code(cli, code);
        int status = given ? take_option(cli, given, optarg) : refuse_option(cli, word);
        if (status)
            return status;
    }
    while (optind < argc)
        cli->arguments[cli->argument_count++] = argv[optind++];
    cli->query.selector = cli->arguments[1];
    return profdb_cli_value(cli, "help") ? PROFDB_EXIT_DONE : check_argument_count(cli);
}

void profdb_cli_cleanup(struct profdb_cli *cli)
{
    profdb_close(cli->db);
    for (struct profdb_cli_option *given = cli->options; given->option; given++)
        free(given->values);
    profdb_query_clear(&cli->query);
    free(cli->arguments);
}

static const struct profdb_cli_option *find_given(const struct profdb_cli *cli, const char *name)
{
    for (const struct profdb_cli_option *given = cli->options; given->option; given++)
        if (given->count && !strcmp(given->word, name))
            return given;
    return NULL;
}

const char *const *profdb_cli_values(const struct profdb_cli *cli, const char *name)
{
    const struct profdb_cli_option *given = find_given(cli, name);
    return given ? given->values : NULL;
}

const char *profdb_cli_value(const struct profdb_cli *cli, const char *name)
{
    const struct profdb_cli_option *given = find_given(cli, name);
    return given ? given->values[0] : NULL;
}

int profdb_cli_choice(const struct profdb_cli *cli, const char *name)
{
    const struct profdb_cli_option *given = find_given(cli, name);
    return given ? find_choice(given->option->value, given->values[0]) : -1;
}
