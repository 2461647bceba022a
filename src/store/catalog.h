/* A new run's functions and threads as the sink numbers them, and their rows in the file.
 *
 *     PROFDB_TRY(profdb_catalog_store_function(catalog, db, function, &row));
 *
 * A function is looked up in the file only when first asked for, so that a small run costs little
 * in a large file, and one that nothing refers to is never stored.
 */
#ifndef PROFDB_STORE_CATALOG_H
#define PROFDB_STORE_CATALOG_H

#include "base/intern.h"
#include "base/limits.h"
#include "store/database.h"
#include "store/sink.h"

struct profdb_catalog;

size_t profdb_catalog_function_count(const struct profdb_catalog *catalog);

/* The texts last until the next function is added. */
struct profdb_frame profdb_catalog_frame(const struct profdb_catalog *catalog, uint32_t function);

/* What the part that stores a run's costs is given, inside the run's transaction. */
struct profdb_storing {
    profdb *db;
    struct profdb_sink *sink; /* for progress and repairs */
    struct profdb_catalog *catalog;
    int64_t run;
    size_t metric_count;
    int64_t first_metric;               /* the sink's metric m is row first_metric + m */
    int64_t totals[PROFDB_MAX_METRICS]; /* to be set: each metric's cost over the whole run */
};

/* Each gives the id of the row, which it inserts if need be. */
PROFDB_MUST_CHECK profdb_error *profdb_storing_function(struct profdb_storing *storing,
                                                        uint32_t function, int64_t *row);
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

#endif
