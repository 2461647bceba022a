/* A new run's functions, threads, metrics and files, as the sink numbers them. Nothing here touches
 * the database: store/run/storing.h gives them their rows.
 */
#pragma once

#include "base/intern.h"
#include "base/limits.h"
#include "store/sink.h"

/* A thread of the input, or a lane beside one. Texts are ids in the catalog's `texts`. */
struct profdb_new_lane {
    uint32_t source; /* from 1; 0 in a run without files */
    uint32_t pid, tid, name;
    uint32_t owner;      /* the thread that this is a lane of, or itself */
    uint32_t number;     /* 0 for the thread itself */
    uint32_t lane_count; /* of an owner: how many lanes it has beside it */
    bool async;
    int64_t row; /* 0 while it holds nothing */
    int64_t first_call, last_call;
};

struct profdb_catalog_metric {
    uint32_t name, unit; /* of counts, the smallest unit that any source has */
};

struct profdb_catalog_source {
    uint32_t path, format;
};

struct profdb_catalog {
    struct profdb_intern functions;    /* name, file and library, each with a NUL, then the line */
    PROFDB_ARRAY(uint32_t) signatures; /* of each function: the same one without a library */
    struct profdb_intern texts;
    PROFDB_ARRAY(struct profdb_new_lane) lanes;
    struct profdb_intern thread_keys;
    PROFDB_ARRAY(uint32_t) thread_lanes; /* for each of those keys */
    struct profdb_map source_units;      /* by source and metric */
    struct profdb_map process_names;     /* by source and pid */
    PROFDB_ARRAY(struct profdb_catalog_metric) metrics;
    PROFDB_ARRAY(struct profdb_catalog_source) sources;
    int64_t invalid_utf8; /* texts that were respelt */
    struct profdb_buffer scratch;
};

void profdb_catalog_cleanup(struct profdb_catalog *catalog);

/* By how much to multiply the costs that a lane was given, to have them in the metric's unit. */
int64_t profdb_catalog_factor(const struct profdb_catalog *catalog, uint32_t lane, uint32_t metric);

/* A name from a file loses its run-time addresses here: see store/run/stable_name.h. */
PROFDB_MUST_CHECK profdb_error *profdb_catalog_function(struct profdb_catalog *catalog,
                                                        const struct profdb_identity *frame,
                                                        uint32_t *function);

size_t profdb_catalog_function_count(const struct profdb_catalog *catalog);

/* The texts last until the next function is added. */
struct profdb_identity profdb_catalog_frame(const struct profdb_catalog *catalog,
                                            uint32_t function);

/* Numbers any other name. The empty text is PROFDB_NONE, and the other way round. */
PROFDB_MUST_CHECK profdb_error *profdb_catalog_add_text(struct profdb_catalog *catalog,
                                                        struct profdb_text text, uint32_t *id);
struct profdb_text profdb_catalog_text(const struct profdb_catalog *catalog, uint32_t id);

/* A thread of the latest source. With `async`, the owner of a process's async lanes. */
PROFDB_MUST_CHECK profdb_error *profdb_catalog_thread(struct profdb_catalog *catalog, uint32_t pid,
                                                      uint32_t tid, bool async, uint32_t *thread);

/* Adds a lane beside another. */
PROFDB_MUST_CHECK profdb_error *profdb_catalog_add_lane(struct profdb_catalog *catalog,
                                                        uint32_t beside, uint32_t *lane);

PROFDB_MUST_CHECK profdb_error *profdb_catalog_metric(struct profdb_catalog *catalog,
                                                      struct profdb_text name,
                                                      struct profdb_text unit, uint32_t *metric);

/* Puts the lane's file and thread before the message of an error in the input. */
PROFDB_MUST_CHECK profdb_error *profdb_catalog_blame(const struct profdb_catalog *catalog,
                                                     uint32_t lane, profdb_error *error);

#include "store/run/storing.h"
