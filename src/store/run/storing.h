/* A new run on its way into the file, inside its transaction: gives the sink's ids their rows.
 *
 *     PROFDB_TRY(profdb_storing_function(storing, function, &row));
 *
 * A function is looked up in the file only when first asked for, so that a small run costs little
 * in a large file, and one that nothing refers to is never stored.
 */
#pragma once

#include "store/bulk.h"
#include "store/database.h"
#include "store/run/catalog.h"

struct profdb_storing {
    profdb *db;
    struct profdb_sink *sink; /* for progress and repairs */
    struct profdb_catalog *catalog;
    int64_t run;
    size_t metric_count;
    int64_t first_metric;               /* the sink's metric m is row first_metric + m */
    int64_t totals[PROFDB_MAX_METRICS]; /* to be set: each metric's cost over the whole run */
    struct profdb_progress progress;

    int64_t calls[PROFDB_MAX_METRICS]; /* of all functions: reports add them, so they must fit */
    int64_t last_thread;
    PROFDB_ARRAY(int64_t) function_rows;
    sqlite3_stmt *find_function, *insert_function;
    struct profdb_bulk function_totals, group_totals;
};

/* Set db, sink, catalog and run first. */
PROFDB_MUST_CHECK profdb_error *profdb_storing_begin(struct profdb_storing *storing);

/* Writes the files, the threads that were asked for, and the metrics. */
PROFDB_MUST_CHECK profdb_error *profdb_storing_finish(struct profdb_storing *storing);
void profdb_storing_cleanup(struct profdb_storing *storing);

/* Lets the caller see `progress`, and cancel. */
PROFDB_MUST_CHECK profdb_error *profdb_storing_report(struct profdb_storing *storing);

/* The greatest id that a query finds, or 0; refused if there is no room above it. */
PROFDB_MUST_CHECK profdb_error *profdb_storing_last_id(profdb *db, const char *sql, int64_t *id);

/* Gives the id of the function's row, which it inserts if need be. */
PROFDB_MUST_CHECK profdb_error *profdb_storing_function(struct profdb_storing *storing,
                                                        uint32_t function, int64_t *row);

/* Gives the id that the thread's row will have. It runs no SQL, so a worker may call it. */
PROFDB_MUST_CHECK profdb_error *profdb_storing_thread(struct profdb_storing *storing,
                                                      uint32_t thread, int64_t *row);

/* A row of the flat profile. What was not recorded is PROFDB_UNKNOWN. */
struct profdb_rollup {
    int64_t calls;
    int64_t outermost; /* kept for functions only */
    int64_t self;
    int64_t total;
    bool estimated;
};

PROFDB_MUST_CHECK profdb_error *profdb_storing_function_total(struct profdb_storing *storing,
                                                              uint32_t metric, uint32_t function,
                                                              const struct profdb_rollup *rollup);

/* `level` is "file" or "library". */
PROFDB_MUST_CHECK profdb_error *profdb_storing_group_total(struct profdb_storing *storing,
                                                           uint32_t metric, const char *level,
                                                           struct profdb_text name,
                                                           const struct profdb_rollup *rollup);
