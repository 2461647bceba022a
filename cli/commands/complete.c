/* profdb complete: what completion.bash offers for a half-typed command line.
 *
 * The line is taken apart here, and each offer comes quoted for the place where the cursor is, so
 * the shell never evaluates a name from a database.
 */
#include "cli.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_WORDS = 256,
    OFFER_FILES = PROFDB_EXIT_FAILED /* the status that leaves completing to the shell */
};

struct line {
    const char *words[MAX_WORDS]; /* without their quotes; the last is being typed */
    size_t count;
    char quote;           /* that is still open, or 0 */
    bool escaped;         /* the line ends in a backslash */
    const char *typed;    /* the part of the last word that an offer must start with */
    const char *replaced; /* the end of the line, as typed, that the shell replaces by an offer */
    const char *database;
    struct profdb_cli_option options[PROFDB_CLI_MAX_OPTIONS + 1]; /* of its command */
};

/* By the word that stands for them in a synopsis. */
static const struct {
    const char *word;
    const char *sql;
} stored_names[] = {
    {"SELECTOR", "SELECT DISTINCT name FROM function"},
    {"KEY", "SELECT DISTINCT key FROM attribute"},
    {"METRIC", "SELECT DISTINCT name FROM metric"},
    {"THREAD", "SELECT DISTINCT name FROM thread"},
    {"RUN OLD NEW", "SELECT name FROM run UNION SELECT CAST(id AS TEXT) FROM run"},
};

/* Splits as the shell would, in place, but expands nothing. */
static void split_line(char *text, struct line *line)
{
    char *out = text;
    line->words[line->count++] = out;
    for (bool in_word = false; *text; text++) {
        bool plain = line->escaped;
        line->escaped = !plain && *text == '\\' && line->quote != '\'';
        if (!plain && !line->quote && isspace((unsigned char)*text)) {
            if (in_word && line->count < MAX_WORDS) {
                *out++ = '\0';
                line->words[line->count++] = out;
            }
            in_word = false;
            continue;
        }
        in_word = true;
        if (!plain && (line->quote ? *text == line->quote : *text == '\'' || *text == '"'))
            line->quote = (char)(line->quote ? '\0' : *text);
        else if (!line->escaped)
            *out++ = *text;
    }
    *out = '\0';
    line->typed = line->words[line->count - 1];
}

static void print_quoted(char byte, char quote)
{
    if (!quote && !isalnum((unsigned char)byte) && !(byte & 0x80) && !strchr("_-.:/=,+", byte))
        printf("\\%c", byte);
    else if (quote && (byte == quote || (quote == '"' && strchr("$`\\!", byte))))
        printf("%c\\%c%c", quote, byte, quote);
    else
        putchar(byte);
}

/* The shell lists offers as they are, so one that could drive the terminal is left out. */
static bool is_printable(const char *name, size_t length)
{
    char *shown = NULL;
    size_t shown_length = 0;
    FILE *out = open_memstream(&shown, &shown_length);
    if (!out)
        return false;
    profdb_render_text(name, length, out);
    bool unchanged = !fclose(out) && shown_length == length;
    free(shown);
    return unchanged;
}

static void offer(const struct line *line, const char *name, size_t length)
{
    size_t at = strlen(line->typed);
    if (length < at + line->escaped || strncmp(name, line->typed, at) != 0 ||
        !is_printable(name, length) || (line->escaped && line->quote))
        return;
    fputs(line->replaced, stdout);
    if (line->escaped)
        putchar(name[at++]);
    for (; at < length; at++)
        print_quoted(name[at], line->quote);
    putchar('\n');
}

static bool never_wait(void *context, int64_t waited_ms)
{
    (void)context, (void)waited_ms;
    return false;
}

/* A database that is busy, or not there, offers nothing. */
static void offer_stored(const struct line *line, const char *sql)
{
    const char *home = getenv("HOME");
    bool in_home = home && !strncmp(line->database, "~/", 2);
    char *path;
    if (asprintf(&path, "%s%s", in_home ? home : "", line->database + in_home) < 0)
        return;
    struct profdb_open_options options = {.size = sizeof options, .on_wait = never_wait};
    profdb *db = NULL;
    profdb_result *result = NULL;
    const struct profdb_row *row;
    profdb_error *err = profdb_open(path, &options, &db);
    if (!err)
        err = profdb_report_sql(db, sql, &result);
    while (!err && !(err = profdb_result_next(result, &row)) && row)
        if (row->values[0].type == PROFDB_TEXT)
            offer(line, row->values[0].text, strlen(row->values[0].text));
    profdb_error_free(err);
    profdb_result_free(result);
    profdb_close(db);
    free(path);
}

