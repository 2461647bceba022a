/* Numbers a new run's functions, threads, metrics and files from 0, and holds its repairs.
 *
 *     PROFDB_TRY(profdb_catalog_function(catalog, &identity, &function));
 *
 * Every text in it is valid UTF-8 within the limit on names. A zeroed catalog is empty. Nothing
 * here touches the database: store/run/storing.h turns these numbers into rows.
 */
#pragma once

#include "base/identity.h"
#include "base/limits.h"
#include "store/run/repairs.h"

#include <profdb/report.h>

/* A thread of the input, or a lane beside one. Texts are ids in the catalog's `texts`. */
struct profdb_new_lane {
    uint32_t source; /* from 1; 0 in a run without files */
    uint32_t pid, tid, name;
    uint32_t owner;      /* the thread that this is a lane of, or itself */
    uint32_t number;     /* 0 for the thread itself */
    uint32_t lane_count; /* of an owner: how many lanes it has beside it */
    uint32_t inherited;  /* how many of its first calls began before a fork */
    bool async;
    int64_t row; /* its id in table `thread`; 0 while it holds no call or cost */
    int64_t first_call, last_call;
};

struct profdb_catalog_metric {
    uint32_t name;
    uint32_t unit; /* where files count in different units, the smallest of them */
};

struct profdb_catalog_source {
    uint32_t path, format, calibration;
};

struct profdb_catalog {
    struct profdb_function_table functions;
    PROFDB_ARRAY(uint32_t) without_library; /* for each function, the same one with no library */
    struct profdb_intern texts;             /* all other names */
    PROFDB_ARRAY(struct profdb_new_lane) lanes;
    struct profdb_intern thread_keys;    /* source, pid, tid and async */
    PROFDB_ARRAY(uint32_t) thread_lanes; /* the lane for each of those keys */
    struct profdb_map source_units;      /* from a source and a metric to the unit it has there */
    struct profdb_map process_names;     /* from a source and a pid to a text */
    PROFDB_ARRAY(struct profdb_catalog_metric) metrics;
    uint32_t default_metric; /* 0, unless samples were given metrics before the calls were */
    PROFDB_ARRAY(struct profdb_catalog_source) sources;
    struct profdb_repairs repairs;
};

void profdb_catalog_cleanup(struct profdb_catalog *catalog);

/* By how much to multiply the costs that a lane was given, to have them in the metric's unit. */
int64_t profdb_catalog_factor(const struct profdb_catalog *catalog, uint32_t lane, uint32_t metric);

/* A name from a file loses its run-time addresses here: see store/run/stable_name.h. */
profdb_error *profdb_catalog_function(struct profdb_catalog *catalog,
                                      const struct profdb_identity *identity, uint32_t *function);

/* A function's row in a flat profile: its own number, or that of its file's or library's text in
 * the function table. These are all below the count. */
uint32_t profdb_catalog_group(const struct profdb_catalog *catalog, enum profdb_level level,
                              uint32_t function);
size_t profdb_catalog_group_count(const struct profdb_catalog *catalog, enum profdb_level level);

profdb_error *profdb_catalog_add_source(struct profdb_catalog *catalog, const char *path,
                                        const char *format);

/* Numbers any other name. The empty text is PROFDB_NONE, and the other way round. */
profdb_error *profdb_catalog_add_text(struct profdb_catalog *catalog, struct profdb_text text,
                                      uint32_t *id);
struct profdb_text profdb_catalog_text(const struct profdb_catalog *catalog, uint32_t id);

/* Finds or adds a thread of the latest source. With `async`, it owns a process's async lanes. */
profdb_error *profdb_catalog_thread(struct profdb_catalog *catalog, uint32_t pid, uint32_t tid,
                                    bool async, uint32_t *thread);

/* Adds a lane beside another. */
profdb_error *profdb_catalog_add_lane(struct profdb_catalog *catalog, uint32_t beside,
                                      uint32_t *lane);

/* Finds or adds a metric of the latest source. Its unit may differ from that of other sources only
 * by a whole factor, as "count" does from "thousandths". */
profdb_error *profdb_catalog_metric(struct profdb_catalog *catalog, struct profdb_text name,
                                    struct profdb_text unit, uint32_t *metric);

/* Puts the lane's file and thread before the message of an error in the input. */
profdb_error *profdb_catalog_locate(const struct profdb_catalog *catalog, uint32_t lane,
                                    profdb_error *error);
