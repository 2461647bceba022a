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
 * through profdb_cli_say and the like, so that no input can drive the terminal.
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

/* The groups of options that are the command line's own. options.c describes them. The options of a
 * report come from the library, by the command's name. */
enum profdb_cli_group {
    PROFDB_CLI_NEW_RUN = 1 << 0, /* --name, --label, --strict */
    PROFDB_CLI_INPUT = 1 << 1,   /* --input-format, --exe, --time-unit */
    PROFDB_CLI_FORMAT = 1 << 2,
    PROFDB_CLI_WIDE = 1 << 3, /* a command without it never shortens its table */
    PROFDB_CLI_TABLE = PROFDB_CLI_FORMAT | PROFDB_CLI_WIDE,
};

enum {
    PROFDB_CLI_MAX_OPTIONS = 64
};

/* What a table shows when no cut is asked for. */
struct profdb_default_cut {
    const char *min;
    int64_t depth;
    int64_t limit;
};

#define PROFDB_FLAT_CUT .limit = 25
#define PROFDB_TREE_CUT .min = "1%", .depth = 100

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
    unsigned groups;    /* of enum profdb_cli_group */
    const struct profdb_option *options; /* its own, ended by a zeroed one; or NULL */
    struct profdb_default_cut cut;
    /* Gives the exit status. If it is NULL, the command shows the report of its name. */
    int (*run)(struct profdb_cli *cli);
};

/* An option that a command takes, and what was given for it. */
struct profdb_cli_option {
    const struct profdb_option *option;
    char word[32];       /* its name, with "-" for "_" */
    bool of_query;       /* it is the library's */
    const char **values; /* ended by NULL; "true" for a flag */
    size_t count;
};

/* One invocation. */
struct profdb_cli {
    const struct profdb_command *command;
    const char **arguments; /* what is not an option, ended by NULL; the first is the database */
    int argument_count;
    struct profdb_cli_option options[PROFDB_CLI_MAX_OPTIONS + 1]; /* ended by a zeroed one */
    struct profdb_query query; /* from the options, with the second argument as its selector */
    profdb *db;                /* set by profdb_cli_open, and closed after the command */
    bool suggested_upgrade, shows_clang_details;
    char cut_note[96];  /* how to lift the default cut, if one is in force */
    bool input_was_bad; /* an import failed, and would fail again */
};

/* main.c */

/* In order of name, ended by NULL. */
extern const struct profdb_command *const profdb_cli_commands[];
const struct profdb_command *profdb_cli_find_command(const char *name);

/* options.c */

/* Fills a zeroed array with the command's options: its own, the library's, and its groups'. */
void profdb_cli_list_options(const struct profdb_command *command,
                             struct profdb_cli_option *options);

/* Whether any command has an option of this name, which is spelt with "_". */
bool profdb_cli_is_option(const char *name, size_t length);

/* arguments.c */

/* Reads what follows the command's name, which is argv[0]. Gives an exit status. */
int profdb_cli_parse(struct profdb_cli *cli, int argc, char **argv);
void profdb_cli_cleanup(struct profdb_cli *cli);

/* Each gives NULL if the option was not given. A flag's value is "true". */
const char *profdb_cli_value(const struct profdb_cli *cli, const char *name);
const char *const *profdb_cli_values(const struct profdb_cli *cli, const char *name);

/* The value's place among the option's choices, from 0; -1 if it was not given. */
int profdb_cli_choice(const struct profdb_cli *cli, const char *name);

/* help.c */

void profdb_cli_print_overview(FILE *out);
void profdb_cli_print_help(const struct profdb_command *command);

/* messages.c */

/* A line on standard output. */
PROFDB_CLI_PRINTF(1) void profdb_cli_print(const char *format, ...);

/* A line on standard error, after "profdb: ". Options in it get their dashes. */
PROFDB_CLI_PRINTF(1) void profdb_cli_say(const char *format, ...);

/* Prints and frees the error, and gives its exit status. */
int profdb_cli_fail(profdb_error *error);

/* Adds no dashes from now on, for a command whose user names options in JSON. */
void profdb_cli_keep_option_names(void);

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
 * why. From then on, an interrupt cancels the work. */
profdb_error *profdb_cli_open(struct profdb_cli *cli, enum profdb_mode mode);

/* An `on_progress` that draws how far the command is. Its context is the invocation. */
profdb_progress_callback profdb_cli_progress;

/* Draws no more progress, which would be mixed into the output or a pager's screen. */
void profdb_cli_end_progress(void);

/* Whether it is time to draw progress again. Quick work never is. */
bool profdb_cli_progress_is_due(void);

/* The time on a clock that never goes back. */
int64_t profdb_cli_now_ms(void);

/* The signal that was noted, or 0. */
int profdb_cli_interrupted(void);

/* Forgets that signal, for a command that it ends in the usual way. */
void profdb_cli_accept_interrupt(void);

/* server/server.c, in a build that has libmicrohttpd */

/* Serves the explorer until an interrupt, and gives an exit status. A port of 0 is any free one. */
int profdb_cli_serve(struct profdb_cli *cli, uint16_t port, bool opens);

/* reporting.c */

/* Applies the command's cut to the query, if a table is wanted and no cut was asked for. */
void profdb_cli_default_cut(struct profdb_cli *cli);

/* Prints a result in the format that was asked for, frees it, and gives an exit status. */
int profdb_cli_show(const struct profdb_cli *cli, profdb_result *result);

/* Opens the database, runs the report of the command's name, and shows it. */
int profdb_cli_report(struct profdb_cli *cli);

/* Writes the query's selection to --output or standard output, prints the notes, and gives an exit
 * status. The options need only their format and base. */
int profdb_cli_export(struct profdb_cli *cli, struct profdb_export_options options);

/* sampling.c */

/* Whether perf may sample here. If not, it has printed the remedy. */
bool profdb_cli_can_sample(void);

/* Sets errno if not. perf would report such a program only as a recording without samples. */
bool profdb_cli_can_run(const char *program);

/* The command that samples a program into the file at `path`. Free the list, but not its words. */
const char **profdb_cli_sampling_command(const char *path, const char *const *program);

/* importing.c */

/* Imports files as the options ask, opening the database unless it is open. Prints the
 * progress, the repairs and a summary, and gives an exit status. `options` has what the command
 * itself knows, and its `name` stands in for --name. */
int profdb_cli_import(struct profdb_cli *cli, const char *const *paths,
                      struct profdb_import_options options);
