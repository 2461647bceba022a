/* Everything that the command prints beside its tables. Each line is made safe for a terminal. */
#include "cli.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static bool status_shown, keeps_option_names;

int profdb_cli_terminal_width(FILE *stream)
{
    struct winsize size;
    if (ioctl(fileno(stream), TIOCGWINSZ, &size))
        return 0;
    return size.ws_col ? size.ws_col : 80;
}

bool profdb_cli_has_escapes(FILE *stream)
{
    const char *terminal = getenv("TERM");
    return isatty(fileno(stream)) && !(terminal && !strcmp(terminal, "dumb"));
}

void profdb_cli_clear_status(void)
{
    if (status_shown) {
        fputs("\r\033[K", stderr);
        fflush(stderr);
    }
    status_shown = false;
}

void profdb_cli_status(const char *format, ...)
{
    if (!profdb_cli_has_escapes(stderr))
        return;
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    /* With wrapping off, a line too long for the window is still one line to erase. */
    fputs("\r\033[?7l", stderr);
    profdb_render_text(text, strlen(text), stderr);
    fputs("\033[K\033[?7h", stderr);
    fflush(stderr);
    status_shown = true;
}

static void print_line(FILE *out, const char *prefix, const char *text)
{
    profdb_cli_clear_status();
    fputs(prefix, out);
    profdb_render_text(text, strlen(text), out);
    fputc('\n', out);
}

/* The library names an option as `fold_recursion`, which here is --fold-recursion. Both take two
 * bytes more than the name, so the text can be changed in place. */
static void add_dashes(char *text)
{
    for (char *open = text; (open = strchr(open, '`')); open++) {
        size_t length = strcspn(open + 1, "`");
        if (!open[1 + length] || !profdb_cli_is_option(open + 1, length))
            continue;
        for (size_t i = length; i > 0; i--)
            open[i + 1] = (char)(open[i] == '_' ? '-' : open[i]);
        open[0] = open[1] = '-';
    }
}

void profdb_cli_keep_option_names(void)
{
    keeps_option_names = true;
}

__attribute__((format(printf, 3, 0))) static void
print_formatted(FILE *out, const char *prefix, const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0) {
        print_line(stderr, "profdb: ", "out of memory for a message");
        return;
    }
    if (out == stderr && !keeps_option_names)
        add_dashes(text);
    print_line(out, prefix, text);
    free(text);
}

void profdb_cli_print(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_formatted(stdout, "", format, arguments);
    va_end(arguments);
}

void profdb_cli_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_formatted(stderr, "profdb: ", format, arguments);
    va_end(arguments);
}

int profdb_cli_fail(profdb_error *error)
{
    enum profdb_code code = profdb_error_code(error);
    profdb_cli_say("%s", profdb_cli_interrupted() ? "interrupted; nothing was changed"
                                                  : profdb_error_message(error));
    profdb_error_free(error);
    return code == PROFDB_ERROR_USAGE ? PROFDB_EXIT_USAGE : PROFDB_EXIT_FAILED;
}

int profdb_cli_misuse(const struct profdb_cli *cli, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_formatted(stderr, "profdb: ", format, arguments);
    va_end(arguments);
    fprintf(stderr, "Usage: profdb %s %s [OPTION]...\nSee 'profdb %s --help'.\n",
            cli->command->name, cli->command->arguments, cli->command->name);
    return PROFDB_EXIT_USAGE;
}