/* `kind` is a word of a synopsis, such as SELECTOR, FILE or table|csv|json. */
static int offer_values(const struct line *line, const char *kind)
{
    if (islower((unsigned char)*kind)) {
        for (size_t length; *kind; kind += length + (kind[length] == '|')) {
            length = strcspn(kind, "|");
            offer(line, kind, length);
        }
        return PROFDB_EXIT_DONE;
    }
    if (strstr("DB FILE PROGRAM ARG", kind))
        return OFFER_FILES;
    for (size_t i = 0; i < sizeof stored_names / sizeof *stored_names; i++)
        if (line->database && strlen(kind) > 1 && strstr(stored_names[i].word, kind))
            offer_stored(line, stored_names[i].sql);
    return PROFDB_EXIT_DONE;
}

static int offer_argument(const struct line *line, const struct profdb_command *command,
                          int position)
{
    if (command->most_arguments && position >= command->most_arguments)
        return PROFDB_EXIT_DONE;
    const char *synopsis = command->arguments;
    for (; position && strchr(synopsis, ' '); position--)
        synopsis = strchr(synopsis, ' ') + 1;
    char kind[32] = "";
    sscanf(synopsis + strspn(synopsis, "["), "%31[A-Z|]", kind);
    return offer_values(line, strchr(kind, '|') ? strchr(kind, '|') + 1 : kind);
}

/* `word` is "--name", "--name=..." or "-n". */
static const struct profdb_option *find_option(const struct line *line, const char *word)
{
    const struct profdb_cli_option *each = line->options;
    for (; each->option; each++) {
        size_t length = strlen(each->word);
        if (word[1] == '-'
                ? !strncmp(word + 2, each->word, length) && strcspn(word + 2, "=") == length
                : word[1] == each->option->letter && !word[2])
            break;
    }
    return each->option;
}

static int offer_option(struct line *line)
{
    if (strchr(line->typed, '=')) {
        const struct profdb_option *option = find_option(line, line->typed);
        line->typed = strchr(line->typed, '=') + 1;
        return option && option->value ? offer_values(line, option->value) : PROFDB_EXIT_DONE;
    }
    char word[64];
    for (const struct profdb_cli_option *each = line->options; each->option; each++)
        offer(line, word, (size_t)snprintf(word, sizeof word, "--%s", each->word));
    return PROFDB_EXIT_DONE;
}

static int offer_for_command(struct line *line, const struct profdb_command *command)
{
    int position = 0;
    bool has_options = true;
    profdb_cli_list_options(command, line->options);
    for (size_t i = 2; i + 1 < line->count; i++) {
        const char *word = line->words[i];
        if (!has_options || word[0] != '-' || !word[1]) {
            line->database = position++ ? line->database : word;
            has_options &= !(command->runs_program && position == 2);
            continue;
        }
        has_options = strcmp(word, "--") != 0;
        const struct profdb_option *option = find_option(line, word);
        if (option && option->value && !strchr(word, '=') && ++i + 1 == line->count)
            return offer_values(line, option->value);
    }
    if (has_options && *line->typed == '-')
        return offer_option(line);
    return offer_argument(line, command, position);
}

static int offer_for_line(struct line *line)
{
    if (line->count == 2 || (line->count == 3 && !strcmp(line->words[1], "help"))) {
        for (const struct profdb_command *const *each = profdb_cli_commands; *each; each++)
            if ((*each)->section != PROFDB_SECTION_HIDDEN)
                offer(line, (*each)->name, strlen((*each)->name));
        return line->count == 2 ? offer_values(line, "help|--help|--version") : PROFDB_EXIT_DONE;
    }
    const struct profdb_command *command =
        line->count > 2 ? profdb_cli_find_command(line->words[1]) : NULL;
    return command ? offer_for_command(line, command) : OFFER_FILES;
}

static int run(struct profdb_cli *cli)
{
    char *text = strdup(cli->arguments[0]);
    if (!text)
        return OFFER_FILES;
    struct line line = {.replaced = cli->arguments[1]};
    split_line(text, &line);
    int status = offer_for_line(&line);
    free(text);
    return status;
}

const struct profdb_command profdb_command_complete = {
    .name = "complete",
    .section = PROFDB_SECTION_HIDDEN,
    .arguments = "LINE WORD",
    .description = "Serves bash completion. LINE is a command line up to the cursor, and WORD the "
                   "end of it that is to be replaced. Prints a replacement on each line, or exits "
                   "with 1 where a file name belongs.",
    .examples = "profdb complete -- 'profdb tree app.pdb par' par\n",
    .least_arguments = 2,
    .most_arguments = 2,
    .run = run,
};
