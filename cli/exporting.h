/* What the export and report commands share. */
#pragma once

#include "cli.h"

/* Writes the shared options' selection to --output or standard output, prints the notes, and gives
 * an exit status. The options need only their format and base. */
int profdb_cli_export(struct profdb_cli *cli, struct profdb_export_options options);
