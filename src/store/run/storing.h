/* Writes a catalog's functions, threads and metrics, and the flat profiles, inside a transaction.
 *
 *     PROFDB_TRY(profdb_storing_function(storing, function, &row));
 *
 * A function is looked up in the file only when first asked for, so that a small run costs little
 * in a large file, and one that nothing refers to is never stored.
 */
#pragma once

#include "store/bulk.h"
#include "store/run/catalog.h"

struct profdb_storing {
    profdb *db;
    struct profdb_task *task;
    struct profdb_catalog *catalog;
    int64_t run;
    int64_t first_metric;               /* the id of the default metric's row */
    int64_t totals[PROFDB_MAX_METRICS]; /* over the whole run; the caller fills them in */

    int64_t calls[PROFDB_MAX_METRICS]; /* summed only to refuse a sum that overflows */
    int64_t last_thread;
    int64_t *function_rows; /* for each function, its id in the file, or 0 until it is needed */
    sqlite3_stmt *find_function, *insert_function;
    struct profdb_bulk function_totals, group_totals;
};

/* Set `db` and `run` first. The catalog must get no more functions or metrics. */
profdb_error *profdb_storing_begin(struct profdb_storing *storing, struct profdb_catalog *catalog,
                                   struct profdb_task *task);

/* Writes the files, the threads that were asked for, the metrics and the repairs. */
profdb_error *profdb_storing_finish(struct profdb_storing *storing);
void profdb_storing_cleanup(struct profdb_storing *storing);

/* The greatest id that a query finds, or 0; refused if there is no room above it. */
profdb_error *profdb_storing_last_id(profdb *db, const char *sql, int64_t *id);

/* Gives the id of the function's row, which it inserts if need be. */
profdb_error *profdb_storing_function(struct profdb_storing *storing, uint32_t function,
                                      int64_t *row);

/* Gives the id that the metric's row will have. */
static inline int64_t profdb_storing_metric(const struct profdb_storing *storing, uint32_t metric)
{
    size_t count = storing->catalog->metrics.count;
    return storing->first_metric +
           (int64_t)((metric + count - storing->catalog->default_metric) % count);
}

/* Gives the id that the thread's row will have. It runs no SQL, so a worker may call it. */
int64_t profdb_storing_thread(struct profdb_storing *storing, uint32_t thread);

/* A row of the flat profile. What was not recorded is PROFDB_UNKNOWN. */
struct profdb_rollup {
    int64_t calls;
    int64_t outermost; /* kept for functions only */
    int64_t self;
    int64_t total;
    bool estimated;
};

/* `group` is from profdb_catalog_group. */
profdb_error *profdb_storing_rollup(struct profdb_storing *storing, uint32_t metric,
                                    enum profdb_level level, uint32_t group,
                                    const struct profdb_rollup *rollup);
