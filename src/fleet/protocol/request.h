/* A request is all that a worker needs for one round: the question, and what earlier rounds found.
 *
 *     PROFDB_TRY(profdb_request_put(&request, &bytes));
 *     PROFDB_TRY(profdb_request_take(&zeroed, &message));
 */
#pragma once

#include "query/data/metric.h"
#include "query/data/vocabulary.h"

#include <profdb/report.h>

enum profdb_fleet_report {
    PROFDB_FLEET_TOP,
    PROFDB_FLEET_TREE,
    PROFDB_FLEET_CALLERS,
    PROFDB_FLEET_BREAKDOWN,
    PROFDB_FLEET_HISTORY,
    PROFDB_FLEET_CALLS,
    PROFDB_FLEET_REPORTS,
};

/* Each has a file in rounds/. */
enum profdb_round_kind {
    PROFDB_ROUND_SURVEY,
    PROFDB_ROUND_PERCENTILE,
    PROFDB_ROUND_TREE,
    PROFDB_ROUND_GRAPH,
    PROFDB_ROUND_HISTORY,
    PROFDB_ROUND_KEYS,
    PROFDB_ROUND_RANGE,
    PROFDB_ROUND_GROUPS,
    PROFDB_ROUND_OTHERS,
    PROFDB_ROUND_CALLS,
    PROFDB_ROUNDS,
};

/* What one round leaves for later ones, in a form of its own. */
enum profdb_detail {
    PROFDB_DETAIL_PERCENTILES, /* for each condition that is settled, a value for each function */
    PROFDB_DETAIL_SEARCH,      /* how far the search for the next has come; empty before it */
    PROFDB_DETAIL_RANGE,       /* of the values that `buckets` divides */
    PROFDB_DETAIL_SHOWN,       /* the rows of a breakdown that has others */
    PROFDB_DETAIL_COLUMNS,     /* of attributes */
    PROFDB_DETAILS,
};

struct profdb_fleet_file {
    bool skipped;
    size_t first_run, run_count; /* its part of the request's `runs` */
    int64_t first_call, last_call;
    int64_t fingerprint; /* of those runs */
};

struct profdb_request {
    enum profdb_fleet_report report;
    struct profdb_query query;
    size_t slots;
    bool skip;
    size_t number; /* of the round, from 1 */
    enum profdb_round_kind round;
    PROFDB_ARRAY(struct profdb_fleet_file) files;

    /* The survey finds these. Runs are named by id, so an import meanwhile changes no answer. */
    PROFDB_ARRAY(int64_t) runs;
    struct profdb_vocabulary vocabulary;
    struct profdb_metric metric;
    enum profdb_run_kind kind;
    bool uncounted;    /* as in struct profdb_dataset */
    bool beside_calls; /* as in struct profdb_run */
    bool has_net;      /* as the first metric of some run, whichever is chosen */

    struct profdb_buffer details[PROFDB_DETAILS];
};

void profdb_request_cleanup(struct profdb_request *request);

profdb_error *profdb_request_put(const struct profdb_request *request, struct profdb_buffer *out);

/* Fills a zeroed request. */
profdb_error *profdb_request_take(struct profdb_request *request, struct profdb_message *message);

static inline struct profdb_message profdb_request_detail(const struct profdb_request *request,
                                                          enum profdb_detail detail)
{
    return (struct profdb_message){.rest = profdb_buffer_text(&request->details[detail])};
}

/* Whether the round asks this file anything. */
static inline bool profdb_request_asks(const struct profdb_request *request, size_t file)
{
    const struct profdb_fleet_file *asked = &request->files.items[file];
    return !asked->skipped && (request->round == PROFDB_ROUND_SURVEY || asked->run_count);
}
