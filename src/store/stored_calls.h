/* Reads a range of table `call` as fast as SQLite can, for checking calls and for packing them.
 *
 *     PROFDB_TRY(profdb_stored_calls_visit(db, first, last, add_call, context));
 *
 * SQLite hands each row to a function of ours. That takes a third less time than stepping through
 * the rows and asking for each column.
 */
#pragma once

#include "store/sql.h"

struct profdb_stored_call {
    int64_t id, thread, path;
    int64_t parent_offset; /* PROFDB_UNKNOWN for a root */
    int64_t descendant_count, start, duration, self;
    int64_t cpu, self_cpu; /* PROFDB_UNKNOWN if not recorded */
    int64_t net, self_net; /* likewise */
    struct profdb_text attrs;
    bool attrs_valid; /* they are absent, or a JSON object */
};

/* It may run other statements. The call lasts until it returns. */
typedef profdb_error *profdb_call_visitor(void *context, const struct profdb_stored_call *call);

/* Visits the calls in order. A missing one means that the file is damaged. */
profdb_error *profdb_stored_calls_visit(profdb *db, int64_t first, int64_t last,
                                        profdb_call_visitor *visit, void *context);
