/* profdb serve: the explorer, in a browser. */
#include "cli.h"

#include <stdlib.h>

static int run(struct profdb_cli *cli)
{
    const char *given = profdb_cli_value(cli, "port");
    char *end = NULL;
    long port = given ? strtol(given, &end, 10) : 0;
    if (given && (*end || end == given || port < 0 || port > UINT16_MAX))
        return profdb_cli_misuse(cli, "--port takes a number up to %d, not '%s'", UINT16_MAX,
                                 given);
#ifdef PROFDB_HAVE_MICROHTTPD
    return profdb_cli_serve(cli, (uint16_t)port, !profdb_cli_value(cli, "no-open"));
#else
    profdb_cli_say("this profdb was built without libmicrohttpd, which serve needs; install "
                   "libmicrohttpd-dev and build again, or use `profdb report`");
    return PROFDB_EXIT_FAILED;
#endif
}

const struct profdb_command profdb_command_serve = {
    .name = "serve",
    .section = PROFDB_SECTION_ASK,
    .rank = -1,
    .summary = "explore the whole history in a browser",
    .arguments = "DB",
    .description =
        "Prints the explorer's address and opens it. The explorer has a flame graph, a timeline, "
        "each function's parameters and slowest calls, and comparisons, all for any selection.\n\n"
        "It listens on this machine alone, answers only at that random address, and never writes. "
        "Runs that are imported meanwhile appear by themselves. Ctrl-C stops it.",
    .examples = "profdb serve app.pdb\n"
                "profdb serve app.pdb --port 8080 --no-open\n",
    .least_arguments = 1,
    .most_arguments = 1,
    .options =
        (const struct profdb_option[]){
            {"port", PROFDB_OPTION_COUNT, "N",
             .help = "listen on this port, instead of any free one"},
            {"no_open", PROFDB_OPTION_FLAG, .help = "only print the address"},
            {0},
        },
    .run = run,
};
