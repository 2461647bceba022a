#include "exporting.h"

#include <string.h>

static void print_note(void *context, const char *note)
{
    (void)context;
    profdb_cli_say("%s", note);
}

int profdb_cli_export(struct profdb_cli *cli, struct profdb_export_options options)
{
    const char *path = profdb_cli_value(cli, "output");
    options.size = sizeof options;
    options.on_note = print_note;
    if (path && strcmp(path, "-") != 0)
        options.path = path;
    else
        options.stream = stdout;
    struct profdb_query query = profdb_cli_query(cli);
    PROFDB_CLI_TRY(profdb_cli_open(cli, PROFDB_READ));
    PROFDB_CLI_TRY(profdb_export(cli->db, &query, &options));
    return PROFDB_EXIT_DONE;
}
