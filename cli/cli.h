/* What a command is, and what it can call. Each commands/NAME.c defines profdb_command_NAME:
 *
 *     static int run(struct profdb_cli *cli)
 *     {
 *         PROFDB_CLI_TRY(profdb_cli_open(cli, PROFDB_READ));
 *         ...
 *         return PROFDB_EXIT_DONE;
 *     }
 *     const struct profdb_command profdb_command_check = {.name = "check", ..., .run = run};
 *
 * Results go to standard output, which is checked once the command returns. Everything else goes
 * through profdb_cli_say and its kin, so that no input can drive the terminal.
 */
#pragma once

#include <profdb/profdb.h>

#define PROFDB_CLI_PRINTF(index) __attribute__((format(printf, index, (index) + 1)))

/* If the expression gives an error, prints it and returns its exit status. */
#define PROFDB_CLI_TRY(expression)           \
    do {                                     \
        profdb_error *error_ = (expression); \
        if (error_)                          \
            return profdb_cli_fail(error_);  \
    } while (0)

enum profdb_exit {
    PROFDB_EXIT_DONE,
    PROFDB_EXIT_FAILED,
    PROFDB_EXIT_USAGE,
    PROFDB_EXIT_GATE, /* --fail-above tripped */
};

/* The options that commands share. options.c describes them. */
enum profdb_shared_option {
    PROFDB_OPTION_NEW_RUN = 1 << 0, /* --name, --label, --strict */
    PROFDB_OPTION_INPUT = 1 << 1,   /* --input-format, --exe, --time-unit */
    PROFDB_OPTION_RUN = 1 << 2,
    PROFDB_OPTION_THREAD = 1 << 3,
    PROFDB_OPTION_METRIC = 1 << 4,
    PROFDB_OPTION_WINDOW = 1 << 5,  /* --from, --to */
    PROFDB_OPTION_FILTERS = 1 << 6, /* --under, --exclude, --hide */
    PROFDB_OPTION_BY = 1 << 7,
    PROFDB_OPTION_SPLIT = 1 << 8,
    PROFDB_OPTION_FOLD = 1 << 9,
    PROFDB_OPTION_SORT = 1 << 10,
    PROFDB_OPTION_MIN = 1 << 11,
    PROFDB_OPTION_DEPTH = 1 << 12,
    PROFDB_OPTION_LIMIT = 1 << 13,
    PROFDB_OPTION_FORMAT = 1 << 14,
    PROFDB_OPTION_WIDE = 1 << 15, /* a command without it never shortens its table */

    PROFDB_OPTIONS_OUTPUT = PROFDB_OPTION_FORMAT | PROFDB_OPTION_WIDE,
    PROFDB_OPTIONS_SCOPE = PROFDB_OPTION_RUN | PROFDB_OPTION_THREAD | PROFDB_OPTION_METRIC |
                           PROFDB_OPTION_WINDOW | PROFDB_OPTION_FILTERS,
    PROFDB_OPTIONS_TREE = PROFDB_OPTIONS_SCOPE | PROFDB_OPTION_BY | PROFDB_OPTION_SPLIT |
                          PROFDB_OPTION_FOLD | PROFDB_OPTION_MIN | PROFDB_OPTION_DEPTH,
};

struct profdb_option {
    const char *name;  /* without its dashes */
    const char *value; /* "FILE"; "a|b|c" allows only those, "N" only a count; NULL for a flag */
    const char *help;
    char letter;   /* the short form, if it has one */
    bool repeated; /* may be given more than once */
};

/* Where `profdb --help` lists a command. */
enum profdb_section {
    PROFDB_SECTION_HIDDEN,
    PROFDB_SECTION_COLLECT,
    PROFDB_SECTION_ASK,
    PROFDB_SECTION_COMPARE,
    PROFDB_SECTION_SHARE,
    PROFDB_SECTION_MANAGE,
};

struct profdb_cli;

struct profdb_command {
    const char *name;
    enum profdb_section section;
    int rank;                /* its place in the section; equals go by name */
    const char *summary;     /* one short line */
    const char *arguments;   /* "DB [SELECTOR]" */
    const char *description; /* paragraphs, which --help wraps */
    const char *examples;    /* command lines, each ended by a newline */
    int least_arguments;
    int most_arguments; /* 0 for any number */
    bool runs_program;  /* options end at the second argument: the rest are that program's */
    unsigned shared;    /* of enum profdb_shared_option */
    const struct profdb_option *options; /* its own, ended by a zeroed one; or NULL */
    int (*run)(struct profdb_cli *cli);  /* gives the exit status */
};

