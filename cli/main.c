/* The profdb command: finds the command that was named, runs it, and checks its output. */
#include "cli.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

#define ENTRY(name) extern const struct profdb_command profdb_command_##name;
#include "commands.inc"
#undef ENTRY

#define ENTRY(name) &profdb_command_##name,
const struct profdb_command *const profdb_cli_commands[] = {
#include "commands.inc" // NOLINT(readability-duplicate-include)
    NULL};
#undef ENTRY

const struct profdb_command *profdb_cli_find_command(const char *name)
{
    const struct profdb_command *const *command = profdb_cli_commands;
    while (*command && strcmp((*command)->name, name) != 0)
        command++;
    return *command;
}

static int refuse_command(const char *name)
{
    profdb_cli_say("there is no command '%s'; 'profdb --help' lists them", name);
    return PROFDB_EXIT_USAGE;
}

static int help(const char *name)
{
    const struct profdb_command *command = name ? profdb_cli_find_command(name) : NULL;
    if (command)
        profdb_cli_print_help(command);
    else if (name)
        return refuse_command(name);
    else
        profdb_cli_print_overview(stdout);
    return PROFDB_EXIT_DONE;
}

static int run(const struct profdb_command *command, int argc, char **argv)
{
    __attribute__((cleanup(profdb_cli_cleanup))) struct profdb_cli cli = {.command = command};
    int status = profdb_cli_parse(&cli, argc, argv);
    if (status)
        return status;
    if (profdb_cli_value(&cli, "help"))
        return help(command->name);
    return command->run ? command->run(&cli) : profdb_cli_report(&cli);
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        profdb_cli_print_overview(stderr);
        return PROFDB_EXIT_USAGE;
    }
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help"))
        return help(argv[2]);
    if (!strcmp(argv[1], "--version")) {
        profdb_cli_print("profdb %s", profdb_version());
        return PROFDB_EXIT_DONE;
    }
    const struct profdb_command *command = profdb_cli_find_command(argv[1]);
    return command ? run(command, argc - 1, argv + 1) : refuse_command(argv[1]);
}

static void carry_on(int number)
{
    (void)number;
}

int main(int argc, char **argv)
{
    /* A closed pipe ends us quietly, even if our parent ignores that signal. */
    signal(SIGPIPE, SIG_DFL);
    /* A file size limit becomes a failed write, which is undone. A handler, unlike SIG_IGN, is
     * not passed on to a recorded program. */
    signal(SIGXFSZ, carry_on);
    setvbuf(stderr, NULL, _IOLBF, 0);

    int status = dispatch(argc, argv);
    profdb_cli_clear_status();
    if ((fflush(stdout) || ferror(stdout)) && status != PROFDB_EXIT_FAILED) {
        profdb_cli_say("cannot write the output: %s", strerror(errno));
        status = PROFDB_EXIT_FAILED;
    }
    /* Dying of the signal is what tells a shell to stop its loop or script too. */
    if (profdb_cli_interrupted())
        raise(profdb_cli_interrupted());
    return status;
}
