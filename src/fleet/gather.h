/* Stores a fleet's tree as a run of kind `stacks`, with one stack for each row. */
#pragma once

#include "query/result.h"

#include <profdb/import.h>

profdb_error *profdb_gather(profdb_result *tree, profdb *db,
                            const struct profdb_import_options *options, int64_t *run);