struct profdb_given_option {
    const struct profdb_option *option;
    const char **values; /* ended by NULL; "" for a flag */
    size_t count;
};

/* One invocation. */
struct profdb_cli {
    const struct profdb_command *command;
    const char **arguments; /* what is not an option, ended by NULL; the first is the database */
    int argument_count;
    struct profdb_given_option *options; /* all that the command takes, ended by a zeroed one */
    profdb *db;                          /* set by profdb_cli_open, and closed after the command */
    char cut_note[96];                   /* how to lift the default cut, if one is in force */
};

/* main.c */

/* In order of name, ended by NULL. */
extern const struct profdb_command *const profdb_cli_commands[];
const struct profdb_command *profdb_cli_find_command(const char *name);

/* options.c */

/* The command's `index`th option, its own first; NULL past the last. */
const struct profdb_option *profdb_cli_option_at(const struct profdb_command *command,
                                                 size_t index);

/* The shared options as a query, with the second argument as its selector. */
struct profdb_query profdb_cli_query(const struct profdb_cli *cli);

/* arguments.c */

/* Reads what follows the command's name, which is argv[0]. Gives an exit status. */
int profdb_cli_parse(struct profdb_cli *cli, int argc, char **argv);
void profdb_cli_cleanup(struct profdb_cli *cli);

/* Each gives NULL, or 0, if the option was not given. A flag's value is "". */
const char *profdb_cli_value(const struct profdb_cli *cli, const char *name);
const char *const *profdb_cli_values(const struct profdb_cli *cli, const char *name);
int64_t profdb_cli_count(const struct profdb_cli *cli, const char *name);

/* The value's place among the option's choices, from 0; -1 if it was not given. */
int profdb_cli_choice(const struct profdb_cli *cli, const char *name);

/* help.c */

void profdb_cli_print_overview(FILE *out);
void profdb_cli_print_help(const struct profdb_command *command);

/* messages.c */

/* A line on standard output. */
PROFDB_CLI_PRINTF(1) void profdb_cli_print(const char *format, ...);

/* A line on standard error, after "profdb: ". */
PROFDB_CLI_PRINTF(1) void profdb_cli_say(const char *format, ...);

/* Prints and frees the error, and gives its exit status. */
int profdb_cli_fail(profdb_error *error);

/* Prints the mistake and the command's synopsis, and gives PROFDB_EXIT_USAGE. */
PROFDB_CLI_PRINTF(2) int profdb_cli_misuse(const struct profdb_cli *cli, const char *format, ...);

/* Where standard error is a terminal, shows a line that the next output replaces. */
PROFDB_CLI_PRINTF(1) void profdb_cli_status(const char *format, ...);
void profdb_cli_clear_status(void);

/* The columns of the terminal that `stream` is; 0 if it is none. */
int profdb_cli_terminal_width(FILE *stream);

/* Whether `stream` is a terminal that understands ANSI escape sequences. */
bool profdb_cli_has_escapes(FILE *stream);

/* session.c */

/* Opens the first argument as cli->db. While another process holds the file, it waits and says
 * why. A mode that writes also catches interrupts. */
PROFDB_MUST_CHECK profdb_error *profdb_cli_open(struct profdb_cli *cli, enum profdb_mode mode);

/* The signal that was noted, or 0. */
int profdb_cli_interrupted(void);

/* reporting.c */

/* What a table shows when no cut is asked for. */
struct profdb_default_cut {
    const char *min;
    int64_t depth;
    int64_t limit;
};

#define PROFDB_FLAT_CUT ((struct profdb_default_cut){.limit = 25})
#define PROFDB_TREE_CUT ((struct profdb_default_cut){.min = "1%", .depth = 100})

/* The shared options as a query, with the default cut where that applies. */
struct profdb_query profdb_cli_cut_query(struct profdb_cli *cli, struct profdb_default_cut cut);

/* Prints a result in the format that was asked for, frees it, and gives an exit status. */
int profdb_cli_show(const struct profdb_cli *cli, profdb_result *result);

/* Opens the database, asks the question and shows the answer. */
typedef profdb_error *profdb_cli_question(profdb *db, const struct profdb_query *query,
                                          profdb_result **result);
int profdb_cli_ask(struct profdb_cli *cli, profdb_cli_question *report, struct profdb_query query);

/* importing.c */

/* Imports files as the shared options ask, opening the database unless it is open. Prints the
 * progress, the repairs and a summary, and gives an exit status. `name` stands in for --name, and
 * may be NULL. `exit_status` is the profiled program's. */
int profdb_cli_import(struct profdb_cli *cli, const char *const *paths, const char *name,
                      int exit_status);
